//! Writes that carry an idempotency key.

use std::time::Duration;

use countersign_board::Board;
use countersign_protocol::*;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn a_repeated_write_has_one_effect_and_the_first_answer() {
    let world = World::new().await;
    let keyed = |key: &str, request: &str| world.operator_token.clone().repeatable(key, request.as_bytes()).unwrap();
    let create =
        async |key, request| world.create_task(&keyed(key, request), world.key, input(json!({"title": "Once"}))).await;
    let (first, twin) = tokio::join!(create("k", "create"), create("k", "create"));
    world.edit(&world.operator, first.as_ref().unwrap().id, json!({"title": "Edited"})).await.unwrap();
    assert_eq!([&twin, &create("k", "create").await], [&first, &first]);
    assert_eq!(fields(&refused(create("k", "something else").await, Code::Invalid)), ["Idempotency-Key"]);
    assert_eq!(world.tasks(&world.operator, world.key, &none()).await.unwrap().items.len(), 1);

    let register = async || {
        world.register_agent(&keyed("a", "register"), input(json!({"name": "a", "harness": "h"}))).await.unwrap()
    };
    let (first, again) = (register().await, register().await);
    assert_eq!(Agent { token: None, ..first.clone() }, again);
    let stored = world.store.reader().rows("SELECT answer FROM replays", vec![]).await.unwrap();
    assert!(stored.iter().all(|row| !row.text(0).unwrap().contains(first.token.as_ref().unwrap())));
}

#[tokio::test]
async fn repeatable_writes_share_their_statements_and_a_key_is_one_actors_own() {
    let world = World::new().await;
    let ([agent], task) = (world.agents(["agent"]).await, world.add(&world.operator, json!({})).await);
    let callers: Vec<_> = (0..32)
        .flat_map(|key| {
            [&agent, &world.operator_token].map(|it| it.clone().repeatable(&key.to_string(), b"new").unwrap())
        })
        .collect();
    let create = || {
        let each = callers.iter().map(|caller| world.create_task(caller, world.key, input(json!({"title": "t"}))));
        futures_util::future::try_join_all(each)
    };
    let before = world.store.statements();
    let first = create().await.unwrap();
    assert!(world.store.statements() - before < 32, "64 commands took {}", world.store.statements() - before);
    assert_eq!(first.iter().map(|it| it.id.number).max(), Some(task.number + 64));
    assert_eq!(create().await.unwrap(), first);
}

#[tokio::test]
async fn a_server_forgets_every_key_of_over_a_day_ago_and_no_other() {
    let world = World::new().await;
    let aging = "WITH RECURSIVE ages (minutes) AS (SELECT 1430 UNION ALL SELECT CASE minutes WHEN 1430 THEN 1441 ELSE minutes + 1 END \
                 FROM ages WHERE minutes < 3000) \
                 INSERT INTO replays (key, actor, request_hash, answer, at) \
                 SELECT CAST(minutes AS TEXT), 'a', 'h', '', now - minutes * 60000 FROM ages, clock";
    world.store.tamper(aging, vec![]).await;
    let keys = async || world.store.reader().rows("SELECT key FROM replays", vec![]).await.unwrap();
    assert_eq!(keys().await.len(), 1_561);
    let server = Board::start(world.store.clone()).await.unwrap();
    while keys().await.len() > 1 {
        tokio::time::sleep(Duration::from_millis(50)).await;
    }
    assert_eq!(keys().await[0].text(0).unwrap(), "1430");
    server.stop();
}
