//! Turns one random number into one command. Most are plausible, so that games get somewhere, and
//! the rest are by anyone on anything.

use countersign_board::Caller;
use countersign_protocol::*;
use serde_json::{Value, json};

use super::referee::Referee;
use crate::world::*;

/// SplitMix64.
pub struct Dice(pub u64);

impl Dice {
    fn below(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
        ((mixed ^ (mixed >> 31)) % sides as u64) as usize
    }

    fn one_in(&mut self, sides: usize) -> bool {
        self.below(sides) == 0
    }

    pub fn pick<T>(&mut self, options: impl IntoIterator<Item = T>) -> Option<T> {
        let mut options: Vec<T> = options.into_iter().collect();
        (!options.is_empty()).then(|| options.swap_remove(self.below(options.len())))
    }

    /// Mostly one that `fits`; now and then any.
    fn prefer<'a, T>(&mut self, options: impl IntoIterator<Item = &'a T>, fits: impl Fn(&T) -> bool) -> Option<&'a T> {
        let any = self.one_in(8);
        self.pick(options.into_iter().filter(|option| any || fits(option)))
    }
}

pub struct Played {
    pub actor: Caller,
    /// `{"Ok": …}` or `{"Err": …}`.
    pub answer: Value,
}

pub async fn play(world: &World, players: &[Caller], referee: &mut Referee, dice: &mut Dice) -> Played {
    loop {
        if let Some(played) = attempt(world, players, referee, dice).await {
            return played;
        }
    }
}

