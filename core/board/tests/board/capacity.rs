use std::collections::BTreeSet;

use countersign_board::{Board, Caller};
use countersign_protocol::*;
use futures_util::future::join_all;
use serde_json::json;

use crate::world::*;

/// 64 agents on 4 harnesses, and two servers on the one database for them to race through.
async fn crowd(world: &World) -> Vec<(Board, Caller)> {
    let servers = [world.board.clone(), Board::new(world.scratch.open().await)];
    let mut crowd = vec![];
    for index in 0..64 {
        let agent =
            world.agent_with(json!({"name": format!("agent-{index}"), "harness": format!("h{}", index / 16)})).await;
        crowd.push((servers[index % 2].clone(), agent));
    }
    crowd
}

async fn race(crowd: &[(Board, Caller)], task: TaskId) -> (Vec<Run>, BTreeSet<Code>) {
    let claims = crowd
        .iter()
        .cloned()
        .map(|(server, agent)| tokio::spawn(async move { server.claim(&agent, task, none()).await }));
    let answers: Vec<_> = join_all(claims).await.into_iter().map(Result::unwrap).collect();
    (
        answers.iter().flatten().cloned().collect(),
        answers.iter().filter_map(|answer| Some(answer.as_ref().err()?.code)).collect(),
    )
}

#[tokio::test(flavor = "multi_thread")]
async fn of_64_claimers_exactly_as_many_win_as_there_are_slots() {
    let world = World::new().await;
    let crowd = crowd(&world).await;
    for slots in [1, 2, 3] {
        let task = world.add(&world.operator, json!({"total_run_limit": slots})).await;
        let (winners, refusals) = race(&crowd, task).await;
        assert_eq!((winners.len(), refusals), (slots, [Code::NoCapacity].into()));
        assert_eq!(world.get(task).await.runs.len(), slots);
    }
    assert!(world.log().await.iter().zip(1..).all(|(event, seq)| event.seq == seq));
}

#[tokio::test(flavor = "multi_thread")]
async fn under_distinct_harness_the_winners_all_differ() {
    let world = World::new().await;
    let crowd = crowd(&world).await;
    for (slots, expected) in [(1, 1), (2, 2), (3, 3), (6, 4)] {
        let review = json!({"kind": "review", "total_run_limit": slots, "independence": ["distinct_harness"]});
        let (winners, refusals) = race(&crowd, world.add(&world.operator, review).await).await;
        let harnesses: BTreeSet<_> = winners.iter().map(|run| &run.harness).collect();
        assert_eq!((winners.len(), harnesses.len()), (expected, expected));
        assert!(refusals.is_subset(&[Code::NoCapacity, Code::NotIndependent].into()), "{refusals:?}");
    }
}

#[tokio::test]
async fn a_harness_under_another_of_its_names_is_not_distinct() {
    let world = World::new().await;
    let review = json!({"kind": "review", "total_run_limit": 2, "independence": ["distinct_harness"]});
    let review = world.add(&world.operator, review).await;
    world.take(&world.agent_with(json!({"name": "a", "harness": "Claude Code"})).await, review).await;
    refused(
        world.claim(&world.agent_with(json!({"name": "b", "harness": "claude"})).await, review, none()).await,
        Code::NotIndependent,
    );
}

#[tokio::test(flavor = "multi_thread")]
async fn racing_for_the_next_task_gives_each_task_once() {
    let world = World::new().await;
    let crowd = crowd(&world).await;
    world
        .create_tasks(&world.operator, world.key, input(json!({"tasks": vec![json!({"title": "t"}); 40]})))
        .await
        .unwrap();
    let key = world.key;
    let claims = crowd
        .into_iter()
        .map(|(server, agent)| tokio::spawn(async move { server.claim_next(&agent, key, none()).await }));
    let tasks: Vec<_> =
        join_all(claims).await.into_iter().filter_map(|answer| Some(answer.unwrap().unwrap()?.task)).collect();
    assert_eq!((tasks.len(), BTreeSet::from_iter(tasks).len()), (40, 40));
}

#[tokio::test]
async fn an_actor_holds_one_slot_and_gets_its_run_back() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let task = world.add(&world.operator, json!({"total_run_limit": 2})).await;
    let run = world.take(&worker, task).await;
    world.checkpoint(&worker, run, "Halfway".into()).await.unwrap();
    let again = world.claim(&worker, task, none()).await.unwrap();
    assert_eq!((again.id, again.checkpoints[0].note.as_str()), (run, "Halfway"));
    world.work(&worker, task).await;
    refused(world.claim(&worker, task, none()).await, Code::AlreadySubmitted);
    refused(world.checkpoint(&worker, run, "More".into()).await, Code::RunFinished);
}

