//! A slot kept for someone who has no account yet.

use super::{Actor, Member, Step, TaskRecord};
use crate::{Code, EventKind, Problem, Role};

impl TaskRecord {
    pub(super) fn require_room_for_guest(&self, actor: &Actor) -> Result<(), Problem> {
        actor.require(Role::Maintainer)?;
        self.require_unfinished()?;
        self.refuse_if_advisory()?;
        if self.is_review()
            && self.free_slots() > self.slots_kept_for().count() as u32
            && self.assignees.len() < self.total_run_limit as usize
        {
            return Ok(());
        }
        Err(Code::NoCapacity.because(format!("{} has no free slot of a review to keep. Edit it to add one.", self.id)))
    }

    /// `guest` has a slash in it, so that it is nobody's name.
    pub fn keep_slot_for_guest(&mut self, actor: &Actor, guest: &str, step: &mut Step) -> Result<(), Problem> {
        self.require_room_for_guest(actor)?;
        self.assignees.push(Member { name: guest.into(), harness: guest.into() });
        self.note_assignees(&actor.name, step);
        Ok(())
    }

    /// Gives the slot to the person who came, or frees it. Nothing happens if it is no longer kept.
    pub fn replace_guest(&mut self, guest: &str, person: Option<Member>, by: &str, step: &mut Step) {
        if let Some(index) = self.assignees.iter().position(|it| it.name == guest).filter(|_| !self.state.is_final()) {
            self.assignees.splice(index..=index, person);
            self.note_assignees(by, step);
        }
    }

    fn note_assignees(&mut self, by: &str, step: &mut Step) {
        self.version += 1;
        let event = step.log(EventKind::TaskEdited, Some(by));
        (event.task, event.detail) = (Some(self.id), Some("assignees".into()));
    }
}
