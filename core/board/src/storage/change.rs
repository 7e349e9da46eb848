//! One command's unit of work: it loads records, hands them to the rules, and saves what comes back.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::rules::{Actor, Link, Outward, Scope, Step, TaskRecord};
use countersign_protocol::{BoardKey, Column, Task, TaskId, TaskState};
use countersign_store::Db;

use super::{BoardRow, Group, Source, load_task, load_tasks, scan, task_view};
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

    /// With everything that the group has decided so far.
    pub async fn db(&mut self) -> Result<&mut Db, Stop> {
        self.group.pending.write(&mut self.group.db).await?;
        Ok(&mut self.group.db)
    }

    /// For reading accounts, or only these tasks.
    pub async fn db_for(&mut self, tasks: impl IntoIterator<Item = TaskId>) -> Result<&mut Db, Stop> {
        if tasks.into_iter().any(|id| self.group.pending.changed.contains(&id)) {
            self.db().await
        } else {
            Ok(&mut self.group.db)
        }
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
        let record = match self.group.ahead.take(id, &scope) {
            Some(record) => record,
            None => load_task(self.db_for([id]).await?, id, scope).await?,
        };
        self.watch(&record);
        Ok(record)
    }

    /// Without their parts.
    pub async fn load_all(&mut self, numbers: impl IntoIterator<Item = u32>) -> Result<Vec<TaskRecord>, Stop> {
        let (key, numbers) = (self.key, Vec::from_iter(numbers));
        let ids: Vec<TaskId> = numbers.iter().map(|number| key.task(*number)).collect();
        let records = load_tasks(self.db_for(ids).await?, key, numbers).await?;
        records.iter().for_each(|record| self.watch(record));
        Ok(records)
    }

    /// The best claimable task that `fits`, without its parts.
    pub async fn load_best(
        &mut self,
        reader: &Actor,
        fits: impl Fn(&TaskRecord) -> bool,
    ) -> Result<Option<TaskRecord>, Stop> {
        let mut best = self.group.ahead.best(self.key, &fits);
        if best.is_none() {
            best = scan(self.db().await?, reader, Source::Claimable, None, 1, |task| fits(&task).then_some(task))
                .await?
                .pop()
                .map(|(_, task)| task);
        }
        Ok(best.inspect(|task| self.watch(task)))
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
        self.write(&mut tasks);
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

    /// For tasks that are in step with their neighbours already. They are written at once, so that many take little memory.
    pub async fn save_as_they_are(&mut self, records: Vec<TaskRecord>) -> Result<(), Stop> {
        self.write(&mut records.into_iter().map(|task| (task.id.number, task)).collect());
        self.stored.clear();
        self.db().await.map(drop)
    }

    pub async fn view(&mut self, reader: &Actor, record: TaskRecord) -> Result<Task, Stop> {
        let (clock, linked) = (self.step.clock, Vec::from_iter(record.earlier_round.into_iter().chain(record.veil())));
        task_view(self.db_for(linked).await?, reader, clock, record).await
    }
}