#[tokio::test]
async fn the_concurrent_limit_counts_only_active_runs() {
    let world = World::new().await;
    let [first, second] = world.agents(["first", "second"]).await;
    let task = world.add(&world.operator, json!({"total_run_limit": 2, "concurrent_run_limit": 1})).await;
    world.take(&first, task).await;
    refused(world.claim(&second, task, none()).await, Code::NoCapacity);
    world.work(&first, task).await;
    world.take(&second, task).await;
    assert_eq!(
        fields(&refused(world.edit(&world.operator, task, json!({"total_run_limit": 1})).await, Code::Invalid)),
        ["total_run_limit"]
    );
}

#[tokio::test]
async fn a_slot_is_kept_for_an_assignee_unless_independence_bars_them() {
    let world = World::new().await;
    let [author, kept, other, late] = world.agents(["author", "kept", "other", "late"]).await;
    let task = world.add(&world.operator, json!({"assignees": ["AUTHOR"]})).await;
    assert!(refused(world.claim(&other, task, none()).await, Code::NoCapacity).detail.contains("kept for author"));
    world.work(&author, task).await;

    let review =
        world.add_review(&world.operator, task, json!({"total_run_limit": 2, "assignees": ["author", "kept"]})).await;
    world.take(&other, review).await;
    refused(world.claim(&late, review, none()).await, Code::NoCapacity);
    world.take(&kept, review).await;
}

#[tokio::test]
async fn capabilities_are_compared_but_never_interpreted() {
    let world = World::new().await;
    let first = world
        .agent_with(json!({"name": "first", "harness": "Claude Code", "capabilities": ["harness:distinct"]}))
        .await;
    let second = world.agent_with(json!({"name": "second", "harness": "claude-code"})).await;
    let capabilities = json!([{"key": "harness:distinct", "description": "Compare harnesses"}]);
    let review =
        world.add(&world.operator, json!({"kind": "review", "total_run_limit": 2, "capabilities": capabilities})).await;

    assert_eq!(world.claim_next(&second, world.key, none()).await.unwrap(), None);
    let run = world.claim_next(&first, world.key, none()).await.unwrap().unwrap();
    assert!(
        refused(world.claim(&second, review, none()).await, Code::CapabilityUnconfirmed)
            .detail
            .contains("Compare harnesses")
    );
    refused(
        world.claim(&second, review, input(json!({"confirm": ["harness:distinct"], "seen_runs": []}))).await,
        Code::RunsChanged,
    );
    let same = world
        .claim(&second, review, input(json!({"confirm": ["harness:distinct"], "seen_runs": [run.id]})))
        .await
        .unwrap();
    assert_eq!((same.harness, same.confirmed), (run.harness, vec!["harness:distinct".to_owned()]));
}

#[tokio::test]
async fn independence_remembers_past_authors_owners_and_reviewers() {
    let world = World::new().await;
    let [owner, quitter, author, reviewer] = world.agents(["owner", "quitter", "author", "reviewer"]).await;
    let task = world.add(&owner, json!({})).await;
    world.release(&quitter, world.take(&quitter, task).await, none()).await.unwrap();
    let submission = world.work(&author, task).await;
    world.edit(&owner, task, json!({"owner": "operator"})).await.unwrap();
    let review = world.add_review(&world.operator, task, json!({"independence": ["not_author", "not_owner"]})).await;

    for (actor, rule) in
        [(&quitter, "not_author"), (&author, "not_author"), (&owner, "not_owner"), (&world.operator, "not_owner")]
    {
        assert!(refused(world.claim(actor, review, none()).await, Code::NotIndependent).detail.contains(rule));
    }
    world.take(&reviewer, review).await;
    world.return_run(&author, submission, none()).await.unwrap();
    refused(world.claim(&reviewer, task, none()).await, Code::NotIndependent);
}

