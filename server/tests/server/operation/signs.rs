//! Logs, metrics, `doctor` and shutting down, through the real binary.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use countersign_client::Client;
use countersign_store::scratch::Scratch;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::app::*;
use crate::process::{Running, finish, on};

#[tokio::test]
async fn requests_are_logged_and_counted_without_secrets_and_finished_at_shutdown() {
    let (scratch, log) = (Scratch::new().await, tempfile::NamedTempFile::new().unwrap());
    let access: Value =
        serde_json::from_str(&finish(on(&scratch, &["admin", "add-operator", "me", "--json"])).await.text).unwrap();
    let (token, secret) =
        (access["token"].as_str().unwrap(), access["sign_in_url"].as_str().unwrap().rsplit('/').next().unwrap());
    let mut command = on(&scratch, &["serve", "--json", "--listen", "127.0.0.1:0", "--metrics", "127.0.0.1:0"]);
    command.env("COUNTERSIGN_LOG", "info").stdout(Stdio::piped()).stderr(File::create(log.path()).unwrap());
    let mut server = Running(command.spawn().unwrap());
    let url_in = |line: std::io::Result<String>| {
        line.unwrap().split([' ', ',']).find(|it| it.starts_with("http")).unwrap().to_owned()
    };
    let urls: Vec<_> = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().take(2).map(url_in).collect();

    let (client, http) = (
        Client::new(&urls[0], token).unwrap(),
        reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap(),
    );
    client.create_board(&input(json!({"key": "PEN", "name": "n"}))).await.unwrap();
    let page = send(http.get(format!("{}/join/{secret}", urls[0])).header("x-request-id", "from-the-proxy")).await;
    assert_eq!((page.status, page.header("x-request-id")), (200, "from-the-proxy"));
    let metrics = send(http.get(&urls[1])).await.text;
    assert!(metrics.contains(r#"countersign_requests_total{route="/api/v1/boards",status="200"} 1"#), "{metrics}");
    assert!(metrics.contains("countersign_transaction_seconds_bucket") && !metrics.contains(secret));
    assert_eq!(send(http.get(format!("{}/metrics", urls[0]))).await.status, 404);

    // "100 Continue" shows that the server has begun on it.
    let address = urls[0].trim_start_matches("http://");
    let mut under_way = tokio::net::TcpStream::connect(address).await.unwrap();
    let head =
        format!("POST /api/v1/boards/PEN/tasks HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n");
    under_way.write_all((head + "expect: 100-continue\r\ncontent-length: 13\r\n\r\n").as_bytes()).await.unwrap();
    under_way.read_exact(&mut [0; 25]).await.unwrap();
    kill_process(Pid::from_child(&server.0), Signal::TERM).unwrap();
    while tokio::net::TcpStream::connect(address).await.is_ok() {
        tokio::time::sleep(std::time::Duration::from_millis(10)).await;
    }
    let mut answer = String::new();
    under_way.write_all(br#"{"title":"t"}"#).await.unwrap();
    under_way.read_to_string(&mut answer).await.unwrap();
    assert!(answer.starts_with("HTTP/1.1 200") && server.0.wait().unwrap().success(), "{answer}");

    let log = std::fs::read_to_string(log.path()).unwrap();
    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(
        lines.iter().any(|line| line["id"] == "from-the-proxy" && line["route"] == "page" && line["status"] == 200)
    );
    assert!(!log.contains(token) && !log.contains(secret));
}

#[tokio::test]
async fn doctor_passes_a_sound_installation_and_names_each_fault() {
    let app = App::start().await;
    app.post("/boards/PEN/tasks", json!({"title": "t"})).await;
    let sound = finish(on(&app.scratch, &["doctor"])).await;
    assert!(sound.code == 0 && sound.text.contains(&app.server.url), "{sound:?}");

    app.scratch.open().await.tamper("DELETE FROM events WHERE seq = 1", vec![]).await;
    let App { server, scratch, .. } = app;
    server.stop().await;
    let faulty = finish(on(&scratch, &["doctor", "--gateway", "missing.toml"])).await;
    for fault in ["Board PEN should have events", "nothing answers at", "missing.toml"] {
        assert!(faulty.code == 1 && faulty.text.contains(fault), "{faulty:?}");
    }
}
