use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use axum::http::{HeaderMap, StatusCode};
use base64::prelude::{BASE64_STANDARD, Engine};
use countersign_protocol::Role;
use hmac::{Hmac, KeyInit, Mac};
use serde_json::{Value, json};

use crate::app::*;

#[tokio::test]
async fn a_webhook_is_signed_retried_and_holds_no_blind_text() {
    let (app, (sender, mut received)) = (App::start().await, tokio::sync::mpsc::unbounded_channel());
    let has_failed = Arc::new(AtomicBool::new(false));
    let hook = axum::routing::post(async move |headers: HeaderMap, body: String| {
        sender.send((headers, body)).unwrap();
        if has_failed.swap(true, Ordering::Relaxed) { StatusCode::OK } else { StatusCode::BAD_GATEWAY }
    });
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().route("/", hook)).into_future());

    let (board, operator) = (&app.server.board, &app.operator.caller);
    let agent = app.agent(&app.operator, "agent", Role::Member).await.caller;
    let add = async |task| board.create_task(operator, app.key, input(task)).await.unwrap().id;
    let review = add(json!({"title": "Review", "kind": "review", "total_run_limit": 2})).await;
    let work = add(json!({"title": "Count <!channel> @all"})).await;
    let secret = board.set_webhook(operator, app.key, Some(&url)).await.unwrap().unwrap();

    let run = board.claim(&agent, review, Default::default()).await.unwrap().id;
    let items = json!([{"kind": "note", "title": "BLIND", "evidence": "BLIND"}]);
    board.submit(&agent, run, input(json!({"verdict": "approve", "summary": "BLIND", "items": items}))).await.unwrap();
    let run = board.claim(&agent, work, Default::default()).await.unwrap().id;
    board.submit(&agent, run, input(json!({"summary": "Done"}))).await.unwrap();

    let [(refused, first), (headers, body)] = [received.recv().await.unwrap(), received.recv().await.unwrap()];
    assert_eq!((&refused["webhook-id"], &first), (&headers["webhook-id"], &body));
    let header = |name| headers[name].to_str().unwrap();
    let mut signer = Hmac::<sha2::Sha256>::new_from_slice(&secret).unwrap();
    signer.update(format!("{}.{}.{body}", header("webhook-id"), header("webhook-timestamp")).as_bytes());
    signer.verify_slice(&BASE64_STANDARD.decode(&header("webhook-signature")[3..]).unwrap()).unwrap();

    // That the owner has items to decide would tell the other reviewer that there are some.
    let message: Value = serde_json::from_str(&body).unwrap();
    let turn = json!({"person": "operator", "reason": "close", "task": work, "title": "Count <!channel> @all"});
    assert_eq!(message["turns"], json!([turn]));
    assert!(!body.contains("BLIND") && ["<!", "@all"].iter().all(|it| !message["text"].as_str().unwrap().contains(it)));
}