#[tokio::test]
async fn the_next_task_is_by_priority_then_age_and_respects_a_pass() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let mut tasks = vec![];
    for priority in [3, 1, 1, 0] {
        tasks.push(world.add(&world.operator, json!({"priority": priority})).await);
    }
    world.pass(&worker, tasks[3], "Needs a GPU".into()).await.unwrap();
    let next = async || world.claim_next(&worker, world.key, none()).await.unwrap().map(|run| run.task);
    assert_eq!(
        [next().await, next().await, next().await, next().await],
        [Some(tasks[1]), Some(tasks[2]), Some(tasks[0]), None]
    );
    world.edit(&world.operator, tasks[3], json!({"body": "No GPU needed"})).await.unwrap();
    assert_eq!(next().await, Some(tasks[3]));
}

#[tokio::test]
async fn the_work_cycle_keeps_to_its_statement_budget() {
    let world = World::new().await;
    let registration = json!({"name": "worker", "harness": "h", "boards": [world.key]});
    let token = world.register_agent(&world.operator, input(registration)).await.unwrap().token.unwrap();
    let task = world.add(&world.operator, json!({})).await;
    // A group locks and updates its board's row once, and on PostgreSQL notifies, however many commands it holds.
    let per_group = if matches!(world.scratch.location, countersign_store::Location::Sqlite(_)) { 2 } else { 3 };
    let mut before = world.store.statements();
    let mut spent = || {
        let now = world.store.statements();
        now - std::mem::replace(&mut before, now) - per_group
    };
    let worker = async || world.authenticate_token(&token).await.unwrap();

    let run = world.claim_next(&worker().await, world.key, none()).await.unwrap().unwrap().id;
    assert_eq!(spent(), 4, "claim");
    world.checkpoint(&worker().await, run, "Halfway".into()).await.unwrap();
    assert_eq!(spent(), 5, "checkpoint");
    world.submit(&worker().await, run, input(json!({"summary": "Done"}))).await.unwrap();
    assert_eq!(spent(), 5, "submit");
    worker().await;
    world.close(&world.operator, task, none()).await.unwrap();
    assert_eq!(spent(), 4, "close");
}

#[tokio::test]
async fn commands_that_arrive_together_share_their_statements_and_keep_the_order_of_claims() {
    let world = World::new().await;
    let ([worker], tasks) = (world.agents(["worker"]).await, vec![json!({"title": "t"}); 64]);
    world.create_tasks(&world.operator, world.key, input(json!({"tasks": tasks}))).await.unwrap();
    let (before, claim) =
        (world.store.statements(), async || world.claim_next(&worker, world.key, none()).await.unwrap().unwrap());
    let runs = join_all((0..32).map(|_| claim())).await;
    join_all(runs.iter().map(|run| world.checkpoint(&worker, run.id, "Halfway".into()))).await;
    let submitted =
        join_all(runs.iter().map(|run| world.submit(&worker, run.id, input(json!({"summary": "s"}))))).await;
    let closed = join_all(runs.iter().map(|run| world.close(&world.operator, run.task, none()))).await;
    assert!(world.store.statements() - before < 64, "128 commands took {}", world.store.statements() - before);
    assert_eq!(submitted[5].as_ref().unwrap().checkpoints.len(), 1);
    assert_eq!(closed[5].as_ref().unwrap(), &world.get(runs[5].task).await);

    let urgent = world.add(&world.operator, json!({"priority": 0}));
    let (first, urgent, second, third) = tokio::join!(claim(), urgent, claim(), claim());
    assert_eq!([first, second, third].map(|run| run.task.number), [33, urgent.number, 34]);
}

#[tokio::test]
async fn tasks_that_are_for_others_are_passed_over_without_being_read() {
    let world = World::new().await;
    let [worker, other] = world.agents(["worker", "other"]).await;
    let for_others =
        [json!({"title": "t", "assignees": ["other"]}), json!({"title": "t", "capabilities": [{"key": "gpu"}]})];
    for _ in 0..3 {
        let tasks = Vec::from_iter(for_others.iter().cycle().take(1000));
        world.create_tasks(&world.operator, world.key, input(json!({"tasks": tasks}))).await.unwrap();
    }
    let mut own = vec![];
    for task in [
        json!({"priority": 3, "total_run_limit": 2}),
        json!({"priority": 3, "assignees": ["worker"]}),
        json!({"priority": 4}),
    ] {
        own.push(Some(world.add(&world.operator, task).await));
    }
    let next = async |agent| world.claim_next(agent, world.key, none()).await.unwrap().map(|run| run.task);
    assert_eq!([next(&worker).await, next(&worker).await, next(&worker).await][..], own);
    let before = world.store.statements();
    assert_eq!((next(&worker).await, world.store.statements() - before), (None, 4));
    assert_eq!(next(&other).await, Some(world.key.task(1)));
}
