//! Sending each board's webhook, signed as the Standard Webhooks specification says.

use std::sync::LazyLock;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use countersign_board::{Board, Delivery};
use countersign_protocol::{InboxReason, Turn, Word};
use hmac::{Hmac, KeyInit, Mac};
use reqwest::Client;
use serde_json::json;

const LINES: usize = 20;

/// Runs until it is dropped. `url` is the server's own, for links.
pub async fn deliver(board: Board, url: String) {
    loop {
        tokio::time::sleep(Duration::from_millis(500)).await;
        // A failure is logged where it happens, and the next round tries again.
        for delivery in board.due_deliveries().await.unwrap_or_default() {
            let (board, url) = (board.clone(), url.clone());
            tokio::spawn(async move {
                let outcome = if delivery.turns.is_empty() { Ok(()) } else { send(&delivery, &url).await };
                board.delivered(delivery, outcome).await
            });
        }
    }
}

async fn send(delivery: &Delivery, url: &str) -> Result<(), String> {
    static HTTP: LazyLock<reqwest::Result<Client>> = LazyLock::new(|| {
        Client::builder().redirect(reqwest::redirect::Policy::none()).timeout(Duration::from_secs(10)).build()
    });
    let (id, time, body) =
        (format!("{}_{}", delivery.board, delivery.seq), delivery.now.0 / 1000, message(delivery, url));
    let mut signer = Hmac::<sha2::Sha256>::new_from_slice(&delivery.secret).expect("HMAC takes a key of any length");
    signer.update(format!("{id}.{time}.{body}").as_bytes());
    let signature = format!("v1,{}", BASE64_STANDARD.encode(signer.finalize().into_bytes()));
    let request =
        HTTP.as_ref().map_err(ToString::to_string)?.post(&delivery.url).header("content-type", "application/json");
    let sent = request
        .header("webhook-id", id)
        .header("webhook-timestamp", time)
        .header("webhook-signature", signature)
        .body(body)
        .send()
        .await;
    match sent {
        Ok(response) if response.status().is_success() => Ok(()),
        Ok(response) => Err(format!("it answered {}", response.status())),
        Err(error) => Err(anyhow::Error::from(error.without_url()).root_cause().to_string()),
    }
}

/// `text` is for chat programs that show it as it comes.
fn message(Delivery { board, seq, turns, .. }: &Delivery, url: &str) -> String {
    let line = |Turn { person, reason, task, title }: &Turn| {
        let verb = if *reason == InboxReason::Stalled { "look at the stalled" } else { reason.as_str() };
        // Slack reads `<!channel>` as markup, and others read `@all`.
        let words = format!("{person}, your turn to {verb} {task}: {title}")
            .replace('&', "&amp;")
            .replace('<', "&lt;")
            .replace('>', "&gt;");
        format!("{} {url}{}", words.replace('@', "@\u{200b}"), task.page())
    };
    let more = (turns.len() > LINES).then(|| format!("And {} more: {url}/inbox", turns.len() - LINES));
    let text: Vec<String> = turns.iter().take(LINES).map(line).chain(more).collect();
    json!({"type": "turns", "board": board, "seq": seq, "text": text.join("\n"), "turns": turns}).to_string()
}
