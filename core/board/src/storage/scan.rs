//! Walking an index in order, by key, until enough tasks pass a rule.

use countersign_protocol::rules::{Actor, Mark, TaskRecord};
use countersign_protocol::{Column, Word};
use countersign_store::{Db, Error, Value, values};

use super::as_seen_by;
use super::search::first_row_id;

const MOST_AT_ONCE: usize = 1024;

pub enum Source<'a> {
    All,
    Column(Column),
    Claimable,
    ClaimableReviews,
    OwnerToMove(&'a str),
    Marked(Mark<'a>),
    Words { board_ordinal: i64, prefixes: Vec<String> },
}

impl Source<'_> {
    /// Each query takes the board, a position and a limit, and gives records with their positions.
    fn query(&self) -> (&'static str, Vec<Value>) {
        match self {
            Self::All => {
                ("SELECT record, number FROM tasks WHERE board = $1 AND number > $2 ORDER BY number LIMIT $3", vec![])
            }
            Self::Column(column) => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND place = $4 AND rank > $2 ORDER BY rank LIMIT $3",
                values![column.as_str()],
            ),
            Self::Claimable => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND claimable > 0 AND rank > $2 ORDER BY rank LIMIT $3",
                vec![],
            ),
            Self::ClaimableReviews => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND claimable = 2 AND rank > $2 ORDER BY rank LIMIT $3",
                vec![],
            ),
            Self::OwnerToMove(owner) => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND owner_to_move = $4 AND rank > $2 ORDER BY rank LIMIT $3",
                values![*owner],
            ),
            Self::Marked(mark) => (
                "SELECT record, number FROM tasks WHERE board = $1 AND number IN (
                     SELECT task FROM marks WHERE board = $1 AND mark = $4 AND task > $2 ORDER BY task LIMIT $3
                 ) ORDER BY number",
                values![mark.to_string()],
            ),
            Self::Words { board_ordinal, prefixes } => (
                "SELECT record, number FROM tasks WHERE board = $1 AND number IN (
                     SELECT rowid - $5 FROM task_words
                     WHERE {matching $4} AND rowid > $5 + $2 AND rowid < $6 ORDER BY rowid LIMIT $3
                 ) ORDER BY number",
                values![
                    Value::Prefixes(prefixes.clone()),
                    first_row_id(*board_ordinal),
                    first_row_id(board_ordinal + 1)
                ],
            ),
        }
    }
}

/// The first `wanted` things that `pick` makes of the tasks after a position, each with its own.
/// `pick` sees tasks as the reader may.
pub async fn scan<T>(
    db: &mut Db,
    reader: &Actor,
    source: Source<'_>,
    after: Option<i64>,
    wanted: usize,
    pick: impl Fn(TaskRecord) -> Option<T>,
) -> Result<Vec<(i64, T)>, Error> {
    let (sql, key) = source.query();
    let is_search = matches!(source, Source::Words { .. });
    let mut position = match after {
        after if is_search => after.unwrap_or(0).clamp(0, u32::MAX.into()),
        after => after.unwrap_or(i64::MIN),
    };
    let (mut found, mut batch) = (Vec::new(), wanted.min(MOST_AT_ONCE));
    while found.len() < wanted {
        let rows = db.rows(sql, [values![reader.board.as_str(), position, batch as i64], key.clone()].concat()).await?;
        let mut records = rows.iter().map(|row| row.json(0)).collect::<Result<Vec<TaskRecord>, _>>()?;
        let hidden = as_seen_by(db, reader, &mut records).await?;
        for (row, record) in rows.iter().zip(records) {
            position = row.int(1)?;
            // That a hidden task matches a search would give its words away.
            if found.len() < wanted && !(is_search && hidden.contains(&record.id)) {
                found.extend(pick(record).map(|thing| (position, thing)));
            }
        }
        if rows.len() < batch {
            break;
        }
        batch = (batch * 8).min(MOST_AT_ONCE);
    }
    Ok(found)
}
