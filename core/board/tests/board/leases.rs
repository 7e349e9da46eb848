use countersign_board::Board;
use countersign_protocol::*;
use futures_util::StreamExt;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn past_its_deadline_a_slot_is_free_before_any_sweep() {
    let world = World::new().await;
    let [first, second] = world.agents(["first", "second"]).await;
    let task = world.add(&world.operator, json!({"lease_seconds": 100})).await;
    let run = world.take(&first, task).await;
    world.let_pass(60).await;
    world.checkpoint(&first, run, "Counted half".into()).await.unwrap();
    world.let_pass(60).await;
    let logged = world.log().await.len();
    world.heartbeat(&first, run, none()).await.unwrap();
    assert_eq!(world.log().await.len(), logged, "a bare heartbeat has no event");
    world.let_pass(101).await;

    assert_eq!(world.claim_next(&second, world.key, none()).await.unwrap().unwrap().task, task);
    refused(world.submit(&first, run, input(json!({"summary": "Late"}))).await, Code::LeaseLost);
    let earlier = &world.task(&second, task).await.unwrap().runs[0];
    assert_eq!((earlier.state, earlier.checkpoints[0].note.as_str()), (RunState::Expired, "Counted half"));
}

#[tokio::test]
async fn a_reader_never_sees_an_overdue_lease_as_active() {
    let world = World::new().await;
    let [agent] = world.agents(["agent"]).await;
    let task = world.add(&world.operator, json!({"total_run_limit": 2})).await;
    world.take(&agent, task).await;
    world.take(&world.operator, task).await;
    world.let_pass(901).await;
    let states = async || world.get(task).await.runs.iter().map(|run| run.state).collect::<Vec<_>>();
    assert_eq!(states().await, [RunState::Expired, RunState::Active], "a person's default lease is a day");
    world.let_pass(86_400).await;
    assert_eq!(states().await, [RunState::Expired, RunState::Expired]);
}

#[tokio::test]
async fn time_without_a_server_does_not_count() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let run = world.take(&worker, world.add(&world.operator, json!({"lease_seconds": 100})).await).await;
    // An hour passes, and the last stamp is from its start.
    world.let_pass(3600).await;
    world.store.tamper("UPDATE installation SET stamped_at = (SELECT now FROM clock) - 3600000", vec![]).await;

    let restarted = Board::start(world.scratch.open().await).await.unwrap();
    let left =
        restarted.run(&worker, run).await.unwrap().lease_expires_at.unwrap().0 - restarted.now().await.unwrap().0;
    assert!((50_000..=101_000).contains(&left), "{left} ms");
    world.let_pass(110).await;
    refused(restarted.heartbeat(&worker, run, none()).await, Code::LeaseLost);
}

#[tokio::test]
async fn a_running_server_expires_a_lease_that_nobody_looks_at() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let server = Board::start(world.store.clone()).await.unwrap();
    let events = server.follow(&worker, world.key, 0).await.unwrap();
    let run = world.take(&worker, world.add(&world.operator, json!({"lease_seconds": 1})).await).await;
    let expiry =
        Box::pin(events.filter(|event| std::future::ready(event.kind == EventKind::RunExpired))).next().await.unwrap();
    assert_eq!((expiry.run, &expiry.actor, expiry.column), (Some(run), &None, Some(Column::Ready)));
}

#[tokio::test]
async fn lost_runs_stall_a_task_until_it_is_retried() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let task = world.add(&world.operator, json!({"attempt_limit": 2})).await;
    world.release(&worker, world.take(&worker, task).await, none()).await.unwrap();
    world.revoke(&world.operator, world.take(&worker, task).await, none()).await.unwrap();
    world.fail(&worker, world.take(&worker, task).await, "Out of memory".into()).await.unwrap();
    assert_eq!(world.get(task).await.column, Column::Ready, "only expired and failed runs are lost");
    world.take(&worker, task).await;
    world.let_pass(901).await;

    assert!(refused(world.claim(&worker, task, none()).await, Code::NotClaimable).detail.contains("Lost 2 runs"));
    assert_eq!(world.turns(&world.operator).await, [(InboxReason::Stalled, task)]);
    assert_eq!(world.retry(&world.operator, task, none()).await.unwrap().column, Column::Ready);
}

#[tokio::test]
async fn a_returned_run_stays_submitted_and_frees_its_slot() {
    let world = World::new().await;
    let [worker, other] = world.agents(["worker", "other"]).await;
    let task = world.add(&world.operator, json!({})).await;
    let run = world.work(&worker, task).await;
    refused(world.return_run(&other, run, "No".into()).await, Code::Forbidden);
    refused(world.return_run(&world.operator, run, none()).await, Code::Invalid);
    let returned = world.return_run(&world.operator, run, "Count again".into()).await.unwrap();
    assert_eq!(
        (returned.state, returned.returned, returned.feedback.unwrap().note.as_str()),
        (RunState::Submitted, true, "Count again")
    );
    refused(world.return_run(&world.operator, run, "Twice".into()).await, Code::RunFinished);
    assert_eq!(world.turns(&worker).await, [(InboxReason::Fix, task)]);
    assert_ne!(world.take(&worker, task).await, run);
}
