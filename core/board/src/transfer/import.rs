//! Bringing a backlog in: all of it in one transaction, or none.

use std::collections::{BTreeSet, HashMap};

use countersign_protocol::rules::{Actor, ImportPlan, Mark, TaskRecord, bare_number};
use countersign_protocol::{Backlog, BoardKey, ImportProgress, ImportReport, Problem, Role, TaskId, TaskState, limits};
use countersign_store::{Db, values};

use super::{Transfer, turn};
use crate::live::locked;
use crate::storage::{Lane, as_seen_by, load_tasks};
use crate::{Board, Caller, Stop, read};

const BATCH: usize = 512;

impl Board {
    /// Call it before reading a file into memory.
    pub async fn turn_to_import(&self) -> Result<Transfer, Problem> {
        turn(&self.transfers.imports, "import").await
    }

    /// It takes a maintainer, as it can bring in closed work that no review has seen.
    pub async fn check_importer(&self, caller: &Caller, key: BoardKey) -> Result<(), Problem> {
        self.reading(caller, key).await?.0.require(Role::Maintainer)
    }

    /// How far this server has got with writing an import.
    pub fn import_progress(&self, caller: &Caller, key: BoardKey) -> Result<ImportProgress, Problem> {
        caller.on(key)?;
        Ok(locked(&self.transfers.progress).get(&key).copied().unwrap_or_default())
    }

    pub async fn import(
        &self,
        caller: &Caller,
        key: BoardKey,
        backlog: Backlog,
        preview: bool,
        turn: Transfer,
    ) -> Result<ImportReport, Problem> {
        self.check_importer(caller, key).await?;
        let sources = backlog.sources();
        if preview {
            return read(async {
                let (actor, board, mut db) = self.reading(caller, key).await?;
                let known = known(&mut db, &actor, &backlog, &sources).await?;
                Ok(ImportReport {
                    preview,
                    ..ImportPlan::new(&backlog, &sources, &known, board.record.last_number).report
                })
            })
            .await;
        }
        let input = (caller.on(key)?, backlog, sources, Progress(self.transfers.clone(), key), turn);
        self.write(Lane::Board(key), None, input, move |group, (actor, backlog, sources, shown, _)| {
            Box::pin(async move {
                let mut change = group.change(key).await?;
                let (known, last_number) =
                    (known(change.db().await?, actor, backlog, sources).await?, change.step.last_number);
                let plan = ImportPlan::new(backlog, sources, &known, last_number);
                for awaited in Vec::from_iter(plan.awaited.range(..=last_number).copied()).chunks(limits::BATCH) {
                    let mut tasks = change.load_all(awaited.to_vec()).await?;
                    tasks.iter_mut().for_each(|task| task.has_dependants = true);
                    change.save_as_they_are(tasks).await?;
                }
                let mut progress = ImportProgress { written: 0, tasks: plan.report.tasks };
                for batch in plan.order.chunks(BATCH) {
                    let tasks = batch
                        .iter()
                        .map(|index| plan.record(*index, &sources[*index], actor, &mut change.step))
                        .collect();
                    change.save_as_they_are(tasks).await?;
                    progress.written += batch.len() as u32;
                    locked(&shown.0.progress).insert(key, progress);
                }
                Ok(plan.report)
            })
        })
        .await
    }
}

/// Shown for as long as its import lasts, whether or not the caller stays.
struct Progress(std::sync::Arc<super::Transfers>, BoardKey);

impl Drop for Progress {
    fn drop(&mut self) {
        locked(&self.0.progress).remove(&self.1);
    }
}

/// By source, the tasks that the file holds or names, and that are on the board already.
async fn known(
    db: &mut Db,
    actor: &Actor,
    backlog: &Backlog,
    sources: &[String],
) -> Result<HashMap<String, (u32, TaskState, String)>, Stop> {
    let mut known = HashMap::new();
    let numbers = sources.iter().filter_map(|source| bare_number(source));
    let named = Vec::from_iter(
        sources.iter().map(String::as_str).chain(numbers).chain(backlog.targets()).collect::<BTreeSet<_>>(),
    );
    let sql = "SELECT record, mark FROM marks {probing tasks ON tasks.board = $1 AND number = task} WHERE marks.board = $1 AND mark {among $2}";
    for batch in named.chunks(limits::BATCH) {
        let marks: HashMap<String, &str> =
            batch.iter().map(|source| (Mark::Source(source).to_string(), *source)).collect();
        for row in db.rows(sql, values![actor.board.as_str(), Vec::from_iter(marks.keys().cloned())]).await? {
            let task: TaskRecord = row.json(0)?;
            known.insert(marks[row.text(1)?].to_owned(), (task.id.number, task.state, task.title));
        }
    }
    // The board's own export names its tasks by their ids.
    for batch in backlog.tasks.chunks(limits::BATCH) {
        let own: HashMap<u32, _> = batch
            .iter()
            .filter_map(|task| {
                Some((task.id.parse::<TaskId>().ok().filter(|id| id.board == actor.board)?.number, task))
            })
            .collect();
        let mut tasks = load_tasks(db, actor.board, own.keys().copied().collect::<Vec<_>>()).await?;
        as_seen_by(db, actor, &mut tasks).await?;
        for task in tasks.into_iter().filter(|task| task.title == own[&task.id.number].title) {
            known.insert(own[&task.id.number].id.clone(), (task.id.number, task.state, task.title));
        }
    }
    Ok(known)
}
