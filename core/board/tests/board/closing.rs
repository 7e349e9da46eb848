use countersign_protocol::*;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn a_close_needs_every_slot_submitted_and_every_check_verified() {
    let world = World::new().await;
    let [owner, first, second] = world.agents(["owner", "first", "second"]).await;
    let task = world.add(&owner, json!({"total_run_limit": 2, "checks": ["Sums to 344", "Local data"]})).await;
    world.take(&first, task).await;
    let blocked = refused(world.close(&owner, task, none()).await, Code::CloseBlocked);
    assert_eq!(blocked.unmet, world.get(task).await.unmet);
    assert_eq!(unmet(&world.get(task).await), ["runs_active", "runs_missing", "checks_unverified"]);

    let runs = [world.work(&first, task).await, world.work(&second, task).await];
    refused(world.close(&owner, task, input(json!({"verified": [1, 1]}))).await, Code::CloseBlocked);
    refused(world.close(&owner, task, input(json!({"verified": [1, 2]}))).await, Code::Invalid);
    refused(world.close(&first, task, input(json!({"verified": [0, 1]}))).await, Code::Forbidden);
    refused(
        world.close(&owner, task, input(json!({"verified": [0, 1], "seen_runs": [runs[0]]}))).await,
        Code::RunsChanged,
    );
    let closed = world.close(&owner, task, input(json!({"verified": [0, 1], "seen_runs": runs}))).await.unwrap();
    assert_eq!((closed.state, closed.unmet), (TaskState::Closed, vec![]));
    refused(world.return_run(&first, runs[0], none()).await, Code::TaskFinished);
}

#[tokio::test]
async fn an_agent_cannot_close_its_own_work_however_ownership_moves() {
    let world = World::new().await;
    let [agent, ally, reviewer] = world.agents(["agent", "ally", "reviewer"]).await;
    let handed_away = world.add(&agent, json!({})).await;
    world.edit(&agent, handed_away, json!({"owner": "ally"})).await.unwrap();
    world.work(&agent, handed_away).await;
    refused(world.close(&ally, handed_away, none()).await, Code::CloseBlocked);

    let handed_over = world.add(&ally, json!({})).await;
    world.work(&agent, handed_over).await;
    assert_eq!(unmet(&world.edit(&ally, handed_over, json!({"owner": "agent"})).await.unwrap()), ["review_needed"]);

    let lax = world.add_review(&agent, handed_over, json!({"independence": []})).await;
    world.review(&agent, lax, json!([])).await;
    world.close(&agent, lax, none()).await.unwrap();
    refused(world.close(&agent, handed_over, none()).await, Code::CloseBlocked);
    let proper = world.add_review(&agent, handed_over, json!({})).await;
    world.review(&reviewer, proper, json!([])).await;
    assert_eq!(unmet(&world.get(handed_over).await), ["review_open", "review_needed"]);
    world.close(&agent, proper, none()).await.unwrap();
    world.close(&agent, handed_over, none()).await.unwrap();

    let by_a_person = world.add(&world.operator, json!({})).await;
    world.work(&world.operator, by_a_person).await;
    world.close(&world.operator, by_a_person, none()).await.unwrap();
}

#[tokio::test]
async fn swapping_the_work_calls_for_a_next_round() {
    let world = World::new().await;
    let [owner, author, first, second] = world.agents(["owner", "author", "first", "second"]).await;
    let task = world.add(&owner, json!({})).await;
    let submit = async |text: &str| {
        let submission = json!({"summary": "Done", "artifacts": [{"name": "share.md", "text": text}]});
        world.submit(&author, world.take(&author, task).await, input(submission)).await.unwrap().id
    };
    let old = submit("48%\n").await;
    let review = world.add_review(&owner, task, json!({"blocks_close": true, "body": "Recompute it"})).await;
    let item = world.review(&first, review, json!([finding("Wrong denominator")])).await.item(1);
    world.decide(&owner, item, input(json!({"action": "accept", "note": "Close enough"}))).await.unwrap();
    world.close(&owner, review, none()).await.unwrap();
    assert!(world.get(task).await.unmet.is_empty());

    world.return_run(&author, old, none()).await.unwrap();
    submit("49.5%\n").await;
    assert!(world.get(review).await.runs[0].outdated);
    assert_eq!(unmet(&world.get(task).await), ["review_needed"]);

    world.edit_board(&world.operator, world.key, input(json!({"review_policy": "two"}))).await.unwrap();
    let next = world.next_round(&owner, review, "Check the new figure".into()).await.unwrap();
    assert_eq!(
        (next.round, next.total_run_limit, next.independence.len(), next.body.as_str()),
        (2, 2, 3, "Recompute it")
    );
    refused(world.next_round(&owner, review, none()).await, Code::AlreadyExists);
    let earlier = world.task(&second, next.id).await.unwrap().earlier_round.unwrap();
    assert_eq!(earlier.items[0].disposition.as_ref().unwrap().action, Action::Accept);
    let changes = world.changes(&second, next.id).await.unwrap();
    assert_eq!(
        (changes.len(), changes[0].name.as_str(), changes[0].diff.as_str()),
        (1, "share.md", "@@ -1 +1 @@\n-48%\n+49.5%\n")
    );

    world.review(&first, next.id, json!([])).await;
    world.review(&second, next.id, json!([])).await;
    world.close(&owner, next.id, none()).await.unwrap();
    world.close(&owner, task, none()).await.unwrap();
}

