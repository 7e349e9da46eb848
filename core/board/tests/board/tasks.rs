use countersign_protocol::*;
use serde_json::{Value, json};

use crate::world::*;

#[tokio::test]
async fn a_dependency_must_be_closed_and_a_subject_only_submitted() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let batch = json!({"tasks": [
        {"title": "Summary", "depends_on": ["islands"]},
        {"title": "Islands", "ref": "islands"},
        {"title": "Review", "kind": "review", "subjects": ["islands"]},
    ]});
    let tasks = world.create_tasks(&world.operator, world.key, input(batch)).await.unwrap().items;
    let [summary, islands, review] = [0, 1, 2].map(|index| tasks[index].id);
    let columns = async || [world.get(summary).await.column, world.get(review).await.column];

    assert_eq!(columns().await, [Column::Waiting, Column::Waiting]);
    world.work(&worker, islands).await;
    assert_eq!(columns().await, [Column::Waiting, Column::Ready]);
    assert!(refused(world.claim(&worker, summary, none()).await, Code::NotClaimable).detail.contains("PEN-2 closed"));
    world.close(&world.operator, islands, none()).await.unwrap();
    assert_eq!(columns().await, [Column::Ready, Column::Ready]);
    let last = world.log().await.pop().unwrap();
    assert_eq!((last.kind, last.task, last.column), (EventKind::TaskMoved, Some(summary), Some(Column::Ready)));
}

#[tokio::test]
async fn cancelling_revokes_runs_and_stalls_dependants_until_they_are_edited() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let first = world.add(&world.operator, json!({})).await;
    let second = world.add(&world.operator, json!({"depends_on": ["pen-1"]})).await;
    let run = world.take(&worker, first).await;
    assert_eq!(world.cancel(&world.operator, first, none()).await.unwrap().runs[0].state, RunState::Revoked);
    refused(world.heartbeat(&worker, run, none()).await, Code::RunFinished);
    refused(world.edit(&world.operator, first, json!({"title": "Again"})).await, Code::TaskFinished);

    assert_eq!(world.get(second).await.column, Column::Stalled);
    refused(world.retry(&world.operator, second, none()).await, Code::NotClaimable);
    assert_eq!(world.edit(&world.operator, second, json!({"depends_on": []})).await.unwrap().column, Column::Ready);
}

#[tokio::test]
async fn a_loop_through_any_mix_of_links_is_refused_and_changes_nothing() {
    let world = World::new().await;
    let owner = &world.operator;
    let a = world.add(owner, json!({})).await;
    let b = world.add(owner, json!({"depends_on": [a]})).await;
    let c = world.add(owner, json!({"depends_on": [b]})).await;
    let log = world.log().await;
    let cycle = |answer| refused::<Task>(answer, Code::DependencyCycle).cycle;
    let publish = async |task: Value| world.create_task(owner, world.key, input(task)).await;

    assert_eq!(cycle(world.edit(owner, a, json!({"depends_on": [c]})).await), ["PEN-1", "PEN-3", "PEN-2", "PEN-1"]);
    assert_eq!(cycle(world.edit(owner, a, json!({"depends_on": [a]})).await), ["PEN-1", "PEN-1"]);
    for (subjects, depends_on) in [(vec![a], vec![c]), (vec![a, c], vec![])] {
        for draft in [false, true] {
            let review = json!({"title": "R", "kind": "review", "blocks_close": true, "subjects": subjects, "depends_on": depends_on, "draft": draft});
            assert!(cycle(publish(review).await).contains(&"PEN-2".into()));
        }
    }
    let batch = json!({"tasks": [{"title": "X", "ref": "x", "depends_on": ["y"]}, {"title": "Y", "ref": "y", "depends_on": ["x"]}]});
    assert_eq!(
        refused(world.create_tasks(owner, world.key, input(batch)).await, Code::DependencyCycle).cycle,
        ["x", "y", "x"]
    );
    assert_eq!(world.log().await, log);

    // A review may block the very work that it waits for, and needn't block at all.
    let review = world.add_review(owner, a, json!({"blocks_close": true})).await;
    assert_eq!(review.number, 4);
    cycle(world.edit(owner, a, json!({"depends_on": [review]})).await);
    cycle(world.edit(owner, review, json!({"depends_on": [b]})).await);
    let draft = world.add_review(owner, a, json!({"depends_on": [c], "draft": true})).await;
    cycle(world.edit(owner, draft, json!({"blocks_close": true})).await);
}