async fn attempt(world: &World, players: &[Caller], referee: &mut Referee, dice: &mut Dice) -> Option<Played> {
    let tasks: Vec<Task> = referee.tasks.values().cloned().collect();
    let unfinished = tasks.iter().filter(|task| task.state == TaskState::Open).count();
    let runs = || tasks.iter().flat_map(|task| &task.runs);
    let items = || tasks.iter().filter(|task| task.state == TaskState::Open).flat_map(|task| &task.items);
    let owner_of = |id: TaskId| tasks[id.number as usize - 1].owner.clone();
    let mut actor = dice.pick(players)?;
    let mut usually = |dice: &mut Dice, name: &str| {
        actor = dice.prefer(players, |player| player.name() == name).unwrap_or(actor);
        actor
    };
    // Half the time a game takes a step toward a close, or few would ever get there.
    let throw = if dice.one_in(2) { dice.pick([16, 38, 60, 72, 77, 81])? } else { dice.below(100) };
    let (actor, answer) = match throw {
        0..8 if unfinished < 2 => {
            let depends_on = Vec::from_iter(dice.pick(&tasks).filter(|_| dice.one_in(6)).map(|task| task.id));
            let task = json!({"title": "Work", "total_run_limit": 1 + usize::from(dice.one_in(6)), "depends_on": depends_on, "draft": dice.one_in(10)});
            (actor, json!(world.create_task(actor, world.key, input(task)).await))
        }
        8..16 if unfinished < 4 => {
            let in_review =
                |task: &Task| tasks.iter().any(|it| it.state == TaskState::Open && it.subjects == [task.id]);
            let subject = dice.prefer(&tasks, |task| {
                task.kind == TaskKind::Work && task.state == TaskState::Open && !in_review(task)
            })?;
            let mut review =
                json!({"title": "Review", "kind": "review", "subjects": [subject.id], "blocks_close": dice.one_in(2)});
            review["total_run_limit"] = json!(1 + dice.below(2));
            review["independence"] = json!(Independence::ALL.iter().filter(|_| !dice.one_in(4)).collect::<Vec<_>>());
            if let Some(need) = subject.needs_review.as_ref().filter(|_| !dice.one_in(3)) {
                (review["total_run_limit"], review["independence"]) = (json!(need.runs), json!(need.independence));
            }
            let actor = usually(dice, &subject.owner);
            (actor, json!(world.create_task(actor, world.key, input(review)).await))
        }
        16..36 => {
            let task = dice.prefer(&tasks, |task| {
                task.state == TaskState::Open && task.blocked.is_none() && task.column != Column::Submitted
            })?;
            let actor = match task.kind {
                TaskKind::Work if dice.one_in(2) => usually(dice, &task.owner),
                TaskKind::Work => actor,
                TaskKind::Review => dice.prefer(players, |player| player.name() != task.owner)?,
            };
            (actor, json!(world.claim(actor, task.id, none()).await))
        }
        36..38 => (actor, json!(world.claim_next(actor, world.key, none()).await)),
        38..58 => {
            let run = dice.prefer(runs(), |run| run.state == RunState::Active)?;
            let actor = usually(dice, &run.actor);
            let is_review = tasks[run.task.number as usize - 1].kind == TaskKind::Review;
            let text = if is_review { referee.secret(run.task, Some(&run.actor)) } else { "Work".into() };
            let mut submission = json!({"summary": text, "artifacts": [{"name": text, "text": "t"}]});
            if is_review {
                submission["verdict"] = json!("approve_with_notes");
                let mut item = |_| {
                    let mut item = finding(&text);
                    item["protocol_areas"] = if dice.one_in(5) { json!(["leases"]) } else { json!([]) };
                    item
                };
                submission["items"] = Vec::from_iter((0..run.id.number % 3).map(&mut item)).into();
            }
            let note = text.as_str().into();
            let answer = match dice.below(12) {
                0 | 1 => world.checkpoint(actor, run.id, note).await,
                2 => world.release(actor, run.id, note).await,
                3 => world.fail(actor, run.id, note).await,
                _ => world.submit(actor, run.id, input(submission)).await,
            };
            (actor, json!(answer))
        }
        58..60 => {
            let run = dice.prefer(runs(), Run::holds_slot)?;
            let actor = usually(dice, &owner_of(run.task));
            let answer = match run.state {
                RunState::Active => world.revoke(actor, run.id, none()).await,
                _ => world.return_run(actor, run.id, "Again".into()).await,
            };
            (actor, json!(answer))
        }
        60..72 => {
            let item = dice.prefer(items(), |item| item.status == ItemStatus::Undecided)?;
            let actor = usually(dice, &owner_of(item.id.review()));
            let note = referee.secret(item.id.review(), None);
            let disposition = match dice.below(6) {
                0 | 1 => json!({"action": "fix", "note": note}),
                2 => json!({"action": "track", "follow_up": {"title": note, "done_when": note}}),
                3 => {
                    json!({"action": "reject", "reason": "duplicate", "note": note, "duplicate_of": dice.pick(items())?.id})
                }
                _ => json!({"action": "accept", "note": note}),
            };
            (actor, json!(world.decide(actor, item.id, input(disposition)).await))
        }
        72..77 => {
            let item = dice.prefer(items(), |item| item.status == ItemStatus::RecheckPending)?;
            let actor = usually(dice, &owner_of(item.id.review()));
            let artifacts = if dice.one_in(2) { json!([{"name": "fixed", "text": "t"}]) } else { json!([]) };
            let recheck = json!({"passed": !dice.one_in(6), "evidence": referee.secret(item.id.review(), None), "artifacts": artifacts});
            (actor, json!(world.recheck(actor, item.id, input(recheck)).await))
        }
        77..81 => {
            let item = dice.prefer(items(), |item| item.status == ItemStatus::AwaitingApproval)?;
            let actor = if dice.one_in(2) { &world.operator } else { actor };
            let ruling = input(json!({"fingerprint": item.fingerprint}));
            let answer = if dice.one_in(5) {
                world.decline(actor, item.id, ruling).await
            } else {
                world.approve(actor, item.id, ruling).await
            };
            (actor, json!(answer))
        }
        81..93 => {
            let closable = |task: &Task| {
                task.state == TaskState::Open && unmet(task).iter().all(|code| *code == "checks_unverified")
            };
            let hopeful = dice.one_in(4);
            let task = dice.prefer(&tasks, |task| closable(task) || (hopeful && task.column == Column::Submitted))?;
            let actor = usually(dice, &task.owner);
            let waive = dice.one_in(10).then_some("No time");
            (
                actor,
                json!(
                    world
                        .close(
                            actor,
                            task.id,
                            input(json!({"verified": Vec::from_iter(0..task.checks.len()), "waive": waive}))
                        )
                        .await
                ),
            )
        }
        93..99 => {
            let task = dice.prefer(&tasks, |task| !task.state.is_final())?;
            let actor = usually(dice, &task.owner);
            let answer = match dice.below(8) {
                0 => world.cancel(actor, task.id, none()).await,
                1 => world.retry(actor, task.id, none()).await,
                2 if unfinished < 6 => world.next_round(actor, task.id, none()).await,
                3 => world.edit(actor, task.id, json!({"owner": dice.pick(players)?.name()})).await,
                4 => world.edit(actor, task.id, json!({"total_run_limit": 1 + dice.below(3)})).await,
                5 => world.edit(actor, task.id, json!({"depends_on": [dice.pick(&tasks)?.id]})).await,
                _ => world.publish(actor, dice.pick(tasks.iter().filter(|task| task.draft))?.id, none()).await,
            };
            (actor, json!(answer))
        }
        99 => {
            world.let_pass(1000).await;
            (actor, json!({"Ok": "time passed"}))
        }
        _ => return None,
    };
    Some(Played { actor: actor.clone(), answer })
}
