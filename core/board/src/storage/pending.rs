//! Rows that a group's commands have decided on. They are written together, which saves several statements for each command.

use std::collections::BTreeSet;

use countersign_protocol::TaskId;
use countersign_store::{Db, Error, Value};

use super::search;

type Rows = Vec<Vec<Value>>;

const UPSERT_TASKS: &str = "
    INSERT INTO tasks (board, number, place, rank, audience, deadline, owner_to_move, record) VALUES ...
    ON CONFLICT (board, number) DO UPDATE SET place = excluded.place, rank = excluded.rank, audience = excluded.audience,
        deadline = excluded.deadline, owner_to_move = excluded.owner_to_move, record = excluded.record";
const UPSERT_PARTS: &str = "
    INSERT INTO parts (board, task, shelf, run, number, body) VALUES ...
    ON CONFLICT (board, task, shelf, run, number) DO UPDATE SET body = excluded.body";

#[derive(Default)]
pub(super) struct Pending {
    /// Nothing may read one of these before [`Self::write`]. So none is here twice.
    pub changed: BTreeSet<TaskId>,
    pub tasks: Rows,
    pub parts: Rows,
    pub new_links: Rows,
    pub old_links: Rows,
    pub new_marks: Rows,
    pub old_marks: Rows,
    pub artifacts: Rows,
    pub words: Rows,
    pub events: Rows,
}

impl Pending {
    /// A statement without rows is never sent.
    pub async fn write(&mut self, db: &mut Db) -> Result<(), Error> {
        let rows = std::mem::take(self);
        for (sql, rows) in [
            (UPSERT_TASKS, rows.tasks),
            (UPSERT_PARTS, rows.parts),
            ("INSERT INTO links (board, task, kind, target) VALUES ...", rows.new_links),
            ("INSERT INTO marks (board, mark, task) VALUES ...", rows.new_marks),
            ("INSERT INTO artifacts (sha256, text) VALUES ... ON CONFLICT DO NOTHING", rows.artifacts),
            ("INSERT INTO events (board, seq, body) VALUES ...", rows.events),
            (search::INDEX, rows.words),
        ] {
            db.execute_rows(sql, rows).await?;
        }
        // One by one: SQLite scans the whole table for a list of row values.
        for (sql, rows) in [
            ("DELETE FROM links WHERE board = $1 AND task = $2 AND kind = $3 AND target = $4", rows.old_links),
            ("DELETE FROM marks WHERE board = $1 AND mark = $2 AND task = $3", rows.old_marks),
        ] {
            for row in rows {
                db.execute(sql, row).await?;
            }
        }
        Ok(())
    }
}
