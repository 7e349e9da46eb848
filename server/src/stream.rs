//! A board's log as server-sent events, for the API and for pages.

use std::convert::Infallible;

use axum::http::HeaderMap;
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use countersign_board::{Board, Caller};
use countersign_protocol::{BoardKey, Following, Problem};
use futures_util::{StreamExt, stream};

use crate::problem::Refusal;

pub async fn follow(
    board: &Board,
    caller: &Caller,
    key: BoardKey,
    query: &Following,
    headers: &HeaderMap,
) -> Result<Response, Refusal> {
    // A browser that reconnects keeps its first URL, and says here how far it got.
    let after = headers.get("last-event-id").and_then(|id| id.to_str().ok()).or(query.after.as_deref());
    let after = after.map_or(Ok(0), str::parse).map_err(|_| Problem::invalid("after", "must be an event's seq"))?;
    let events = board.follow(caller, key, after).await?.map(|event| {
        sse::Event::default().id(event.seq.to_string()).json_data(&*event).expect("an event is plain data")
    });
    // Something must be sent at once, or the client doesn't learn that it is connected.
    let greeting = stream::once(async { sse::Event::default().comment("connected") });
    let events = Sse::new(greeting.chain(events).map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default());
    Ok(([("x-accel-buffering", "no")], events).into_response())
}
