//! The size limits on a request's body.

use std::time::Duration;

use axum::body::{Body, BodyDataStream, Bytes, HttpBody};
use axum::http::{HeaderMap, header};
use countersign_protocol::{Code, Problem, limits};
use futures_util::StreamExt;
use tokio::time::{Instant, timeout_at};

const SILENCE: Duration = Duration::from_secs(30);

/// For a whole body that is not a file.
const PATIENCE: Duration = Duration::from_secs(60);

pub async fn read_body(body: Body, syntax: Syntax) -> Result<Bytes, Problem> {
    let declared_too_large = body.size_hint().lower() > limits::REQUEST_BYTES as u64;
    let (mut chunks, mut bytes, deadline) = (body.into_data_stream(), Vec::new(), Instant::now() + PATIENCE);
    while !declared_too_large && bytes.len() <= limits::REQUEST_BYTES {
        match timeout_at(deadline, chunks.next()).await {
            Ok(Some(Ok(chunk))) => bytes.extend_from_slice(&chunk),
            Ok(Some(Err(_))) => return Err(Problem::invalid("body", "broke off before its end")),
            Ok(None) => return check_values(&bytes, syntax).map(|()| bytes.into()),
            Err(_) => return Err(Problem::invalid("body", "took over a minute to arrive")),
        }
    }
    discard(chunks);
    Err(Code::TooLarge
        .because(format!("A request is limited to {} MiB. Send less at once.", limits::REQUEST_BYTES >> 20)))
}

/// Parsed, a tiny value takes a hundred times its bytes. So they are counted first.
fn check_values(body: &[u8], syntax: Syntax) -> Result<(), Problem> {
    let most = limits::REQUEST_VALUES;
    if body.len() <= most || syntax.values(body) <= most {
        return Ok(());
    }
    Err(Code::TooLarge.because(format!("A request is limited to {most} fields and list entries. Send less at once.")))
}

#[derive(Clone, Copy)]
pub enum Syntax {
    Json,
    Form,
}

impl Syntax {
    fn values(self, body: &[u8]) -> usize {
        let (mut bytes, mut in_string, mut values) = (body.iter(), false, 0);
        while let Some(byte) = bytes.next() {
            match (self, byte) {
                (Self::Json, b'"') => in_string = !in_string,
                (Self::Json, b'\\') => drop(bytes.next()),
                (Self::Json, b',' | b'[' | b'{') if !in_string => values += 1,
                (Self::Form, b'&') => values += 1,
                _ => {}
            }
        }
        values
    }
}

/// A form with files, left to stream.
pub fn upload(headers: &HeaderMap, body: Body) -> Result<Body, Problem> {
    // Leptos would panic on any other.
    if headers.get(header::CONTENT_TYPE).and_then(|kind| multer::parse_boundary(kind.to_str().ok()?).ok()).is_none() {
        return Err(Problem::invalid("form", "must be sent as multipart/form-data"));
    }
    streamed(body, limits::STREAM_BYTES + limits::REQUEST_BYTES as u64)
}

/// It fails once it passes `limit`, falls silent or has taken ten minutes, and never just ends: half a file must not pass for a whole one.
pub fn streamed(body: Body, limit: u64) -> Result<Body, Problem> {
    if body.size_hint().lower() > limit {
        discard(body.into_data_stream());
        return Err(Code::TooLarge.because("Files are limited to 100 MB together. Send less at once."));
    }
    // Through a channel, so that the rest is still taken in when a file is refused halfway.
    let (sender, mut receiver) = tokio::sync::mpsc::channel(2);
    tokio::spawn(async move {
        let (mut chunks, mut bytes, deadline) = (body.into_data_stream(), 0, Instant::now() + 10 * PATIENCE);
        while let Some(chunk) = timeout_at(deadline.min(Instant::now() + SILENCE), chunks.next())
            .await
            .unwrap_or_else(|late| Some(Err(axum::Error::new(late))))
        {
            let chunk = if bytes > limit { Err(axum::Error::new("it is over the limit of 100 MB")) } else { chunk };
            let has_failed = chunk.as_ref().map(|chunk| bytes += chunk.len() as u64).is_err();
            if sender.send(chunk).await.is_err() || has_failed {
                return discard(chunks);
            }
        }
    });
    Ok(Body::from_stream(futures_util::stream::poll_fn(move |context| receiver.poll_recv(context))))
}

/// Hanging up on a client that is still sending would lose the answer, so the rest is taken in for a moment.
pub fn discard(mut chunks: BodyDataStream) {
    tokio::spawn(tokio::time::timeout(Duration::from_secs(2), async move {
        while let Some(Ok(_)) = chunks.next().await {}
    }));
}