#[tokio::test]
async fn an_outdated_review_closes_unfilled_but_counts_for_nothing() {
    let world = World::new().await;
    let [owner, author, reviewer] = world.agents(["owner", "author", "reviewer"]).await;
    let task = world.add(&owner, json!({})).await;
    let run = world.work(&author, task).await;
    let review = world.add_review(&owner, task, json!({"total_run_limit": 2, "blocks_close": true})).await;
    world.review(&reviewer, review, json!([])).await;
    refused(world.close(&owner, review, none()).await, Code::CloseBlocked);
    world.return_run(&owner, run, "Again".into()).await.unwrap();
    world.close(&owner, review, none()).await.unwrap();
    world.work(&author, task).await;

    let weaker = world.add_review(&owner, task, json!({})).await;
    world.review(&reviewer, weaker, json!([])).await;
    world.close(&owner, weaker, none()).await.unwrap();
    assert_eq!(unmet(&world.get(task).await), ["review_needed"]);
}

#[tokio::test]
async fn a_policy_raises_the_need_of_open_work_and_never_lowers_it() {
    let world = World::new().await;
    let set = async |policy: &str| {
        world.edit_board(&world.operator, world.key, input(json!({"review_policy": policy}))).await
    };
    let before = world.add(&world.operator, json!({"draft": true})).await;
    set("one").await.unwrap();
    let during = world.add(&world.operator, json!({})).await;
    set("off").await.unwrap();
    let after = world.add(&world.operator, json!({})).await;
    let mut needs = vec![];
    for task in [before, during, after] {
        needs.push(world.get(task).await.needs_review.map(|need| need.runs));
    }
    assert_eq!(needs, [Some(1), Some(1), None]);
}

#[tokio::test]
async fn only_a_person_waives_a_review_or_cancels_one_that_matters() {
    let world = World::new().await;
    let [owner, author, reviewer] = world.agents(["owner", "author", "reviewer"]).await;
    let task = world.add(&owner, json!({})).await;
    world.work(&author, task).await;
    let [blocking, with_items, idle] = [
        world.add_review(&owner, task, json!({"blocks_close": true})).await,
        world.add_review(&owner, task, json!({})).await,
        world.add_review(&owner, task, json!({})).await,
    ];
    world.review(&reviewer, with_items, json!([finding("Wrong")])).await;
    world.cancel(&owner, idle, none()).await.unwrap();
    let waive = || input(json!({"waive": "The release can't wait"}));
    refused(world.close(&world.operator, task, waive()).await, Code::CloseBlocked);

    for review in [blocking, with_items] {
        refused(world.cancel(&owner, review, none()).await, Code::InPersonRequired);
        refused(world.cancel(&world.operator_token, review, none()).await, Code::InPersonRequired);
        world.cancel(&world.operator, review, none()).await.unwrap();
    }
    assert_eq!(unmet(&world.get(task).await), ["review_needed"]);
    assert_eq!(
        refused(world.close(&world.operator_token, task, waive()).await, Code::InPersonRequired).page.as_deref(),
        Some("/tasks/PEN-1")
    );
    let waiver = world.close(&world.operator, task, waive()).await.unwrap().waiver.unwrap();
    assert_eq!((waiver.by.as_str(), waiver.reason.as_str()), ("operator", "The release can't wait"));
}

#[tokio::test]
async fn a_dependency_added_after_the_submission_still_comes_first() {
    let world = World::new().await;
    let operator = &world.operator;
    let [task, late] = [world.add(operator, json!({})).await, world.add(operator, json!({})).await];
    world.work(operator, task).await;
    assert_eq!(unmet(&world.edit(operator, task, json!({"depends_on": [late]})).await.unwrap()), ["dependencies_open"]);
    refused(world.close(operator, task, none()).await, Code::CloseBlocked);
    world.work(operator, late).await;
    world.close(operator, late, none()).await.unwrap();
    world.close(operator, task, none()).await.unwrap();
}

#[tokio::test]
async fn a_review_under_way_cannot_come_to_wait_for_work_that_may_later_need_it() {
    let world = World::new().await;
    let [owner, worker, reviewer] = world.agents(["owner", "worker", "reviewer"]).await;
    let task = world.add(&owner, json!({})).await;
    world.work(&worker, task).await;
    let review = world.add_review(&owner, task, json!({"total_run_limit": 2})).await;
    world.take(&reviewer, review).await;
    refused(world.edit(&owner, review, json!({"depends_on": [task]})).await, Code::DependencyCycle);
}
