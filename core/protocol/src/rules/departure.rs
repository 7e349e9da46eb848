//! What becomes of a task when someone can no longer work on its board.

use super::{Actor, Ending, Step, TaskRecord};
use crate::EventKind;

impl TaskRecord {
    /// Nothing is left waiting for `leaver`: `heir` takes their tasks over, and their slots come free.
    pub fn do_without(&mut self, leaver: &str, heir: &Actor, step: &mut Step) {
        let held = self.active_runs().find(|run| run.actor == leaver).map(|run| self.id.run(run.number));
        if let Some(run) = held {
            self.end(None, run, Ending::Revoke, None, step);
        }
        let (owned, assigned) = (self.owner == leaver, self.assignees.iter().any(|assignee| assignee.name == leaver));
        if !owned && !assigned {
            return;
        }
        self.assignees.retain(|assignee| assignee.name != leaver);
        if owned {
            self.past_owners.insert(std::mem::replace(&mut self.owner, heir.name.clone()));
        }
        self.version += 1;
        self.log(step, EventKind::TaskHandedOn, None).detail = Some(if owned {
            format!("{leaver} can no longer work here, so {} owns it", heir.name)
        } else {
            format!("{leaver} can no longer work here, so their slot is free")
        });
    }
}
