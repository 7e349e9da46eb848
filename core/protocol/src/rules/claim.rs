//! Taking a slot: capacity, independence, capabilities.

use std::collections::{BTreeMap, BTreeSet};

use super::record::RunRecord;
use super::{Actor, Step, TaskRecord};
use crate::text::{count, listed, shown_assignee, usual_harness_name};
use crate::{ActorKind, AgentMode, Claim, Code, EventKind, Independence, Problem, Role, RunId, RunState, TaskState};

impl TaskRecord {
    pub fn claim(&mut self, actor: &Actor, claim: &Claim, step: &mut Step) -> Result<RunId, Problem> {
        actor.require(Role::Member)?;
        if let Some(run) = self.runs.iter_mut().find(|run| run.is_active() && run.actor == actor.name) {
            run.renew(step.clock);
            return Ok(self.id.run(run.number));
        }
        self.admits(actor, claim.seen_runs.as_deref())?;
        let unconfirmed: Vec<_> = self
            .unconfirmed(actor)
            .into_iter()
            .filter(|key| !claim.confirm.iter().any(|said| said.trim() == key))
            .collect();
        if !unconfirmed.is_empty() {
            return Err(self.ask_to_confirm(&unconfirmed));
        }

        let lease = self.lease_seconds.unwrap_or(if actor.kind == ActorKind::Agent { 900 } else { 86_400 });
        let mut run =
            RunRecord::new(0, actor.name.clone(), actor.harness.clone(), RunState::Active, step.clock.now, lease);
        run.confirmed = self.capabilities.iter().map(|capability| capability.key.clone()).collect();
        run.sighted = self.could_read_another_run(actor);
        run.saw = self.subjects.iter().map(|(number, subject)| (*number, subject.work.clone())).collect();
        Ok(self.start_run(actor, run, step))
    }

    /// Gives the run its number and its lease.
    pub(super) fn start_run(&mut self, actor: &Actor, mut run: RunRecord, step: &mut Step) -> RunId {
        self.run_count += 1;
        run.number = self.run_count;
        run.renew(step.clock);
        self.runs.push(run);
        self.authors.insert(actor.name.clone());
        let id = self.id.run(self.run_count);
        self.log(step, EventKind::RunClaimed, Some(actor)).run = Some(id);
        id
    }

    /// Whether to offer it to this actor, capabilities aside.
    pub fn is_offered_to(&self, actor: &Actor) -> bool {
        !self.passes.contains(&actor.name) && self.admits(actor, None).is_ok()
    }

    /// Why none of a board's agents can take a slot that is open, if none can. A slot that is kept for
    /// someone else is not theirs to miss.
    pub fn why_no_agent(&self, agents: &[Actor]) -> Option<String> {
        let is_an_agents = |name: &str| agents.iter().any(|agent| agent.name == name);
        let kept_for_people = self.slots_kept_for().filter(|name| !is_an_agents(name)).count() as u32;
        if self.open_slots() <= kept_for_people
            || agents.is_empty()
            || agents.iter().any(|agent| self.is_offered_to(agent))
        {
            return None;
        }
        let mut by_reason = BTreeMap::<String, Vec<&str>>::new();
        for agent in agents {
            let reason = match self.bar(&agent.name, &agent.harness) {
                _ if self.slots().any(|run| run.actor == agent.name) => "Already in a slot".into(),
                Some((rule, _)) => format!("Barred by {rule}"),
                None if agent.role < Role::Member => "Viewers".into(),
                None if agent.mode != AgentMode::Active => "Paused or draining".into(),
                None if self.passes.contains(&agent.name) => "Passed on it".into(),
                None => "Not the assignee".into(),
            };
            by_reason.entry(reason).or_default().push(&agent.name);
        }
        let reasons: String =
            by_reason.iter().map(|(reason, names)| format!(" {reason}: {}.", listed(names))).collect();
        Some(format!("No registered agent can claim this.{reasons}"))
    }

    /// The capability keys that this actor's claim would have to confirm.
    pub fn unconfirmed(&self, actor: &Actor) -> Vec<String> {
        let keys = self.capabilities.iter().map(|capability| &capability.key);
        keys.filter(|key| !actor.capabilities.contains(key)).cloned().collect()
    }

