use super::record::ItemRecord;
use super::{Actor, Part, PartKey, Step, TaskRecord};
use crate::text::given;
use crate::{ActorKind, EventKind, Faults, ItemKind, Problem, RunId, RunState, Submission};

impl TaskRecord {
    pub fn submit(
        &mut self,
        actor: &Actor,
        id: RunId,
        submission: &Submission,
        step: &mut Step,
    ) -> Result<(), Problem> {
        self.held_run(actor, id)?;
        self.fits_kind(submission)?;
        self.hand_in(actor, id, submission, step)
    }

    pub(super) fn hand_in(
        &mut self,
        actor: &Actor,
        id: RunId,
        submission: &Submission,
        step: &mut Step,
    ) -> Result<(), Problem> {
        let run = self.held_run(actor, id)?;
        run.state = RunState::Submitted;
        run.finished_at = Some(step.clock.now);
        run.revision = given(&submission.revision).map(|revision| revision.trim().into());

        let Submission { summary, verdict, .. } = submission;
        let artifacts = step.keep(&submission.artifacts);
        self.parts.put(
            PartKey::submission(id.number),
            Part::Submission { summary: summary.clone(), artifacts, verdict: *verdict },
        );
        for (number, filed) in (1..).zip(&submission.items) {
            let mut item = ItemRecord::new(filed.kind.unwrap_or(ItemKind::Finding));
            item.areas = filed.protocol_areas.clone();
            self.items.insert(id.item(number), item);
            self.parts.put(PartKey::item(id.item(number), 0), Part::Item(filed.clone()));
        }

        self.submission_count += 1;
        self.submitters.insert(actor.name.clone());
        if actor.kind == ActorKind::Agent {
            self.agent_submitters.insert(actor.name.clone());
        }
        self.returned_to.remove(&actor.name);
        if self.is_fully_submitted() {
            self.returned_to.clear();
            self.was_revealed = self.is_review();
        }
        self.log_run(step, EventKind::RunSubmitted, Some(actor), id, Some(summary));
        self.apply_policy(actor, step);
        Ok(())
    }

    fn fits_kind(&self, submission: &Submission) -> Result<(), Problem> {
        let mut faults = Faults::default();
        if self.is_review() {
            if submission.verdict.is_none() {
                faults.add("verdict", "is required: approve, approve_with_notes or request_changes");
            }
        } else {
            faults.require("summary", &submission.summary);
            for (field, present) in [("verdict", submission.verdict.is_some()), ("items", !submission.items.is_empty())]
            {
                if present {
                    faults.add(field, format!("belongs to a review, and {} is a work task", self.id));
                }
            }
        }
        faults.finish()
    }
}
