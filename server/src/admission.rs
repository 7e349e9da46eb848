//! What comes before any handler: who is calling, the body, and a turn to run.

use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Request, State};
use axum::http::header;
use axum::middleware::Next;
use axum::response::Response;
use countersign_app::{Site, UPLOADS};
use countersign_board::{Board, Caller, Load, Turn};
use countersign_protocol::{Code, Problem, limits};
use tracing::Instrument;

use crate::body::{Syntax, discard, read_body};
use crate::problem::Refusal;

/// The API and MCP take bearer tokens and never cookies, so nothing done through them is done in person.
pub async fn by_token(State(board): State<Board>, request: Request, next: Next) -> Result<Response, Refusal> {
    let credentials =
        request.headers().get(header::AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let (_, token) = credentials.filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).ok_or_else(|| {
        Code::Unauthenticated
            .because("Send the header `Authorization: Bearer TOKEN`. Tokens are made in Settings and Fleet.")
    })?;
    let mut caller = board.authenticate_token(token.trim()).await?;
    let turn = board.queue(Some(&mut caller))?;
    let mut request = take_turn(&turn, request, Syntax::Json).await?;
    request.extensions_mut().insert(caller);
    Ok(next.run(request).await)
}

/// Someone who is signed out gets through too, with the reason, as some pages are for them.
pub async fn by_session(State(site): State<Site>, request: Request, next: Next) -> Result<Response, Refusal> {
    let mut caller = site.authenticate(request.headers()).await;
    let turn = site.board.queue(caller.as_mut().ok())?;
    let mut request = take_turn(&turn, request, Syntax::Form).await?;
    request.extensions_mut().insert::<Result<Caller, Problem>>(caller);
    // Leptos never frees a page that is dropped half drawn, so it is finished, in its turn, even if the browser has left.
    let answering = async move {
        let _turn = turn;
        next.run(request).await
    };
    let failed = |_| Code::Unavailable.because("The server failed to answer. Try again; its log has the cause.");
    Ok(tokio::spawn(answering.in_current_span()).await.map_err(failed)?)
}

/// The body comes first, so that a slow sender holds up nobody.
async fn take_turn(turn: &Turn, request: Request, syntax: Syntax) -> Result<Request, Problem> {
    if request.method().is_safe() {
        turn.wait(Load::Read).await?;
        return Ok(request);
    }
    let is_streamed = UPLOADS.contains(&request.uri().path())
        || request.extensions().get::<MatchedPath>().is_some_and(|route| route.as_str().ends_with("/import"));
    let (parts, body) = request.into_parts();
    let declared = body.size_hint().exact().map_or(limits::REQUEST_BYTES, |bytes| bytes as usize);
    if let Err(refusal) = turn.make_room(declared).await {
        discard(body.into_data_stream());
        return Err(refusal);
    }
    let (bytes, body) = match is_streamed {
        true => (0, body),
        false => read_body(body, syntax).await.map(|bytes| (bytes.len(), Body::from(bytes)))?,
    };
    turn.wait(Load::Write { bytes }).await?;
    Ok(Request::from_parts(parts, body))
}