    /// Whether this actor can start a new run, capabilities aside. What it compares with the actor is in [`Self::audience`].
    pub(super) fn admits(&self, actor: &Actor, seen_runs: Option<&[RunId]>) -> Result<(), Problem> {
        let id = self.id;
        actor.require(Role::Member)?;
        self.require_unfinished()?;
        self.refuse_if_advisory()?;
        if let Some(run) = self.slots().find(|run| run.actor == actor.name) {
            let run = id.run(run.number);
            return Err(
                Code::AlreadySubmitted.because(format!("Your run {run} already holds a slot. Take another task."))
            );
        }
        if actor.mode != AgentMode::Active {
            let mode = actor.mode;
            return Err(Code::NotClaimable
                .because(format!("You are {mode}, so you claim nothing new. Finish what you hold, and stop.")));
        }
        if self.state == TaskState::Draft {
            return Err(Code::NotClaimable.because(format!("{id} is a draft. {} must publish it first.", self.owner)));
        }
        if let Some(stall) = self.stall() {
            let (owner, act) = (&self.owner, self.ways_out());
            return Err(Code::NotClaimable.because(format!("{id} is stalled. {stall}. {owner} must {act}.")));
        }
        if let Some(wait) = self.blocked() {
            return Err(Code::NotClaimable.because(format!("{id} is waiting. {wait} first.")));
        }
        self.require_seen(seen_runs)?;
        if let Some((rule, why)) = self.bar(&actor.name, &actor.harness) {
            return Err(Code::NotIndependent
                .because(format!("The rule {rule} bars you from {id}: {why}. Leave it to someone else.")));
        }
        self.require_capacity(actor)
    }

    pub(super) fn require_seen(&self, seen_runs: Option<&[RunId]>) -> Result<(), Problem> {
        let Some(seen) = seen_runs else { return Ok(()) };
        let holding: BTreeSet<RunId> = self.slots().map(|run| self.id.run(run.number)).collect();
        if seen.iter().copied().collect::<BTreeSet<_>>() == holding {
            return Ok(());
        }
        let now = if holding.is_empty() { "none".into() } else { listed(holding) };
        Err(Code::RunsChanged
            .because(format!("The runs on {} have changed (now: {now}). Read it and check again.", self.id)))
    }

    fn require_capacity(&self, actor: &Actor) -> Result<(), Problem> {
        let id = self.id;
        let full = |why: String| Err(Code::NoCapacity.because(format!("{why}. Take another task.")));
        if self.free_slots() == 0 {
            return full(format!("{id} has {}, and none is free", count(self.total_run_limit, "slot")));
        }
        if self.open_slots() == 0 {
            return full(format!("{id} allows only {} at once", count(self.active_runs().count(), "active run")));
        }
        let kept: Vec<&str> = self.slots_kept_for().collect();
        if !kept.contains(&actor.name.as_str()) && kept.len() as u32 >= self.free_slots() {
            return full(format!("What is free on {id} is kept for {}", listed(kept.into_iter().map(shown_assignee))));
        }
        Ok(())
    }

    pub(super) fn slots_kept_for(&self) -> impl Iterator<Item = &str> {
        self.assignees
            .iter()
            .filter(|assignee| self.slots().all(|run| run.actor != assignee.name))
            .filter(|assignee| self.bar(&assignee.name, &assignee.harness).is_none())
            .map(|assignee| assignee.name.as_str())
    }

    /// The first independence rule that bars this actor, and how.
    fn bar(&self, name: &str, harness: &str) -> Option<(Independence, String)> {
        let reviewed = self.reviews.iter().find(|(_, review)| {
            review.independence.contains(&Independence::NotAuthor) && review.reviewers.contains(name)
        });
        if let Some((number, _)) = reviewed {
            return Some((Independence::NotAuthor, format!("you reviewed it in {}", self.linked(number))));
        }
        self.independence.iter().find_map(|rule| {
            let mut subjects = self.subjects.iter();
            let why = match rule {
                Independence::NotAuthor => {
                    let (number, _) = subjects.find(|(_, subject)| subject.authors.contains(name))?;
                    format!("you held a run on {}", self.linked(number))
                }
                Independence::NotOwner if self.owners().any(|owner| owner == name) => {
                    "you have owned this review".into()
                }
                Independence::NotOwner => {
                    let (number, _) = subjects.find(|(_, subject)| subject.owners.contains(name))?;
                    format!("you have owned {}", self.linked(number))
                }
                Independence::DistinctHarness => {
                    let run =
                        self.slots().find(|run| usual_harness_name(&run.harness) == usual_harness_name(harness))?;
                    format!("{} holds a slot with the same harness, {harness}", run.actor)
                }
            };
            Some((*rule, why))
        })
    }

    fn ask_to_confirm(&self, keys: &[String]) -> Problem {
        let asked = self.capabilities.iter().filter(|capability| keys.contains(&capability.key));
        let described: Vec<String> = asked
            .map(|capability| match capability.description.as_str() {
                "" => capability.key.clone(),
                description => format!("{} ({description})", capability.key),
            })
            .collect();
        Code::CapabilityUnconfirmed.because(format!(
            "Check each of these, and confirm it in your claim if it holds: {}.",
            described.join("; ")
        ))
    }
}
