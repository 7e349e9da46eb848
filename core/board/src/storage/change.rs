//! One command's unit of work: it loads records, hands them to the rules, and saves what comes back.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::rules::{Actor, Link, Outward, Scope, Step, TaskRecord};
use countersign_protocol::{BoardKey, Column, Task, TaskId, TaskState};
use countersign_store::Db;

use super::{BoardRow, Group, load_task, load_tasks, task_view};
use crate::Stop;

pub struct Change<'group> {
    pub(super) group: &'group mut Group,
    pub(super) key: BoardKey,
    pub step: Step,
    /// Each loaded task as it is stored. Saving writes only what differs.
    pub(super) stored: BTreeMap<u32, Footprint>,
    /// What to call a task that has no id yet, should the command be refused.
    pub names: BTreeMap<u32, String>,
}

/// What other rows and other tasks hold of one task.
pub(super) struct Footprint {
    pub state: TaskState,
    pub column: Column,
    pub marks: BTreeSet<String>,
    pub links: BTreeSet<(Link, u32)>,
    pub outward: Outward,
    pub heading: (String, Vec<String>),
}

impl<'group> Change<'group> {
    pub(super) fn new(group: &'group mut Group, key: BoardKey) -> Self {
        let board = &group.boards[&key];
        let step = Step::new(board.clock, board.record.review_policy, board.record.last_number);
        Self { group, key, step, stored: BTreeMap::new(), names: BTreeMap::new() }
    }

    pub fn db(&mut self) -> &mut Db {
        &mut self.group.db
    }

    /// The board's row, to change. Call it only once the command can't be refused.
    pub fn board(&mut self) -> &mut BoardRow {
        self.group.changed_boards.insert(self.key);
        self.group.boards.get_mut(&self.key).expect("a change has its board locked")
    }

    /// For an answer that a repeat of the request should not get: "nothing yet", during a wait.
    pub fn leave_no_replay(&mut self) {
        self.group.answer_is_provisional = true;
    }

    pub async fn load(&mut self, id: TaskId, scope: Scope) -> Result<TaskRecord, Stop> {
        self.show_parts_of(id).await?;
        let record = load_task(self.db(), id, scope).await?;
        self.watch(&record);
        Ok(record)
    }

    /// Without their parts.
    pub async fn load_all(&mut self, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<TaskRecord>, Stop> {
        let records = load_tasks(&mut self.group.db, self.key, numbers).await?;
        records.iter().for_each(|record| self.watch(record));
        Ok(records)
    }

    /// Notes how a record is stored, before a rule changes it.
    pub fn watch(&mut self, record: &TaskRecord) {
        let footprint = Footprint {
            state: record.state,
            column: record.column(),
            marks: record.marks(),
            links: record.links().collect(),
            outward: record.outward(),
            heading: (record.title.clone(), record.labels.clone()),
        };
        self.stored.insert(record.id.number, footprint);
    }

    /// Brings linked tasks into step and writes everything. It refuses, before writing, a link that
    /// can't be. Gives back the records in the order given, up to date.
    pub async fn save(&mut self, records: Vec<TaskRecord>) -> Result<Vec<TaskRecord>, Stop> {
        let order: Vec<u32> = records.iter().map(|record| record.id.number).collect();
        let mut tasks = self.spread(records).await?;
        self.write(&mut tasks).await?;
        Ok(order.iter().filter_map(|number| tasks.remove(number)).collect())
    }

    /// Saves one record with any others that its command changed, and gives the first back.
    pub async fn save_one(
        &mut self,
        record: TaskRecord,
        others: impl IntoIterator<Item = TaskRecord>,
    ) -> Result<TaskRecord, Stop> {
        Ok(self.save([record].into_iter().chain(others).collect()).await?.swap_remove(0))
    }

    pub async fn view(&mut self, reader: &Actor, record: TaskRecord) -> Result<Task, Stop> {
        if let Some(earlier) = record.earlier_round {
            self.show_parts_of(earlier).await?;
        }
        task_view(&mut self.group.db, reader, self.step.clock, record).await
    }

    async fn show_parts_of(&mut self, id: TaskId) -> Result<(), Stop> {
        if self.group.tasks_with_pending_parts.contains(&id) {
            self.group.append_parts().await?;
        }
        Ok(())
    }
}
