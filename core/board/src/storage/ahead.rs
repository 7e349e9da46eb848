//! Reading once for all of a group's commands. Whatever is not found here is read in the ordinary way.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use countersign_protocol::rules::{Scope, TaskRecord};
use countersign_protocol::{BoardKey, TaskId};
use countersign_store::{Db, Error, values};

use super::load::{add_parts, load_tasks};

/// What a command will load first.
#[derive(Clone, Copy)]
pub enum Need {
    /// A task, with its runs' parts.
    Runs(TaskId),
    /// With its brief and comments too.
    Whole(TaskId),
    NextToClaim(BoardKey),
}

impl Need {
    pub fn board(self) -> BoardKey {
        match self {
            Self::Runs(id) | Self::Whole(id) => id.board,
            Self::NextToClaim(key) => key,
        }
    }
}

/// Each record is as it is stored: it leaves when it is taken or changed.
#[derive(Default)]
pub(super) struct Ahead {
    needs: Vec<Need>,
    /// With whether it is whole.
    tasks: BTreeMap<TaskId, (TaskRecord, bool)>,
    /// The best of a board's claimable tasks, in order and with none left out between them.
    claimable: BTreeMap<BoardKey, VecDeque<TaskRecord>>,
}

impl Ahead {
    pub fn expect(&mut self, need: Need) {
        self.needs.push(need);
    }

    /// Call it once the board is locked, and before anything on it is changed.
    pub async fn read(&mut self, db: &mut Db, key: BoardKey) -> Result<(), Error> {
        let (mut numbers, mut whole, mut claims) = (BTreeSet::new(), BTreeSet::new(), 0_i64);
        for need in &self.needs {
            match *need {
                Need::Runs(id) | Need::Whole(id) if id.board == key => {
                    numbers.insert(id.number);
                    whole.extend(matches!(need, Need::Whole(_)).then_some(id.number));
                }
                Need::NextToClaim(board) if board == key => claims += 1,
                _ => {}
            }
        }
        if numbers.len() > 2 {
            let mut records = load_tasks(db, key, numbers).await?;
            records.retain(TaskRecord::has_few_parts);
            let with_parts = records.iter().filter(|it| it.has_run_parts() || whole.contains(&it.id.number));
            let lists = [
                with_parts.map(|it| it.id.number.into()).collect::<Vec<i64>>(),
                whole.iter().copied().map(Into::into).collect(),
            ];
            if let [numbers, whole] = lists
                && !numbers.is_empty()
            {
                let sql = "SELECT body, shelf, run, number, task FROM parts WHERE board = $1 AND task {among $2} AND (run > 0 OR task {among $3})";
                add_parts(&mut records, db.rows(sql, values![key.as_str(), numbers, whole]).await?)?;
            }
            self.tasks.extend(
                records
                    .into_iter()
                    .map(|it| (it.id, whole.contains(&it.id.number), it))
                    .map(|(id, whole, it)| (id, (it, whole))),
            );
        }
        if claims > 1 {
            let sql = "SELECT record FROM tasks WHERE board = $1 AND audience IS NOT NULL ORDER BY rank LIMIT $2";
            self.claimable.insert(key, db.records(sql, values![key.as_str(), claims]).await?.into());
        }
        Ok(())
    }

    pub fn take(&mut self, id: TaskId, scope: &Scope) -> Option<TaskRecord> {
        self.tasks.remove(&id).filter(|(_, whole)| *whole || scope.is_within_runs()).map(|(record, _)| record)
    }

    /// It stays listed until it is changed.
    pub fn best(&self, key: BoardKey, fits: impl Fn(&TaskRecord) -> bool) -> Option<TaskRecord> {
        self.claimable.get(&key)?.iter().find(|task| fits(task)).cloned()
    }

    pub fn note_changed(&mut self, task: &TaskRecord) {
        self.tasks.remove(&task.id);
        if let Some(claimable) = self.claimable.get_mut(&task.id.board) {
            // If it can be claimed now, whatever is listed behind it may no longer be the best.
            let limit = if task.open_slots() > 0 { task.rank() } else { i64::MAX };
            claimable.retain(|listed| listed.id != task.id && listed.rank() < limit);
        }
    }
}
