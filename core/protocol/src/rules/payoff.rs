//! What one review adds to the count of whether reviews pay.

use std::collections::BTreeSet;

use super::TaskRecord;
use crate::{Action, Column, ItemKind, ItemStatus, Payoff, RunState, Tally, Timestamp};

impl TaskRecord {
    /// Call it whenever the task is saved.
    pub fn note_if_ready(&mut self, now: Timestamp) {
        if self.is_review() && matches!(self.column(), Column::Ready | Column::Running) {
            self.ready_at.get_or_insert(now);
        }
    }

    pub fn add_to(&self, payoff: &mut Payoff) {
        payoff.reviews += 1;
        if self.is_blind() {
            payoff.blind += 1;
            return;
        }
        let mut runs: Vec<_> = self.runs.iter().filter(|run| run.state == RunState::Submitted).collect();
        runs.sort_by_key(|run| run.finished_at);
        let (standings, has_several) = (self.item_standings(), runs.len() > 1);
        let waited = |until: Option<Timestamp>| Some(until?.0 - self.ready_at?.0);
        payoff.with_several_reviewers += u32::from(has_several);
        payoff.waits.extend(waited(runs.last().and_then(|run| run.finished_at)).filter(|_| self.is_fully_submitted()));

        let mut upheld_roots = BTreeSet::new();
        for run in &runs {
            let mut tally = Tally { runs: 1, waits: Vec::from_iter(waited(run.finished_at)), ..Tally::default() };
            for (id, item) in
                self.items.iter().filter(|(id, item)| id.run.number == run.number && item.kind == ItemKind::Finding)
            {
                let root = item.decision.as_ref().and_then(|decision| decision.duplicate_of).unwrap_or(*id);
                let action = self.items[&root]
                    .decision
                    .as_ref()
                    .map(|it| it.action)
                    .filter(|_| standings[&root].status == ItemStatus::Settled);
                tally.findings += 1;
                *match action {
                    None => &mut tally.open,
                    Some(Action::Fix) => &mut tally.fixed,
                    Some(Action::Track) => &mut tally.tracked,
                    Some(Action::Accept) => &mut tally.accepted,
                    Some(Action::Reject) => &mut tally.rejected,
                } += 1;
                let filers: BTreeSet<u32> =
                    standings[&root].duplicates.iter().chain([&root]).map(|id| id.run.number).collect();
                if has_several && action.is_some_and(|action| action != Action::Reject) && upheld_roots.insert(root) {
                    payoff.upheld += 1;
                    payoff.only_later_reviewer += u32::from(!filers.contains(&runs[0].number));
                    tally.alone += u32::from(filers.len() == 1);
                }
            }
            let harness = run.harness.split(':').next().unwrap_or_default();
            payoff.by_reviewer.entry(run.actor.clone()).or_default().add(&tally);
            payoff.by_harness.entry(harness.into()).or_default().add(&tally);
        }
    }
}

impl Tally {
    fn add(&mut self, more: &Self) {
        self.runs += more.runs;
        self.findings += more.findings;
        self.fixed += more.fixed;
        self.tracked += more.tracked;
        self.accepted += more.accepted;
        self.rejected += more.rejected;
        self.open += more.open;
        self.alone += more.alone;
        self.waits.extend(&more.waits);
        self.waits.sort_unstable();
    }
}
