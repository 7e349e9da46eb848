//! Random commands from several actors, with every promise checked after each one.
//!
//! `moves` plays. `referee` judges from what readers can see, and shares no code with the rules.
//! The seed is fixed; set `COUNTERSIGN_TEST_SEED` and `COUNTERSIGN_TEST_GAMES` to look further.

mod moves;
mod referee;

use std::cell::RefCell;
use std::collections::BTreeMap;

use countersign_protocol::{ReviewPolicy, Role, Word};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::world::*;
use moves::Dice;
use referee::Referee;

const MOVES: usize = 110;

fn setting(name: &str, default: u32) -> u32 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn no_sequence_of_commands_breaks_a_promise() {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let config = Config {
        cases: setting("COUNTERSIGN_TEST_GAMES", 20),
        rng_seed: RngSeed::Fixed(setting("COUNTERSIGN_TEST_SEED", 1).into()),
        max_shrink_time: 30_000,
        failure_persistence: None,
        ..Config::default()
    };
    let reached = RefCell::new(BTreeMap::<&str, u32>::new());
    let games = (prop::sample::select(ReviewPolicy::ALL), prop::collection::vec(any::<u64>(), MOVES));
    let played = TestRunner::new(config).run(&games, |(policy, throws)| {
        for milestone in runtime.block_on(play(policy, &throws)) {
            *reached.borrow_mut().entry(milestone).or_default() += 1;
        }
        Ok(())
    });
    played.unwrap();

    // Promises that no game came near would hold for nothing.
    let reached = reached.into_inner();
    println!("{reached:#?}");
    for milestone in referee::MILESTONES {
        assert!(reached.contains_key(milestone), "no game reached: {milestone}");
    }
}

async fn play(policy: ReviewPolicy, throws: &[u64]) -> Vec<&'static str> {
    let world = World::new().await;
    world.edit_board(&world.operator, world.key, input(json!({"review_policy": policy}))).await.unwrap();
    let mut players = vec![world.person("maintainer", Role::Maintainer).await];
    for (name, harness) in [("a1", "a"), ("a2", "a"), ("b1", "b"), ("c1", "c")] {
        players.push(world.agent_with(json!({"name": name, "harness": harness})).await);
    }
    let mut referee = Referee::new(policy, world.log().await);
    for throw in throws {
        let mut dice = Dice(*throw);
        let played = moves::play(&world, &players, &mut referee, &mut dice).await;
        referee.judge(&world, &played).await;
        referee.check_blindness(&world, &played.actor, &played.answer.to_string()).await;
        referee.check_blindness(&world, dice.pick(&players).unwrap(), "").await;
    }
    world.store.close().await;
    referee.milestones
}