#[tokio::test]
async fn an_edit_names_its_version_and_a_published_review_is_fixed() {
    let world = World::new().await;
    let [owner, other] = world.agents(["owner", "other"]).await;
    let task = world.add(&owner, json!({"lease_seconds": 5})).await;
    let edited = world.edit(&owner, task, json!({"title": "New", "lease_seconds": null})).await.unwrap();
    assert_eq!((edited.version, edited.lease_seconds), (2, None));
    refused(world.edit_task(&owner, task, input(json!({"version": 1, "title": "Stale"}))).await, Code::VersionConflict);
    refused(world.edit(&other, task, json!({"title": "Mine"})).await, Code::Forbidden);

    let review = world.add_review(&owner, task, json!({"draft": true, "total_run_limit": 3})).await;
    refused(world.claim(&other, review, none()).await, Code::NotClaimable);
    world.edit(&owner, review, json!({"total_run_limit": 2, "blocks_close": true})).await.unwrap();
    assert_eq!(world.get(task).await.needs_review, None);
    world.publish(&owner, review, none()).await.unwrap();
    assert_eq!(world.get(task).await.needs_review.unwrap().runs, 2);
    let weaker = json!({"subjects": [], "independence": [], "blocks_close": false, "capabilities": [{"key": "k"}], "total_run_limit": 1});
    assert_eq!(refused(world.edit(&owner, review, weaker).await, Code::Invalid).errors.len(), 5);
    world.edit(&world.operator, review, json!({"total_run_limit": 3, "blocks_close": true})).await.unwrap();
    assert_eq!(world.get(task).await.needs_review.unwrap().runs, 3);
    assert!(
        world
            .log()
            .await
            .iter()
            .any(|event| event.kind == EventKind::TaskEdited && event.actor.as_deref() == Some("operator"))
    );
}

#[tokio::test]
async fn a_batch_names_every_fault_and_publishes_nothing() {
    let world = World::new().await;
    let batch = json!({"tasks": [
        {"title": "Fine", "ref": "a"},
        {"title": "Twin", "ref": "a"},
        {"title": "Lost", "depends_on": ["a", "PEN-9", "OTHER-1"], "assignees": ["nobody"], "blocks_close": true},
    ]});
    let problem = refused(world.create_tasks(&world.operator, world.key, input(batch)).await, Code::Invalid);
    assert_eq!(
        fields(&problem),
        [
            "tasks[1].ref",
            "tasks[2].assignees",
            "tasks[2].depends_on[1]",
            "tasks[2].depends_on[2]",
            "tasks[2].blocks_close"
        ]
    );
    assert!(world.tasks(&world.operator, world.key, &none()).await.unwrap().items.is_empty());
}

