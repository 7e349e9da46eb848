//! Two servers on one database. On SQLite they only poll, and on PostgreSQL they also tell each other.

use std::pin::pin;

use countersign::Server;
use countersign_client::Client;
use countersign_gateway::Setup;
use countersign_protocol::*;
use futures_util::StreamExt;
use serde_json::json;

use crate::app::*;
use crate::gateway::provider::{Provider, Reply, no_findings};
use crate::gateway::rig::{Rig, states};

async fn second(app: &App, gateway: Setup) -> Server {
    Server::start(&app.scratch.location, ([127, 0, 0, 1], 0).into(), None, gateway).await.unwrap()
}

#[tokio::test(flavor = "multi_thread")]
async fn claims_through_both_servers_fill_each_slot_once() {
    let app = App::start().await;
    let other = second(&app, Setup::default()).await;
    let mut agents = Vec::new();
    for (number, url) in [&app.server.url, &other.url].repeat(8).into_iter().enumerate() {
        agents.push(
            Client::new(url, app.agent(&app.operator, &format!("agent-{number}"), Role::Member).await.token).unwrap(),
        );
    }
    for _ in 0..10 {
        let task =
            agents[0].create_task(app.key, &input(json!({"title": "t", "total_run_limit": 3}))).await.unwrap().id;
        let claim = async |agent: &Client| agent.claim(task, &Claim::default()).await;
        let answers = futures_util::future::join_all(agents.iter().map(claim)).await;
        assert_eq!(answers.iter().filter(|answer| answer.is_ok()).count(), 3);
        assert!(answers.iter().filter_map(|answer| answer.as_ref().err()).all(|it| it.code() == Code::NoCapacity));
    }
}

#[tokio::test]
async fn waits_streams_leases_and_revocations_reach_across_servers_and_outlive_one() {
    let app = App::start().await;
    let other = second(&app, Setup::default()).await;
    let (near, far) =
        (app.agent(&app.operator, "near", Role::Member).await, app.agent(&app.operator, "far", Role::Member).await);
    let (owner, far_client) = (app.client(&app.operator), Client::new(&other.url, far.token).unwrap());
    let seq = owner.board(app.key).await.unwrap().seq;
    let events = app.server.board.follow(&near.caller, app.key, seq).await.unwrap();

    let (waiting, task) = (input(json!({"wait": 50})), input(json!({"title": "t", "lease_seconds": 2})));
    let (run, _) =
        tokio::try_join!(far_client.claim_next(app.key, &waiting), owner.create_task(app.key, &task)).unwrap();
    owner.revoke_agent_token("far").await.unwrap();
    assert_eq!(far_client.me().await.unwrap_err().code(), Code::Unauthenticated);
    other.stop().await;

    let again = app.client(&near).claim_next(app.key, &waiting).await.unwrap().unwrap();
    assert_eq!(again.task, run.unwrap().task);
    let of_runs = pin!(events.filter(|event| std::future::ready(event.run.is_some())));
    let kinds: Vec<_> = of_runs.take(3).map(|event| event.kind).collect().await;
    assert_eq!(kinds, [EventKind::RunClaimed, EventKind::RunExpired, EventKind::RunClaimed]);
}

#[tokio::test]
async fn a_review_approved_on_both_servers_runs_once() {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    let (other, review) = (second(&rig.app, rig.files.setup()).await, rig.ask(ReviewMode::Sequential).await);
    let approval = || Approval { identity: review.advisory.as_ref().unwrap().plan.identity.clone() };
    let (here, there) = tokio::join!(
        rig.gateway().approve(rig.me(), review.id, approval()),
        other.gateway.approve(rig.me(), review.id, approval())
    );
    assert!(here.is_ok() || there.is_ok());
    assert_eq!(states(&rig.at_rest(review.id).await), ["done"; 4]);
    assert_eq!(rig.provider.calls().len(), 4);
}

#[tokio::test]
async fn a_review_whose_server_stops_is_finished_through_another() {
    let provider = Provider::start(0, |call| if call.number == 1 { Reply::Hang } else { no_findings(call) }).await;
    let rig = Rig::start(provider, "").await;
    let (other, review) = (second(&rig.app, rig.files.setup()).await, rig.ask(ReviewMode::Sequential).await);
    let identity = review.advisory.as_ref().unwrap().plan.identity.clone();
    other.gateway.approve(rig.me(), review.id, Approval { identity }).await.unwrap();
    rig.provider.until(|calls| calls.len() == 2).await;
    other.stop().await;
    assert_eq!(states(&rig.at_rest(review.id).await), ["done", "interrupted", "not_sent", "not_sent"]);

    rig.approve(&rig.gateway().retry_calls(rig.me(), review.id, Nothing {}).await.unwrap()).await;
    let finished = rig.at_rest(review.id).await;
    assert_eq!((finished.advisory.unwrap().missing().count(), rig.provider.calls().len()), (0, 5));
}
