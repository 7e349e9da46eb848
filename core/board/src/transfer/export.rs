//! A board's record as one reader may see it, as of one moment.

use std::collections::BTreeSet;

use countersign_protocol::rules::Mark;
use countersign_protocol::{BoardInfo, BoardKey, Event, OfRevision, Problem, Task, TaskId, Verification, limits};
use countersign_store::{Error, values};
use serde::{Deserialize, Serialize};

use super::turn;
use crate::live::read_log;
use crate::storage::{BoardRow, add_parts, load_tasks, task_view};
use crate::{Board, Caller, read};

/// Few, as each comes with all its texts.
const TASKS_AT_ONCE: usize = 200;

/// One line of the whole record.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Entry {
    Board(BoardInfo),
    /// With every comment and checkpoint.
    Task(Box<Task>),
    Artifact {
        sha256: String,
        text: String,
    },
    Event(Event),
}

impl Board {
    /// Gives `each` the board, then its tasks, and if it is to be `whole`, their artifacts and the log.
    pub async fn export(
        &self,
        caller: &Caller,
        key: BoardKey,
        whole: bool,
        mut each: impl FnMut(Entry) -> std::io::Result<()>,
    ) -> Result<(), Problem> {
        read(async {
            let (reader, ..) = self.reading(caller, key).await?;
            let (_turn, mut db) = (turn(&self.transfers.exports, "export").await?, self.store.snapshot().await?);
            let (board, mut written) = (BoardRow::read(&mut db, key).await?, BTreeSet::new());
            let mut give = |entry| each(entry).map_err(Error::File);
            give(Entry::Board(board.record.info(reader.role)))?;
            for first in (1..=board.record.last_number).step_by(TASKS_AT_ONCE) {
                let last = first + TASKS_AT_ONCE as u32 - 1;
                let mut records = load_tasks(&mut db, key, first..=last).await?;
                let sql = "SELECT body, shelf, run, number, task FROM parts WHERE board = $1 AND task BETWEEN $2 AND $3 AND ($4 = 1 OR (shelf = 0 AND run = 0))";
                add_parts(&mut records, db.rows(sql, values![key.as_str(), first, last, i64::from(whole)]).await?)?;
                for record in records {
                    let task = task_view(&mut db, &reader, board.clock, record).await?;
                    let unwritten: Vec<String> = task.artifacts().map(|it| it.sha256.clone()).filter(|it| whole && written.insert(it.clone())).collect();
                    give(Entry::Task(Box::new(task)))?;
                    for sha256 in unwritten {
                        let text = db.one("SELECT text FROM artifacts WHERE sha256 = $1", values![sha256.as_str()]).await?.text(0)?.into();
                        give(Entry::Artifact { sha256, text })?;
                    }
                }
            }
            for after in (0..board.record.seq).step_by(limits::PAGE).filter(|_| whole) {
                read_log(&mut db, key, after, limits::PAGE).await?.into_iter().try_for_each(|event| give(Entry::Event(event)))?;
            }
            Ok(())
        })
        .await
    }

    /// A task, and then its subjects or its reviews.
    pub async fn dossier(&self, caller: &Caller, id: TaskId) -> Result<Vec<Task>, Problem> {
        let mut tasks = vec![self.task(caller, id).await?];
        for linked in [tasks[0].subjects.clone(), tasks[0].reviews.clone()].concat() {
            tasks.push(self.task(caller, linked).await?);
        }
        Ok(tasks)
    }

    /// The dossier of every task to which a revision was submitted, and the merge gate's answer.
    pub async fn revision_dossier(
        &self,
        caller: &Caller,
        key: BoardKey,
        revision: &str,
    ) -> Result<(Verification, Vec<Task>), Problem> {
        let verification = self.verify(caller, key, &OfRevision { revision: revision.into() }).await?;
        read(async {
            let (sql, mut tasks) = ("SELECT task FROM marks WHERE board = $1 AND mark = $2 ORDER BY task", Vec::new());
            for row in
                self.store.reader().rows(sql, values![key.as_str(), Mark::Revision(revision).to_string()]).await?
            {
                tasks.extend(self.dossier(caller, key.task(row.int(0)? as u32)).await?);
            }
            Ok((verification, tasks))
        })
        .await
    }
}
