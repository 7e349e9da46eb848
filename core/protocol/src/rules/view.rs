//! From a record to what one reader may see of it.

use super::item_status::ItemStanding;
use super::record::RunRecord;
use super::{Actor, Clock, Part, PartKey, Shelf, TaskRecord};
use crate::{
    Approver, Card, EarlierRound, Item, ItemId, ItemStatus, Problem, Run, RunId, Slot, Standing, Task, TaskState,
    Timestamp, Word,
};

impl TaskRecord {
    /// Needs the parts of [`Scope::WHOLE_TASK`](super::Scope), on the earlier round too.
    pub fn view(&self, reader: &Actor, clock: Clock, earlier_round: Option<&Self>) -> Task {
        let mut runs: Vec<&RunRecord> = self.runs.iter().chain(self.parts.past_runs()).collect();
        runs.sort_by_key(|run| run.number);
        Task {
            id: self.id,
            board: self.id.board,
            version: self.version,
            kind: self.kind,
            state: self.state,
            draft: self.state == TaskState::Draft,
            column: self.column(),
            blocked: self.blocked(),
            no_agent: None,
            title: self.title.clone(),
            body: self.parts.body().into(),
            labels: self.labels.clone(),
            priority: self.priority,
            owner: self.owner.clone(),
            depends_on: self.dependencies.keys().map(|number| self.linked(number)).collect(),
            total_run_limit: self.total_run_limit,
            concurrent_run_limit: self.concurrent_run_limit,
            attempt_limit: self.attempt_limit,
            lease_seconds: self.lease_seconds,
            capabilities: self.capabilities.clone(),
            checks: self.checks.clone(),
            assignees: self.assignees.iter().map(|assignee| assignee.name.clone()).collect(),
            subjects: self.subjects.keys().map(|number| self.linked(number)).collect(),
            blocks_close: self.blocks_close,
            independence: self.independence.clone(),
            needs_review: self.needs_review.clone(),
            reviews: self.reviews.keys().map(|number| self.linked(number)).collect(),
            waiver: self.waiver.clone(),
            follow_up_of: self.follow_up_of,
            imported: self.parts.imported().cloned().map(Box::new),
            blind: self.is_blind(),
            outdated: self.is_outdated(),
            round: self.earlier_rounds + 1,
            earlier_round: earlier_round.map(|earlier| earlier.as_earlier_round(reader)),
            next_round: self.next_round,
            advisory: self.advisory().cloned().map(Box::new),
            runs: runs.into_iter().map(|run| self.shown_run(run, reader, clock)).collect(),
            items: self.shown_items(reader, |_| true),
            comments: self.parts.shelved_notes(Shelf::Comments, 0),
            unmet: self.unmet(self.is_open_to(reader), &[]),
            created_at: self.created_at,
            finished_at: self.finished_at,
            you: self.standing(reader),
        }
    }

    fn standing(&self, reader: &Actor) -> Standing {
        let decide = self.manage(reader).is_ok() && self.is_open_to(reader);
        Standing {
            manage: self.is_managed_by(reader),
            decide,
            finish: self.is_simple_for(reader),
            invite: self.require_room_for_guest(reader).is_ok(),
            direct: self.require_director(reader).is_ok(),
            retry: self.manage(reader).is_ok()
                && self.advisory.is_none()
                && self.stall().is_some()
                && self.cancelled_prerequisites().is_empty(),
            approve_as: Approver::ALL
                .iter()
                .copied()
                .filter(|approver| decide && reader.in_person && reader.is(*approver))
                .collect(),
            run: self.active_runs().find(|run| run.actor == reader.name).map(|run| self.id.run(run.number)),
            cannot_claim: self.admits(reader, None).err().map(|refusal| refusal.detail),
            confirm: self.unconfirmed(reader),
        }
    }

    pub fn card(&self, reader: &Actor, clock: Clock) -> Card {
        let slot = |run: &RunRecord| Slot {
            run: self.id.run(run.number),
            actor: run.actor.clone(),
            harness: run.harness.clone(),
            state: run.state,
            lease_seconds: run.lease_seconds,
            lease_expires_at: run.lease_expiry(clock),
            last_checkpoint: run.last_checkpoint.clone(),
        };
        Card {
            id: self.id,
            title: self.title.clone(),
            kind: self.kind,
            state: self.state,
            column: self.column(),
            blocked: self.blocked(),
            no_agent: None,
            priority: self.priority,
            labels: self.labels.clone(),
            owner: self.owner.clone(),
            total_run_limit: self.total_run_limit,
            slots: self.slots().map(slot).collect(),
            blind: self.is_blind(),
            outdated: self.is_outdated(),
            advisory: self.advisory.is_some(),
            waived: self.waiver.is_some(),
            imported: self.source.is_some(),
            unmet: self.unmet(self.is_open_to(reader), &[]),
            finished_at: self.finished_at,
        }
    }

