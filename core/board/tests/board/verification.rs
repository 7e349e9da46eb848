//! The merge gate.

use countersign_board::Caller;
use countersign_protocol::*;
use serde_json::json;

use crate::world::*;

async fn submitted(world: &World, author: &Caller, revision: &str) -> TaskId {
    let work = world.add(&world.operator, json!({})).await;
    let run = world.take(author, work).await;
    world.submit(author, run, input(json!({"summary": "s", "revision": revision}))).await.unwrap();
    work
}

async fn missing(world: &World, revision: &str) -> String {
    let answer = world.verify(&world.operator, world.key, &OfRevision { revision: revision.into() }).await.unwrap();
    assert_eq!(answer.verified, answer.missing.is_empty());
    answer.missing.join(" ")
}

async fn passed_review(world: &World, reviewer: &Caller, work: TaskId, fields: serde_json::Value) {
    let review = world.add_review(&world.operator, work, fields).await;
    world.review(reviewer, review, json!([])).await;
    world.close(&world.operator, review, none()).await.unwrap();
}

#[tokio::test]
async fn only_an_independent_review_counts_whatever_the_board_asks_for() {
    let world = World::new().await;
    let [author, reviewer] = world.agents(["author", "reviewer"]).await;
    let work = submitted(&world, &author, "a").await;
    passed_review(&world, &author, work, json!({"independence": []})).await;
    world.close(&world.operator, work, none()).await.unwrap();
    assert!(missing(&world, "a").await.contains("1 run under not_author"));
    passed_review(&world, &reviewer, work, json!({})).await;
    assert_eq!(missing(&world, "a").await, "");

    let work = submitted(&world, &author, "b").await;
    passed_review(&world, &reviewer, work, json!({})).await;
    world.cancel(&world.operator, work, none()).await.unwrap();
    assert!(missing(&world, "b").await.contains("cancelled"));
}

#[tokio::test]
async fn findings_are_not_shed_by_submitting_to_a_fresh_task() {
    let world = World::new().await;
    let [author, strict, lenient] = world.agents(["author", "strict", "lenient"]).await;
    let first = submitted(&world, &author, "a").await;
    let review = world.add_review(&world.operator, first, json!({})).await;
    let run = world.review(&strict, review, json!([finding("Wrong")])).await;
    world.return_run(&author, first.run(1), none()).await.unwrap();
    assert!(world.tasks(&author, world.key, &input(json!({"revision": "a"}))).await.unwrap().items.is_empty());

    passed_review(&world, &lenient, submitted(&world, &author, "a").await, json!({})).await;
    assert_eq!(missing(&world, "a").await, "The review PEN-2 saw it, and is still open.");
    world.decide(&world.operator, run.item(1), input(json!({"action": "accept", "note": "n"}))).await.unwrap();
    world.close(&world.operator, review, none()).await.unwrap();
    assert_eq!(missing(&world, "a").await, "");
}

#[tokio::test]
async fn an_agent_sheds_no_finding_by_calling_the_same_revision_fixed() {
    let world = World::new().await;
    let [author, strict, lenient] = world.agents(["author", "strict", "lenient"]).await;
    let work = submitted(&world, &author, "a").await;
    let review = world.add_review(&author, work, json!({})).await;
    let item = world.review(&strict, review, json!([finding("Wrong")])).await.item(1);
    let resubmit = async |run, revision: &str| {
        world.return_run(&author, work.run(run), none()).await.unwrap();
        let run = world.take(&author, work).await;
        world.submit(&author, run, input(json!({"summary": "s", "revision": revision}))).await.unwrap();
    };
    world.decide(&author, item, input(json!({"action": "fix", "note": "n"}))).await.unwrap();
    resubmit(1, "a").await;
    world.recheck(&author, item, input(json!({"passed": true, "evidence": "e"}))).await.unwrap();
    world.close(&author, review, none()).await.unwrap();
    passed_review(&world, &lenient, work, json!({})).await;
    assert!(missing(&world, "a").await.contains("agreed to fix PEN-2-r1-i1"));

    resubmit(2, "b").await;
    passed_review(&world, &lenient, work, json!({})).await;
    assert_eq!(missing(&world, "b").await, "");
}
