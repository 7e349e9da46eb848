//! The protocol's promises, checked from the outside by an operator who never takes a run.

use std::collections::{BTreeMap, BTreeSet};

use countersign_board::Caller;
use countersign_protocol::*;
use serde_json::json;

use super::moves::Played;
use crate::blindness::everything_readable;
use crate::world::*;

pub const MILESTONES: [&str; 9] = [
    "a claim was refused for capacity",
    "a lease expired",
    "a close was refused for want of a review",
    "work closed after the review that it needed",
    "a review became outdated",
    "a review closed with items",
    "a review closed with an approved item",
    "a run's text was withheld",
    "a follow-up was withheld",
];

pub struct Referee {
    policy: ReviewPolicy,
    pub tasks: BTreeMap<TaskId, Task>,
    pub milestones: Vec<&'static str>,
    log: Vec<Event>,
    owners: BTreeMap<TaskId, BTreeSet<String>>,
    needs: BTreeMap<TaskId, ReviewNeed>,
    /// What each review run's subjects held when it was claimed.
    saw: BTreeMap<RunId, Vec<(RunId, bool)>>,
    /// Blind text number N is `secretNx`. Each has its review, and its reviewer unless the owner wrote it.
    secrets: Vec<(TaskId, Option<String>)>,
}

fn is_agent(name: &str) -> bool {
    !["maintainer", "operator"].contains(&name)
}

impl Referee {
    pub fn new(policy: ReviewPolicy, log: Vec<Event>) -> Self {
        Self {
            policy,
            tasks: none(),
            milestones: vec![],
            log,
            owners: none(),
            needs: none(),
            saw: none(),
            secrets: vec![],
        }
    }

    pub fn secret(&mut self, review: TaskId, reviewer: Option<&str>) -> String {
        self.secrets.push((review, reviewer.map(Into::into)));
        format!("secret{}x", self.secrets.len() - 1)
    }

    fn reach(&mut self, milestone: usize, reached: bool) {
        self.milestones.extend(reached.then_some(MILESTONES[milestone]));
    }

    pub async fn judge(&mut self, world: &World, played: &Played) {
        let before = std::mem::take(&mut self.tasks);
        for card in world.tasks(&world.operator, world.key, &none()).await.unwrap().items {
            self.tasks.insert(card.id, world.get(card.id).await);
        }
        let tail = input(json!({"after": self.log.len().to_string()}));
        let news = world.events(&world.operator, world.key, &tail).await.unwrap().items;
        if let Some(problem) = played.answer.get("Err") {
            assert_ne!(problem["code"], "unavailable");
            assert_eq!((&self.tasks, &news), (&before, &vec![]), "a refusal changed something");
            self.reach(0, problem["code"] == "no_capacity");
            self.reach(2, problem["unmet"].to_string().contains("review_needed"));
        }
        self.log.extend(news);
        for task in self.tasks.clone().values() {
            self.take_note(task);
        }
        for task in self.tasks.clone().values() {
            self.check_slots(task);
            let Some(old) = before.get(&task.id) else { continue };
            check_finality(old, task);
            if task.state == TaskState::Closed && old.state != TaskState::Closed {
                self.check_close(old, task, played.actor.name());
            }
        }
        self.check_events(&world.board(&world.operator, world.key).await.unwrap());
    }

    /// Every submission that the subjects have had, and whether it was returned.
    fn current_work(&self, review: &Task) -> Vec<(RunId, bool)> {
        let runs = review.subjects.iter().flat_map(|subject| &self.tasks[subject].runs);
        runs.filter(|run| run.state == RunState::Submitted).map(|run| (run.id, run.returned)).collect()
    }

    /// Works out for itself who has owned a task, what it needs, and what its reviewers saw.
    fn take_note(&mut self, task: &Task) {
        let owners = self.owners.entry(task.id).or_default();
        owners.insert(task.owner.clone());
        let own_work = task
            .runs
            .iter()
            .any(|run| run.state == RunState::Submitted && is_agent(&run.actor) && owners.contains(&run.actor));
        let mut raises = vec![];
        match (task.kind, self.policy) {
            (TaskKind::Work, ReviewPolicy::Two) => raises.push((task.id, 2, Independence::ALL.to_vec())),
            (TaskKind::Work, ReviewPolicy::One) => raises.push((task.id, 1, vec![Independence::NotAuthor])),
            (TaskKind::Work, ReviewPolicy::OwnWork) if own_work => {
                raises.push((task.id, 1, vec![Independence::NotAuthor]))
            }
            (TaskKind::Review, _) if task.blocks_close && task.state == TaskState::Open => {
                let unfinished = task.subjects.iter().filter(|subject| !self.tasks[subject].state.is_final());
                raises.extend(
                    unfinished
                        .map(|subject| (*subject, task.total_run_limit, task.independence.iter().copied().collect())),
                );
            }
            _ => {}
        }
        for (work, runs, rules) in raises {
            let need = self.needs.entry(work).or_default();
            need.runs = need.runs.max(runs);
            need.independence.extend(rules);
        }
        let current = self.current_work(task);
        for run in &task.runs {
            let outdated = *self.saw.entry(run.id).or_insert_with(|| current.clone()) != current;
            assert_eq!(run.outdated, outdated, "{}", run.id);
            self.reach(1, run.state == RunState::Expired);
            self.reach(4, outdated);
        }
    }