    pub fn run_view(&self, id: RunId, reader: &Actor, clock: Clock) -> Result<Run, Problem> {
        Ok(self.shown_run(self.run(id)?, reader, clock))
    }

    /// An item that is blind to the reader is, to them, not there.
    pub fn item_view(&self, id: ItemId, reader: &Actor) -> Result<Item, Problem> {
        self.shown_items(reader, |each| each == id).pop().ok_or_else(|| Problem::not_found(format_args!("item {id}")))
    }

    fn as_earlier_round(&self, reader: &Actor) -> EarlierRound {
        // If its reviewers saw different work, the oldest shows the most of what changed.
        let reviewed = self.slots().next().or(self.runs.first()).map(|run| self.reviewed_by(run));
        EarlierRound {
            review: self.id,
            items: self.shown_items(reader, |_| true),
            reviewed: reviewed.unwrap_or_default(),
        }
    }

    fn reviewed_by(&self, run: &RunRecord) -> Vec<RunId> {
        run.saw
            .iter()
            .flat_map(|(subject, work)| work.runs.iter().map(|number| self.linked(subject).run(*number)))
            .collect()
    }

    fn shown_run(&self, run: &RunRecord, reader: &Actor, clock: Clock) -> Run {
        let mut shown = Run {
            id: self.id.run(run.number),
            task: self.id,
            actor: run.actor.clone(),
            harness: run.harness.clone(),
            state: run.state,
            returned: run.returned,
            confirmed: run.confirmed.clone(),
            claimed_at: run.claimed_at,
            finished_at: run.finished_at,
            lease_expires_at: run.lease_expiry(clock),
            blind: self.is_review() && !run.sighted,
            outdated: self.has_changed_since(run),
            reviewed: self.reviewed_by(run),
            sealed: !self.shows(run, reader),
            checkpoints: vec![],
            summary: None,
            revision: None,
            artifacts: vec![],
            verdict: None,
            feedback: None,
        };
        if shown.sealed {
            return shown;
        }
        shown.checkpoints = self.parts.shelved_notes(Shelf::Checkpoints, run.number);
        shown.revision = run.revision.clone();
        shown.feedback = self.parts.notes(PartKey::feedback(run.number)..=PartKey::feedback(run.number)).next();
        if let Some(Part::Submission { summary, artifacts, verdict }) = self.parts.get(PartKey::submission(run.number))
        {
            (shown.summary, shown.artifacts, shown.verdict) = (Some(summary.clone()), artifacts.clone(), *verdict);
        }
        shown
    }

    fn shown_items(&self, reader: &Actor, wanted: impl Fn(ItemId) -> bool) -> Vec<Item> {
        let open = self.is_open_to(reader);
        let show = |(id, standing): (ItemId, ItemStanding)| {
            let run = self.run(id.run).ok().filter(|run| self.shows(run, reader))?;
            let Part::Item(filed) = self.parts.get(PartKey::item(id, 0))?.clone() else { return None };
            let record = &self.items[&id];
            let standing = if open { standing } else { ItemStanding::bare(ItemStatus::Sealed, filed.protocol_areas) };
            Some(Item {
                id,
                run: id.run,
                reviewer: run.actor.clone(),
                kind: record.kind,
                title: filed.title,
                evidence: filed.evidence,
                affected: filed.affected,
                impact: filed.impact,
                correction: filed.correction,
                acceptance_check: filed.acceptance_check,
                severity: filed.severity,
                location: filed.location,
                quote_found: record.quote_found,
                condition: record.condition,
                fingerprint: standing.fingerprint(record.decision.as_ref().filter(|_| open)),
                protocol_areas: standing.areas,
                status: standing.status,
                approver: standing.approver,
                pending: standing.pending,
                duplicates: standing.duplicates,
                disposition: self.disposition(id).filter(|_| open).cloned(),
                history: self.parts.history(id).filter(|_| open).cloned().collect(),
            })
        };
        self.item_standings().into_iter().filter(|(id, _)| wanted(*id)).filter_map(show).collect()
    }
}

impl RunRecord {
    fn lease_expiry(&self, clock: Clock) -> Option<Timestamp> {
        self.is_active().then(|| clock.wall_time(self.deadline))
    }
}
