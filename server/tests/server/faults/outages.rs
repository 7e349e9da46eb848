//! What a caller hears while the database is out, and that the same server works again afterwards.

use std::time::Duration;

use countersign::Server;
use countersign_client::{Client, Error};
use countersign_protocol::{Code, NewTask, Task};
use countersign_store::Location;
use serde_json::json;

use super::network::Balancer;
use super::{fill_disk, restart_database};
use crate::app::{App, input};

async fn publish(client: &Client) -> Result<Task, Error> {
    let task = NewTask { title: "t".into(), body: "x ".repeat(100_000), ..NewTask::default() };
    client.create_task("PEN".parse().unwrap(), &task).await
}

async fn publish_once_it_is_back(client: &Client) -> Task {
    loop {
        match publish(client).await {
            Ok(task) => return task,
            Err(error) => assert_eq!(error.code(), Code::Unavailable),
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
}

/// For SQLite, "gone" is another program that keeps it locked.
#[tokio::test]
async fn with_the_database_gone_requests_are_told_so_and_the_server_recovers() {
    let app = App::start().await;
    let (mut location, mut link) = (app.scratch.location.clone(), None);
    if let Location::Postgres(url) = &mut location {
        let port = url.port().unwrap_or(5432);
        let socket =
            url.query_pairs().find(|(name, _)| name == "host").map(|(_, path)| format!("{path}/.s.PGSQL.{port}"));
        let target = socket.unwrap_or(format!("{}:{port}", url.host_str().unwrap()));
        let balancer = Balancer::start(vec![target.clone()]).await;
        url.set_query(None);
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(balancer.address.port())).unwrap();
        link = Some((balancer, target));
    }
    app.server.board.stop();
    let server = Server::start(&location, ([127, 0, 0, 1], 0).into(), None, Default::default()).await.unwrap();
    let client = Client::new(&server.url, app.operator.token.as_str()).unwrap();
    publish(&client).await.unwrap();

    let lock = match &link {
        Some((balancer, _)) => {
            balancer.send_to(vec![]);
            balancer.cut();
            None
        }
        None => Some(app.scratch.open().await.begin().await.unwrap()),
    };
    let Err(Error::Refused(problem)) = publish(&client).await else { panic!("it was not refused") };
    assert!(problem.code == Code::Unavailable && problem.detail.starts_with("The database did not"), "{problem}");

    drop(lock);
    link.iter().for_each(|(balancer, target)| balancer.send_to(vec![target.clone()]));
    assert_eq!(publish_once_it_is_back(&client).await.id.number, 2);
}

#[tokio::test]
#[ignore = "needs a small disk of its own, which scripts/faults makes"]
async fn with_the_disk_full_writes_are_told_so_and_the_server_recovers() {
    let app = App::start().await;
    let client = app.client(&app.operator);
    let mut last = publish(&client).await.unwrap();
    let ballast = fill_disk().expect("COUNTERSIGN_TEST_DISK is set");
    let refusal = loop {
        match publish(&client).await {
            Ok(task) => last = task,
            Err(refusal) => break refusal,
        }
    };
    assert!(refusal.to_string().contains("disk is full"), "{refusal}");
    assert_eq!(client.task(last.id).await.unwrap().body, last.body, "reading still works");

    drop(ballast);
    restart_database().await;
    assert_eq!(publish_once_it_is_back(&client).await.id.number, last.id.number + 1);
    client.claim(last.id, &input(json!({}))).await.unwrap();
}
