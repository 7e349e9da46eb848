use countersign_board::{Board, ExposeSecret};
use countersign_protocol::*;
use countersign_store::scratch::Scratch;
use serde_json::json;

use crate::world::*;

#[tokio::test]
async fn the_first_operator_link_works_once_and_only_while_there_are_no_people() {
    let scratch = Scratch::new().await;
    let board = Board::new(scratch.open().await);
    let [first, second] =
        [board.first_operator_link().await.unwrap().unwrap(), board.first_operator_link().await.unwrap().unwrap()];
    assert_eq!(
        fields(&refused(board.join(secret_of(&first), " ", "short".into()).await, Code::Invalid)),
        ["name", "password"]
    );
    let session = board.join(secret_of(&first), "Operator One", PASSWORD.into()).await.unwrap();
    assert!(board.authenticate_session(session.expose_secret()).await.unwrap().profile().operator);
    for link in [first, second] {
        refused(board.join(secret_of(&link), "another", PASSWORD.into()).await, Code::NotFound);
    }
    assert!(board.first_operator_link().await.unwrap().is_none());
    board.sign_in("operator one ", PASSWORD.into()).await.unwrap();
    for name in ["Operator One", "nobody", "nul\0"] {
        refused(board.sign_in(name, "the wrong password".into()).await, Code::Unauthenticated);
    }
}

#[tokio::test]
async fn a_token_is_never_a_session_and_no_secret_is_stored() {
    let world = World::new().await;
    let token = world.create_token(&world.operator, "laptop").await.unwrap();
    let session = world.sign_in("operator", PASSWORD.into()).await.unwrap();
    assert!(world.authenticate_session(token.expose_secret()).await.is_err());
    assert!(world.authenticate_token(session.expose_secret()).await.is_err());
    let stored = world
        .store
        .reader()
        .rows("SELECT hash || detail FROM credentials UNION ALL SELECT password_hash FROM actors", vec![])
        .await
        .unwrap();
    for secret in [token.expose_secret(), session.expose_secret(), PASSWORD] {
        assert!(stored.iter().all(|row| !row.text(0).unwrap().contains(secret)));
    }
    let id = world.tokens(&world.operator).await.unwrap().into_iter().find(|token| token.label == "laptop").unwrap().id;
    world.revoke_token(&world.operator, &id).await.unwrap();
    assert!(world.authenticate_token(token.expose_secret()).await.is_err());
}

#[tokio::test]
async fn no_token_does_what_is_in_person() {
    let world = World::new().await;
    world.person("member", Role::Member).await;
    let token = &world.operator_token;
    for answer in [
        world.invite(token, input(json!({"board": "PEN"}))).await.map(drop),
        world.set_role(token, world.key, "member", Some(Role::Maintainer)).await,
        world.set_operator(token, "member", true).await,
        world.remove_person(token, "member").await,
        world.reset_password(token, "member").await.map(drop),
        world.change_password(token, PASSWORD.into(), PASSWORD.into()).await.map(drop),
        world.create_token(token, "another").await.map(drop),
        world.edit_board(token, world.key, input(json!({"review_policy": "off"}))).await.map(drop),
    ] {
        refused(answer, Code::InPersonRequired);
    }
}

#[tokio::test]
async fn a_reset_ends_the_old_password_and_its_sessions() {
    let world = World::new().await;
    world.person("member", Role::Member).await;
    let session = world.sign_in("member", PASSWORD.into()).await.unwrap();
    let superseded = world.reset_password(&world.operator, "member").await.unwrap();
    let link = world.reset_password(&world.operator, "member").await.unwrap();
    assert!(world.authenticate_session(session.expose_secret()).await.is_err());
    refused(world.sign_in("member", PASSWORD.into()).await, Code::Unauthenticated);
    refused(world.join(secret_of(&superseded), "", "another long password".into()).await, Code::NotFound);
    world.join(secret_of(&link), "ignored", "another long password".into()).await.unwrap();
    world.sign_in("member", "another long password".into()).await.unwrap();
}

#[tokio::test]
async fn what_a_person_granted_ends_with_their_own_access() {
    let world = World::new().await;
    let maintainer = world.person("maintainer", Role::Maintainer).await;
    let invitation = world.invite(&maintainer, input(json!({"board": "PEN", "role": "maintainer"}))).await.unwrap();
    let agent = world
        .register_agent(&maintainer, input(json!({"name": "theirs", "harness": "h", "boards": ["pen"]})))
        .await
        .unwrap();
    let as_agent = async || world.authenticate_token(agent.token.as_ref().unwrap()).await;
    world.add(&as_agent().await.unwrap(), json!({})).await;

    world.set_role(&world.operator, world.key, "maintainer", Some(Role::Viewer)).await.unwrap();
    refused(world.join(secret_of(&invitation), "friend", PASSWORD.into()).await, Code::NotFound);
    refused(
        world.create_task(&as_agent().await.unwrap(), world.key, input(json!({"title": "t"}))).await,
        Code::Forbidden,
    );
    world.remove_person(&world.operator, "maintainer").await.unwrap();
    assert!(as_agent().await.is_err());
    refused(
        world.register_agent(&world.operator, input(json!({"name": "THEIRS", "harness": "h"}))).await,
        Code::AlreadyExists,
    );
    refused(world.remove_person(&world.operator, "operator").await, Code::Forbidden);
}

#[tokio::test]
async fn a_board_that_you_are_not_on_looks_like_one_that_does_not_exist() {
    let world = World::new().await;
    let [agent] = world.agents(["agent"]).await;
    let key = "ART".parse().unwrap();
    let missing = world.board(&agent, key).await.unwrap_err();
    world.create_board(&world.operator, input(json!({"key": "ART", "name": "Art"}))).await.unwrap();
    assert_eq!(refused(world.board(&agent, key).await, Code::NotFound), missing);
    world.edit_agent(&world.operator, "agent", input(json!({"boards": ["ART", "PEN"]}))).await.unwrap();
    let [neighbour] = world.agents(["neighbour"]).await;
    assert_eq!(world.agent(&neighbour, "agent").await.unwrap().boards, [world.key]);
    refused(world.edit_agent(&agent, "agent", input(json!({"capabilities": ["all"]}))).await, Code::Forbidden);
}

#[tokio::test]
async fn nothing_is_left_waiting_for_someone_who_has_gone() {
    let world = World::new().await;
    let person = world.person("person", Role::Member).await;
    let agent = input(json!({"name": "leaver", "harness": "h", "boards": [world.key]}));
    let token = world.register_agent(&person, agent).await.unwrap().token.unwrap();
    let (leaver, [other]) = (world.authenticate_token(&token).await.unwrap(), world.agents(["other"]).await);
    let owned = world.add(&leaver, json!({})).await;
    let assigned = world.add(&world.operator, json!({"assignees": ["leaver"]})).await;
    let held = world.take(&leaver, world.add(&world.operator, json!({})).await).await.task;

    world.retire_agent(&world.operator, "leaver").await.unwrap();
    assert_eq!(world.get(owned).await.owner, "person");
    world.take(&other, assigned).await;
    world.take(&other, held).await;
    world.set_role(&world.operator, world.key, "person", Some(Role::Viewer)).await.unwrap();
    assert_eq!(world.get(owned).await.owner, "operator");
}