#[tokio::test]
async fn lists_filter_search_and_page() {
    let world = World::new().await;
    let [worker] = world.agents(["worker"]).await;
    let owner = &world.operator;
    let islands = world.add(owner, json!({"title": "Count rows by island", "labels": ["Python"]})).await;
    world.add(owner, json!({"title": "Count species", "body": "Adélie, 企鹅数量", "priority": 0})).await;
    world.add(owner, json!({"title": "Summary", "draft": true})).await;
    let run = world.take(&worker, islands).await;
    world.submit(&worker, run, input(json!({"summary": "s", "revision": "abc123"}))).await.unwrap();
    world.add(owner, json!({"title": "Last"})).await;
    world.create_board(owner, input(json!({"key": "B", "name": "B"}))).await.unwrap();
    world.create_task(owner, "B".parse().unwrap(), input(json!({"title": "Count elsewhere"}))).await.unwrap();

    let found = async |query: Value| {
        let (mut query, mut numbers) = (TaskQuery { limit: Some(1), ..input(query) }, vec![]);
        loop {
            let page = world.tasks(owner, world.key, &query).await.unwrap();
            numbers.extend(page.items.iter().map(|card| card.id.number));
            let Some(next) = page.next else { return numbers };
            query.after = Some(next);
        }
    };
    for (query, numbers) in [
        (json!({}), vec![1, 2, 3, 4]),
        (json!({"column": "ready"}), vec![2, 4]),
        (json!({"q": "COUNT"}), vec![1, 2]),
        (json!({"q": "isl pyth"}), vec![1]),
        (json!({"q": "count", "column": "ready"}), vec![2]),
        (json!({"q": "ADÉLIE"}), vec![2]),
        (json!({"q": "企鹅"}), vec![2]),
        (json!({"q": "pen-3"}), vec![3]),
        (json!({"q": "\"' OR *:& %"}), vec![]),
        (json!({"revision": "abc123"}), vec![1]),
    ] {
        assert_eq!(found(query.clone()).await, numbers, "{query}");
    }
    world.edit(owner, islands, json!({"title": "Tally"})).await.unwrap();
    world.return_run(&worker, run, none()).await.unwrap();
    assert_eq!([found(json!({"q": "count"})).await, found(json!({"q": "tally"})).await], [[2], [1]]);
    assert!(found(json!({"revision": "abc123"})).await.is_empty());
}

#[tokio::test]
async fn a_long_history_is_cut_in_views_and_whole_in_its_list() {
    let world = World::new().await;
    let task = world.add(&world.operator, json!({})).await;
    let run = world.take(&world.operator, task).await;
    let notes: Vec<String> = (0..230).map(|index| index.to_string()).collect();
    futures_util::future::try_join_all(
        notes.iter().map(|note| world.checkpoint(&world.operator, run, note.as_str().into())),
    )
    .await
    .unwrap();
    let text = |notes: &[Note]| notes.iter().map(|note| note.note.clone()).collect::<Vec<_>>();
    let all = text(&world.checkpoints(&world.operator, run, &input(json!({"limit": 1000}))).await.unwrap().items);
    assert_eq!(std::collections::BTreeSet::from_iter(&all), notes.iter().collect());
    assert_eq!(text(&world.get(task).await.runs[0].checkpoints), all[30..]);
}

#[tokio::test]
async fn a_search_pages_across_the_stretches_of_a_large_board() {
    let world = World::new().await;
    let mut expected = vec![world.add(&world.operator, json!({"title": "needle"})).await];
    for (last, skip_to) in [(1, 32_765), (32_769, 99_999)] {
        let skipping = "UPDATE boards SET record = replace(record, $1, $2)";
        let [from, to] = [last, skip_to].map(|number| format!(r#""last_number":{number}"#));
        world.store.tamper(skipping, countersign_store::values![from, to]).await;
        for _ in 0..4 {
            expected.push(world.add(&world.operator, json!({"title": "needles"})).await);
        }
    }
    assert_eq!(expected[8].number, 100_003);
    for limit in [1, 2, 3, 100] {
        let (mut found, mut query): (_, TaskQuery) = (vec![], input(json!({"q": "need", "limit": limit})));
        while found.is_empty() || query.after.is_some() {
            let page = world.tasks(&world.operator, world.key, &query).await.unwrap();
            found.extend(page.items.iter().map(|card| card.id));
            query.after = page.next;
        }
        assert_eq!(found, expected);
    }
}
