//! A board's log as server-sent events, for the API and for pages.

use std::convert::Infallible;

use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use countersign_board::{Board, Caller};
use countersign_protocol::{BoardKey, Following, InboxQuery, Problem, Takes, limits};
use futures_util::{Stream, StreamExt, stream};

use crate::problem::Refusal;

pub async fn follow(
    board: &Board,
    caller: &Caller,
    key: BoardKey,
    query: &Following,
    headers: &HeaderMap,
    also: impl Stream<Item = sse::Event> + Send + 'static,
) -> Result<Response, Refusal> {
    // A browser that reconnects keeps its first URL, and says here how far it got.
    let after = headers.get("last-event-id").and_then(|id| id.to_str().ok()).or(query.after.as_deref());
    let after = after.map_or(Ok(0), str::parse).map_err(|_| Problem::invalid("after", "must be an event's seq"))?;
    let events = board.follow(caller, key, after).await?.map(|event| {
        sse::Event::default().id(event.seq.to_string()).json_data(&*event).expect("an event is plain data")
    });
    // It ends with the log's stream.
    let events = stream::select(events.map(Some).chain(stream::iter([None])), also.map(Some))
        .take_while(|event| std::future::ready(event.is_some()))
        .filter_map(std::future::ready);
    // Something must be sent at once, or the client doesn't learn that it is connected.
    let greeting = stream::once(async { sse::Event::default().comment("connected") });
    let events = Sse::new(greeting.chain(events).map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], events).into_response())
}

/// For pages: how many tasks wait for this person on all boards, at once and after each change.
pub fn turns(board: Board, caller: Caller) -> impl Stream<Item = sse::Event> {
    stream::unfold((board, caller, None), async |(board, caller, seen): (Board, Caller, Option<String>)| {
        let wait = seen.as_ref().map(|_| limits::WAIT_SECONDS);
        let query = InboxQuery {
            limit: Some(countersign_app::MOST_TURNS.into()),
            wait,
            unless: seen,
            takes: Some(Takes::Nothing),
            after: None,
        };
        let inbox = board.inbox(&caller, &query).await.ok()?;
        // A busy board changes an owner's inbox with nearly every event.
        if wait.is_some() {
            tokio::time::sleep(std::time::Duration::from_millis(250)).await;
        }
        Some((
            sse::Event::default().event("turns").data(inbox.items.len().to_string()),
            (board, caller, Some(inbox.version)),
        ))
    })
}
