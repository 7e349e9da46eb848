use countersign_protocol::InboxReason::*;
use countersign_protocol::{Role, TaskId};
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn the_turn_passes_from_worker_to_reviewer_to_owner() {
    let world = World::new().await;
    let [owner, worker] = world.agents(["owner", "worker"]).await;
    let reviewer = world.agent_with(json!({"name": "reviewer", "harness": "r", "capabilities": ["review"]})).await;
    let task = world.add(&owner, json!({"assignees": ["worker"]})).await;
    let review = world
        .add_review(&owner, task, json!({"blocks_close": true, "independence": ["not_author", "not_owner"]}))
        .await;
    let turns = async || [world.turns(&owner).await, world.turns(&worker).await, world.turns(&reviewer).await];

    assert_eq!(turns().await, [vec![], vec![(Claim, task)], vec![]]);
    let run = world.work(&worker, task).await;
    assert_eq!(turns().await, [vec![], vec![], vec![(Claim, review)]]);
    let item = world.review(&reviewer, review, json!([finding("Wrong")])).await.item(1);
    assert_eq!(turns().await, [vec![(Decide, review)], vec![], vec![]]);
    world.decide(&owner, item, input(json!({"action": "fix", "note": "n"}))).await.unwrap();
    assert_eq!(turns().await, [vec![(Recheck, review)], vec![(Fix, review)], vec![]]);
    world.return_run(&worker, run, none()).await.unwrap();
    let run = world.work(&worker, task).await;
    assert_eq!(turns().await, [vec![(Recheck, review)], vec![], vec![]]);
    world.recheck(&owner, item, input(json!({"passed": false, "evidence": "e"}))).await.unwrap();
    assert_eq!(turns().await, [vec![(Recheck, review)], vec![(Fix, review)], vec![]]);
    world.return_run(&worker, run, none()).await.unwrap();
    world.work(&worker, task).await;
    world.recheck(&owner, item, input(json!({"passed": true, "evidence": "e"}))).await.unwrap();
    assert_eq!(turns().await, [vec![(Close, review)], vec![], vec![]]);
    world.close(&owner, review, none()).await.unwrap();
    assert_eq!(turns().await, [vec![(Decide, task)], vec![], vec![]], "the new submission needs a round of its own");
}

#[tokio::test]
async fn an_inbox_pages_across_boards_and_says_what_to_confirm() {
    let world = World::new().await;
    let operator = &world.operator;
    let other = world.create_board(operator, input(json!({"key": "ART", "name": "Art"}))).await.unwrap().key;
    world.add(operator, json!({"capabilities": [{"key": "gpu"}]})).await;
    world.work(operator, world.add(operator, json!({})).await).await;
    for _ in 0..2 {
        world.create_task(operator, other, input(json!({"title": "t"}))).await.unwrap();
    }
    let (mut after, mut entries) = (None, vec![]);
    loop {
        let page = world.inbox(operator, &input(json!({"limit": 1, "after": after}))).await.unwrap();
        entries.extend(page.items);
        after = page.next;
        if after.is_none() {
            break;
        }
    }
    let ids: Vec<TaskId> = ["PEN-2", "ART-1", "ART-2", "PEN-1"].map(|id| id.parse().unwrap()).into();
    assert_eq!(entries.iter().map(|entry| entry.task).collect::<Vec<_>>(), ids);
    assert_eq!(entries[3].confirm, ["gpu"]);
    assert!(world.turns(&world.person("viewer", Role::Viewer).await).await.is_empty());
}