    fn check_slots(&self, task: &Task) {
        let holders: BTreeSet<_> = task.slot_holders().map(|run| &run.actor).collect();
        assert_eq!(holders.len(), task.slot_holders().count(), "someone holds two slots of {}", task.id);
        assert!(holders.len() as u32 <= task.total_run_limit, "{} is over its slots", task.id);
        assert_eq!(task.needs_review.as_ref(), self.needs.get(&task.id), "the need of {}", task.id);
        if task.independence.contains(&Independence::DistinctHarness) {
            assert_eq!(task.slot_holders().map(|run| &run.harness).collect::<BTreeSet<_>>().len(), holders.len());
        }
        if task.independence.contains(&Independence::NotAuthor) {
            assert!(task.runs.iter().all(|run| !self.is_author(task, &run.actor)), "an author reviews in {}", task.id);
        }
    }

    fn is_author(&self, review: &Task, name: &str) -> bool {
        review.subjects.iter().any(|subject| self.tasks[subject].runs.iter().any(|run| run.actor == name))
    }

    fn check_close(&mut self, old: &Task, task: &Task, closer: &str) {
        let id = task.id;
        let excused = |code: &&str| *code == "checks_unverified" || (*code == "review_needed" && task.waiver.is_some());
        assert!(unmet(old).iter().all(excused), "{id} closed over {:?}", old.unmet);
        assert!(task.waiver.is_none() || !is_agent(closer), "an agent waived the review of {id}");
        assert!(task.runs.iter().all(|run| run.state != RunState::Active));
        let has_cancelled_subject =
            task.subjects.iter().any(|subject| self.tasks[subject].state == TaskState::Cancelled);
        assert!(task.submissions().count() as u32 == task.total_run_limit || task.outdated || has_cancelled_subject);

        if let Some(need) = self.needs.get(&id).filter(|_| task.waiver.is_none()) {
            let meets = |review: &Task| {
                let current = review.submissions().filter(|run| self.saw[&run.id] == self.current_work(review));
                review.subjects.contains(&id)
                    && review.state == TaskState::Closed
                    && review.independence.is_superset(&need.independence)
                    && current.count() as u32 >= need.runs
            };
            assert!(self.tasks.values().any(meets), "{id} closed without the review that it needs");
            self.reach(3, true);
        }
        for item in &task.items {
            self.check_settled(task, item);
        }
    }

    fn check_settled(&mut self, review: &Task, item: &Item) {
        let action = item.disposition.as_ref().unwrap_or_else(|| panic!("{} closed undecided", item.id)).action;
        let decided =
            item.history.iter().rposition(|entry| matches!(entry.what, ItemChange::Disposition { .. })).unwrap();
        let since = &item.history[decided..];
        let approvers: Vec<_> = since
            .iter()
            .filter(|entry| matches!(entry.what, ItemChange::Approved { .. }))
            .map(|entry| &entry.by[..])
            .collect();
        assert!(approvers.iter().all(|name| !is_agent(name)));
        if action == Action::Fix {
            let passed = since.iter().rev().find_map(|entry| {
                if let ItemChange::Recheck { passed, .. } = entry.what { Some(passed) } else { None }
            });
            assert_eq!(passed, Some(true), "{} closed without a passed recheck", item.id);
        }
        if matches!(action, Action::Fix | Action::Track) && !item.protocol_areas.is_empty() {
            assert!(approvers.contains(&"operator"), "{} changed the protocol unapproved", item.id);
        }
        let root = item.disposition.as_ref().and_then(|disposition| disposition.duplicate_of).unwrap_or(item.id);
        let fixed = review
            .items
            .iter()
            .any(|item| item.id == root && item.disposition.as_ref().is_some_and(|it| it.action == Action::Fix));
        let subject_runs = review.subjects.iter().flat_map(|subject| &self.tasks[subject].runs);
        let by_an_author = { subject_runs }
            .any(|run| run.actor == since[0].by && is_agent(&run.actor) && run.claimed_at < since[0].at);
        assert!(fixed || !by_an_author || !approvers.is_empty(), "an agent overruled {} on its own work", item.id);
        self.reach(5, true);
        self.reach(6, !approvers.is_empty());
    }

