use countersign_board::Board;
use countersign_protocol::*;
use futures_util::future::select_all;
use futures_util::{FutureExt, StreamExt};
use serde_json::json;

use crate::world::*;

/// Lets a wait get as far as it can. If it hasn't begun by then, it finds the change on its first
/// look: the test is weaker, but still right.
async fn is_held<T>(waiting: &mut (impl Future<Output = T> + Unpin)) -> bool {
    tokio::time::timeout(std::time::Duration::from_millis(200), waiting).await.is_err()
}

#[tokio::test]
async fn a_stream_resumes_from_any_number_and_misses_nothing() {
    let world = World::new().await;
    let other_server = Board::start(world.scratch.open().await).await.unwrap();
    world.add(&world.operator, json!({})).await;
    let mut stream = Box::pin(other_server.follow(&world.operator, world.key, 1).await.unwrap());
    assert_eq!(stream.next().await.unwrap().seq, 2);
    // More than the live channel holds, so that the stream falls behind.
    for _ in 0..3 {
        world
            .create_tasks(&world.operator, world.key, input(json!({"tasks": vec![json!({"title": "t"}); 800]})))
            .await
            .unwrap();
    }
    assert_eq!(stream.take(2400).map(|event| event.seq).collect::<Vec<_>>().await, Vec::from_iter(3..2403));
}

#[tokio::test]
async fn a_freed_slot_goes_to_one_waiter_who_can_take_it() {
    let world = World::new().await;
    let [barred, first, second] = world.agents(["barred", "first", "second"]).await;
    let task = world.add(&world.operator, json!({})).await;
    world.work(&barred, task).await;
    let mut waits = vec![];
    for agent in [&barred, &first, &second] {
        let mut wait = world.claim_next(agent, world.key, input(json!({"wait": 50}))).boxed();
        assert!(is_held(&mut wait).await);
        waits.push(wait);
    }
    let review = world.add_review(&world.operator, task, json!({})).await;
    let (run, _, waits) = select_all(waits).await;
    let run = run.unwrap().unwrap();
    assert_eq!((run.task, run.actor.as_str()), (review, "first"));

    world.release(&first, run.id, none()).await.unwrap();
    assert_eq!(select_all(waits).await.0.unwrap().unwrap().actor, "second");
}

#[tokio::test]
async fn waits_end_with_news_or_empty_at_their_limit() {
    let world = World::new().await;
    let [agent] = world.agents(["agent"]).await;
    let seq = world.board(&agent, world.key).await.unwrap().seq;
    assert_eq!(world.claim_next(&agent, world.key, input(json!({"wait": 1}))).await.unwrap(), None);
    refused(world.claim_next(&agent, world.key, input(json!({"wait": 51}))).await, Code::Invalid);

    let (waiting, tail) = (input(json!({"wait": 50})), input(json!({"wait": 50, "after": seq.to_string()})));
    let mut both =
        futures_util::future::join(world.inbox(&agent, &waiting), world.events(&agent, world.key, &tail)).boxed();
    assert!(is_held(&mut both).await);
    let task = world.add(&world.operator, json!({})).await;
    let (inbox, events) = both.await;
    assert_eq!((inbox.unwrap().items[0].task, events.unwrap().items[0].task), (task, Some(task)));
}

#[tokio::test]
async fn losing_access_ends_streams_and_waits() {
    let world = World::new().await;
    let [agent] = world.agents(["agent"]).await;
    let person = world.person("person", Role::Member).await;
    let seq = world.board(&agent, world.key).await.unwrap().seq;
    let mut streams = vec![];
    for reader in [&agent, &person] {
        let mut stream = Box::pin(world.follow(reader, world.key, seq).await.unwrap());
        assert!(is_held(&mut stream.next()).await);
        streams.push(stream);
    }
    let mut wait = world.claim_next(&agent, world.key, input(json!({"wait": 50}))).boxed();
    assert!(is_held(&mut wait).await);

    world.renew_agent_token(&world.operator, "agent").await.unwrap();
    world.set_role(&world.operator, world.key, "person", None).await.unwrap();
    world.add(&world.operator, json!({})).await;
    refused(wait.await, Code::Unauthenticated);
    for mut stream in streams {
        assert_eq!(stream.next().await, None);
    }
}
