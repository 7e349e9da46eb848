//! The binary itself.

use std::process::Output;

use countersign_client::Client;
use countersign_protocol::{InboxQuery, InboxReason};
use countersign_store::scratch::Scratch;
use serde_json::Value;

use crate::process::{on, serve};

fn complaint(output: Output) -> String {
    assert!(!output.status.success());
    String::from_utf8(output.stderr).unwrap()
}

#[tokio::test]
async fn what_the_demo_did_survives_a_kill() {
    let scratch = Scratch::new().await;
    let (server, url) = serve(&mut on(&scratch, &["serve"]));
    let added = on(&scratch, &["admin", "add-operator", "operator", "--json"]).output().unwrap();
    let access: Value = serde_json::from_slice(&added.stdout).unwrap();
    assert!(access["sign_in_url"].as_str().unwrap().starts_with(&format!("{url}/join/")));
    let token = access["token"].as_str().unwrap();

    let demo = on(&scratch, &["demo", "--pace", "0"])
        .env("COUNTERSIGN_URL", &url)
        .env("COUNTERSIGN_TOKEN", token)
        .output()
        .unwrap();
    assert!(demo.status.success(), "{demo:?}");
    assert!(String::from_utf8(demo.stdout).unwrap().contains(&format!("{url}/tasks/PEN-4?item=")));
    drop(server);

    let (_server, url) = serve(&mut on(&scratch, &["serve"]));
    let inbox = Client::new(&url, token).unwrap().inbox(&InboxQuery::default()).await.unwrap().items;
    assert_eq!((inbox[0].reason, inbox[0].task.to_string()), (InboxReason::Approve, "PEN-4".into()));
}

#[tokio::test]
async fn a_failure_to_start_names_its_cause_and_no_password() {
    let scratch = Scratch::new().await;
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let run = |arguments: &[&str]| complaint(on(&scratch, arguments).output().unwrap());
    assert!(
        run(&["serve", "--listen", &taken.local_addr().unwrap().to_string()]).contains("choose another with --listen")
    );
    assert!(run(&["demo", "--csv", "missing.csv"]).contains("can't use missing.csv"));
    for url in ["mysql://user:hunter2@localhost/db", "postgres://user:hunter2@localhost/db?host=/nonexistent"] {
        let complaint = run(&["serve", "--listen", "127.0.0.1:0", "--database", url]);
        assert!(complaint.to_lowercase().contains("postgres") && !complaint.contains("hunter2"), "{complaint}");
    }
}