    /// The log alone gives every task's column, every run's state and the board's counts.
    fn check_events(&self, board: &BoardInfo) {
        let (mut columns, mut runs) = (BTreeMap::new(), BTreeMap::new());
        for (event, seq) in self.log.iter().zip(1..) {
            assert_eq!(event.seq, seq);
            columns.extend(event.task.zip(event.column));
            let state = match event.kind.as_str().strip_prefix("run.") {
                None | Some("checkpointed") => continue,
                Some("claimed") => "active",
                Some(state) => state,
            };
            runs.insert(event.run.unwrap(), state);
        }
        let state = |run: &Run| (run.id, if run.returned { "returned" } else { run.state.as_str() });
        assert_eq!(runs, self.tasks.values().flat_map(|task| &task.runs).map(state).collect());
        assert_eq!(columns, self.tasks.values().map(|task| (task.id, task.column)).collect());
        for column in Column::ALL {
            assert_eq!(board.count(*column) as usize, columns.values().filter(|each| *each == column).count());
        }
    }

    pub async fn check_blindness(&mut self, world: &World, reader: &Caller, answer: &str) {
        let name = reader.name();
        let may_see = |(review, reviewer): &(TaskId, Option<String>)| {
            let review = &self.tasks[review];
            let revealed = review.state.is_final() || review.submissions().count() as u32 == review.total_run_limit;
            let reviewing = review.runs.iter().any(|run| run.actor == name && run.state == RunState::Active);
            revealed || reviewer.as_deref() == Some(name) || ((review.owner == name || !is_agent(name)) && !reviewing)
        };
        // Its owner publishes a follow-up for everyone, and can't while its review is blind.
        let published = |text: &str| {
            self.log.iter().any(|event| event.kind == EventKind::TaskPublished && event.title.as_deref() == Some(text))
        };
        let hidden = self.secrets.iter().enumerate().filter(|(_, secret)| !may_see(secret));
        let hidden: Vec<String> =
            hidden.map(|(number, _)| format!("secret{number}x")).filter(|text| !published(text)).collect();
        if hidden.is_empty() {
            return;
        }
        let mut seen =
            everything_readable(world, reader, &Vec::from_iter(self.tasks.keys().copied()), self.log.len() - 5).await
                + answer;
        for card in world.tasks(reader, world.key, &input(json!({"q": "secret"}))).await.unwrap().items {
            seen += &self.tasks[&card.id].title;
        }
        for text in &hidden {
            assert!(!seen.contains(text), "{name} can read {text} in {seen}");
        }
        let mut summaries = self.tasks.values().flat_map(|task| &task.runs).flat_map(|run| &run.summary);
        let withheld = summaries.any(|summary| hidden.contains(summary));
        self.reach(7, withheld);
        self.reach(8, self.tasks.values().any(|task| hidden.contains(&task.title)));
    }
}

fn check_finality(old: &Task, task: &Task) {
    // Whether a run is outdated depends on other tasks, and a submitted run can still be returned.
    let lasting = |run: &Run| Run { outdated: false, returned: false, feedback: None, ..run.clone() };
    for (old_run, run) in old.runs.iter().zip(&task.runs).filter(|(old_run, _)| old_run.state != RunState::Active) {
        assert_eq!(lasting(old_run), lasting(run));
        assert!(run.returned || !old_run.returned);
    }
    assert!(task.runs.len() >= old.runs.len() && task.items.len() >= old.items.len());
    if old.state.is_final() {
        let decided = |task: &Task| {
            let runs: Vec<_> = task.runs.iter().map(|run| (run.id, run.returned)).collect();
            let items: Vec<_> = task.items.iter().map(|item| (&item.disposition, &item.history)).collect();
            json!([
                task.state,
                task.version,
                task.owner,
                task.total_run_limit,
                task.depends_on,
                task.needs_review,
                task.waiver,
                runs,
                items
            ])
        };
        assert_eq!(decided(old), decided(task), "{} changed after it finished", task.id);
    }
    assert!(task.state != TaskState::Closed || task.items.iter().all(|item| item.status == ItemStatus::Settled));
}
