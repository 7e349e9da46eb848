use countersign_board::Caller;
use countersign_protocol::*;
use serde_json::json;

use crate::world::*;

/// Everything that an actor can read on the board, as one text.
pub async fn everything_readable(world: &World, reader: &Caller, tasks: &[TaskId], events_after: usize) -> String {
    let key = world.key;
    fn text(answer: impl serde::Serialize) -> String {
        serde_json::to_string(&answer).unwrap()
    }
    let mut seen = text(world.tasks(reader, key, &none()).await.unwrap());
    seen += &text(world.events(reader, key, &input(json!({"after": events_after.to_string()}))).await.unwrap());
    seen += &text(world.inbox(reader, &none()).await.unwrap());
    for task in tasks {
        seen += &text(world.task(reader, *task).await.unwrap());
    }
    seen
}

#[tokio::test]
async fn reviewers_cannot_read_each_other_until_all_have_submitted() {
    let world = World::new().await;
    let [owner, author, first, second] = world.agents(["owner", "author", "first", "second"]).await;
    let task = world.add(&owner, json!({})).await;
    world.work(&author, task).await;
    let review = world.add_review(&owner, task, json!({"total_run_limit": 2})).await;
    let run = world.take(&first, review).await;
    world.checkpoint(&first, run, "secret checkpoint".into()).await.unwrap();
    let submission = json!({
        "summary": "secret summary", "revision": "secret", "verdict": "request_changes",
        "items": [finding("secret finding"), finding("secret too")], "artifacts": [{"name": "secret.md", "text": "hidden"}],
    });
    world.submit(&first, run, input(submission)).await.unwrap();
    world.decide(&owner, run.item(1), input(json!({"action": "fix", "note": "secret note"}))).await.unwrap();
    let track = json!({"action": "track", "follow_up": {"title": "secret follow-up", "done_when": "secret check"}});
    let follow_up =
        world.decide(&owner, run.item(2), input(track)).await.unwrap().disposition.unwrap().follow_up.unwrap().id;
    world.comment(&owner, follow_up, "secret comment".into()).await.unwrap();
    refused(world.publish(&owner, follow_up, none()).await, Code::Forbidden);
    let tasks = [task, review, follow_up];

    for reader in [&second, &author] {
        let seen = everything_readable(&world, reader, &tasks, 0).await;
        for hint in ["secret", "request_changes", "recheck", "-i1", "-i2"] {
            assert!(!seen.contains(hint), "{hint} in {seen}");
        }
        assert!(seen.contains("\"harness\":\"first\""), "who claimed is always visible");
        for query in [json!({"q": "secret"}), json!({"revision": "secret"})] {
            assert_eq!(world.tasks(reader, world.key, &input(query)).await.unwrap(), List::whole(vec![]));
        }
        assert!(world.checkpoints(reader, run, &none()).await.unwrap().items.is_empty());
        assert!(world.comments(reader, follow_up, &none()).await.unwrap().items.is_empty());
        assert!(world.run(reader, run).await.unwrap().sealed);
        refused(world.item(reader, run.item(1)).await, Code::NotFound);
        refused(world.artifact(reader, review, &text::sha256("hidden")).await, Code::NotFound);
    }
    let own = world.item(&first, run.item(1)).await.unwrap();
    assert_eq!((own.title.as_str(), own.status, own.disposition), ("secret finding", ItemStatus::Sealed, None));
    assert!(everything_readable(&world, &owner, &tasks, 0).await.contains("secret follow-up"));

    let last = world.review(&second, review, json!([])).await;
    assert!(world.run(&second, last).await.unwrap().blind);
    let seen = everything_readable(&world, &second, &tasks, 0).await;
    assert!(
        ["secret checkpoint", "secret finding", "secret note", "secret follow-up"]
            .iter()
            .all(|text| seen.contains(text))
    );
    assert_eq!(world.artifact(&second, review, &text::sha256("hidden")).await.unwrap(), "hidden");
}

#[tokio::test]
async fn a_maintainer_who_reviews_loses_sight_and_is_marked_as_not_blind() {
    let world = World::new().await;
    let [first] = world.agents(["first"]).await;
    let maintainer = world.person("maintainer", Role::Maintainer).await;
    let review = world.add(&world.operator, json!({"kind": "review", "total_run_limit": 2})).await;
    let item = world.review(&first, review, json!([finding("secret")])).await.item(1);
    assert_eq!(world.task(&maintainer, review).await.unwrap().items.len(), 1);

    assert!(!world.claim(&maintainer, review, none()).await.unwrap().blind);
    assert!(!everything_readable(&world, &maintainer, &[review], 0).await.contains("secret"));
    assert_eq!(refused(world.close(&maintainer, review, none()).await, Code::CloseBlocked).unmet.len(), 1);
    let decide =
        async |item| world.decide(&maintainer, item, input(json!({"action": "fix", "note": "n"}))).await.unwrap_err();
    assert_eq!(decide(item).await, decide(item.run.item(2)).await, "a refusal doesn't tell which items exist");
}

#[tokio::test]
async fn a_reviewer_who_joins_after_the_reveal_is_not_blind() {
    let world = World::new().await;
    let [first, late] = world.agents(["first", "late"]).await;
    let review = world.add(&world.operator, json!({"kind": "review"})).await;
    world.review(&first, review, json!([finding("secret")])).await;
    world.edit(&world.operator, review, json!({"total_run_limit": 2})).await.unwrap();
    assert!(!world.claim(&late, review, none()).await.unwrap().blind);
    assert!(world.task(&late, review).await.unwrap().items.is_empty());
}
