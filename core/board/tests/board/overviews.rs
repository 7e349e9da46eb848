//! Filters, the graph, likely duplicates, and whether reviews pay.

use countersign_protocol::*;
use serde_json::{Value, json};

use crate::world::*;

#[tokio::test]
async fn filters_combine_and_follow_edits() {
    let world = World::new().await;
    let ([agent], owner) = (world.agents(["agent"]).await, &world.operator);
    let first = world.add(owner, json!({"title": "Count islands", "labels": ["Data"], "priority": 0})).await;
    world.add(&agent, json!({"title": "Count species", "labels": ["data"]})).await;
    world.add_review(&agent, first, json!({})).await;
    let found = async |query: Value| -> Vec<u32> {
        world.tasks(owner, world.key, &input(query)).await.unwrap().items.iter().map(|card| card.id.number).collect()
    };
    assert_eq!(found(json!({"label": "DATA"})).await, [1, 2]);
    assert_eq!(found(json!({"label": "data", "owner": "Agent", "q": "count"})).await, [2]);
    assert_eq!(found(json!({"owner": "agent", "column": "waiting"})).await, [3]);
    assert_eq!(found(json!({"kind": "review"})).await, [3]);
    assert_eq!(found(json!({"priority": 0})).await, [1]);
    world.edit(owner, first, json!({"labels": [], "owner": "agent"})).await.unwrap();
    assert_eq!(found(json!({"label": "data"})).await, [2]);
    assert_eq!(found(json!({"owner": "agent"})).await, [1, 2, 3]);
}

#[tokio::test]
async fn marking_done_is_all_three_steps_or_none() {
    let world = World::new().await;
    let ([agent], owner) = (world.agents(["agent"]).await, &world.operator);
    let simple = world.add(owner, json!({})).await;
    assert_eq!(world.finish(owner, simple, none()).await.unwrap().state, TaskState::Closed);
    for (actor, task) in [(owner, json!({"checks": ["It sums"]})), (&agent, json!({}))] {
        let (task, logged) = (world.add(actor, task).await, world.log().await.len());
        refused(world.finish(actor, task, none()).await, Code::CloseBlocked);
        assert_eq!((world.get(task).await.runs.len(), world.log().await.len()), (0, logged));
    }
}

#[tokio::test]
async fn the_graph_marks_the_longest_open_chain_and_the_runs_that_overlap() {
    let world = World::new().await;
    let ([one, two], owner) = (world.agents(["one", "two"]).await, &world.operator);
    let (start, aside) = (world.add(owner, json!({})).await, world.add(owner, json!({})).await);
    let middle = world.add(owner, json!({"depends_on": [start]})).await;
    let end = world.add(owner, json!({"depends_on": [middle, aside]})).await;
    let review = world.add_review(owner, end, json!({})).await;
    world.take(&two, aside).await;
    world.work(&one, start).await;
    let graph = world.graph(owner, world.key).await.unwrap();
    assert_eq!((&graph.longest_chain[..], graph.most_runs_at_once()), (&[start, middle, end, review][..], 2));
    world.close(owner, start, none()).await.unwrap();
    assert_eq!(world.graph(owner, world.key).await.unwrap().longest_chain.len(), 3);
}

#[tokio::test]
async fn payoff_counts_each_root_cause_once_and_nothing_that_is_blind() {
    let world = World::new().await;
    let ([worker, first, second], owner) = (world.agents(["worker", "first", "second"]).await, &world.operator);
    let work = world.add(owner, json!({})).await;
    world.work(&worker, work).await;
    let review = world.add_review(owner, work, json!({"total_run_limit": 2})).await;
    let payoff = async || world.payoff(&second, world.key).await.unwrap().0;

    let one =
        world.review(&first, review, json!([finding("The share divides by 344 rows"), finding("Too slow")])).await;
    assert_eq!((payoff().await.blind, payoff().await.by_reviewer.len()), (1, 0));
    let items =
        json!([finding("Share is divided by all 344 rows"), finding("No source is named"), finding("Wrong units")]);
    let two = world.review(&second, review, items).await;

    let shown = world.get(review).await;
    let likely = |index: usize| shown.likely_duplicates(&shown.items[index]).iter().map(|it| it.id).collect::<Vec<_>>();
    assert_eq!((likely(2), likely(3)), (vec![one.item(1)], vec![]));

    for (item, mut decision) in [
        (one.item(1), json!({"action": "accept"})),
        (one.item(2), json!({"action": "reject", "reason": "unsupported"})),
        (two.item(1), json!({"action": "reject", "reason": "duplicate", "duplicate_of": one.item(1)})),
        (two.item(2), json!({"action": "track", "follow_up": {"title": "t", "done_when": "d"}})),
    ] {
        decision["note"] = "n".into();
        world.decide(owner, item, input(decision)).await.unwrap();
    }
    let payoff = payoff().await;
    let tally = |it: &Tally| [it.findings, it.accepted, it.tracked, it.rejected, it.open, it.alone];
    assert_eq!((payoff.upheld, payoff.only_later_reviewer, payoff.waits.len()), (2, 1, 1));
    assert_eq!(tally(&payoff.by_reviewer["first"]), [2, 1, 0, 1, 0, 0]);
    assert_eq!(tally(&payoff.by_harness["second"]), [3, 1, 1, 0, 1, 1]);
}
