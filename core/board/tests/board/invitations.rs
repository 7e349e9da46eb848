//! Inviting a reviewer with one link.

use countersign_board::ExposeSecret;
use countersign_protocol::*;
use serde_json::json;

use crate::world::*;

async fn submitted_work_with_review(world: &World) -> TaskId {
    let [worker] = world.agents(["worker"]).await;
    let work = world.add(&world.operator, json!({})).await;
    world.work(&worker, work).await;
    world.add_review(&world.operator, work, json!({})).await
}

#[tokio::test]
async fn the_slot_is_kept_until_the_invited_person_takes_it() {
    let world = World::new().await;
    let (review, [other]) = (submitted_work_with_review(&world).await, world.agents(["other"]).await);
    let invite = async || world.invite(&world.operator, input(json!({"review": review}))).await;
    let link = invite().await.unwrap();
    refused(invite().await, Code::NoCapacity);
    refused(world.claim(&other, review, none()).await, Code::NoCapacity);

    let session = world.join(secret_of(&link), "guest", PASSWORD.into()).await.unwrap();
    let guest = world.authenticate_session(session.expose_secret()).await.unwrap();
    refused(world.claim(&other, review, none()).await, Code::NoCapacity);
    assert_eq!(world.turns(&guest).await, [(InboxReason::Claim, review)]);
    world.take(&guest, review).await;
}

#[tokio::test]
async fn withdrawing_ends_the_link_and_frees_the_slot() {
    let world = World::new().await;
    let (review, [other]) = (submitted_work_with_review(&world).await, world.agents(["other"]).await);
    let link = world.invite(&world.operator, input(json!({"review": review}))).await.unwrap();
    let [invitation] = &world.invitations(&world.operator).await.unwrap()[..] else { panic!("there is one") };
    world.withdraw_invitation(&world.operator, &invitation.id).await.unwrap();
    refused(world.join(secret_of(&link), "guest", PASSWORD.into()).await, Code::NotFound);
    world.take(&other, review).await;
}
