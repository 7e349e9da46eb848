//! Walking an index in order, by key, until enough tasks pass a rule.

use countersign_protocol::rules::{Actor, Mark, TaskRecord};
use countersign_protocol::{Column, Word};
use countersign_store::{Db, Error, Value, values};

use super::as_seen_by;
use super::search::{end_of_stretch, first_row_id, tagged};

const MOST_AT_ONCE: usize = 1024;
/// After passing over this many claimable tasks, it is quicker to go by audience.
const PATIENCE: usize = 8;

/// The best task of each audience, found by skipping along the index.
const ONE_OF_EACH_AUDIENCE: &str = "
    WITH RECURSIVE audiences (this) AS (
        SELECT (SELECT audience FROM tasks WHERE board = $1 AND audience >= 0 ORDER BY audience LIMIT 1)
        UNION ALL
        SELECT (SELECT audience FROM tasks WHERE board = $1 AND audience > this ORDER BY audience LIMIT 1) FROM audiences WHERE this IS NOT NULL
    )
    SELECT (SELECT record FROM tasks WHERE board = $1 AND audience = this ORDER BY rank LIMIT 1), this FROM audiences WHERE this IS NOT NULL";

pub enum Source<'a> {
    All,
    Column(Column),
    /// `pick` must take all of an audience, or none of it.
    Claimable,
    Audience(i64),
    OwnerToMove(&'a str),
    Marked(Mark<'a>),
    Words {
        board_ordinal: i64,
        last_number: u32,
        prefixes: Vec<String>,
    },
}

impl Source<'_> {
    /// Each query takes the board, a position and a limit, and gives records with their positions.
    fn query(&self, position: i64) -> (&'static str, Vec<Value>) {
        match self {
            Self::All => {
                ("SELECT record, number FROM tasks WHERE board = $1 AND number > $2 ORDER BY number LIMIT $3", vec![])
            }
            Self::Column(column) => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND place = $4 AND rank > $2 ORDER BY rank LIMIT $3",
                values![column.as_str()],
            ),
            Self::Claimable => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND audience IS NOT NULL AND rank > $2 ORDER BY rank LIMIT $3",
                vec![],
            ),
            Self::Audience(audience) => (
                "SELECT record, rank FROM tasks WHERE board = $1 AND audience = $4 AND rank > $2 ORDER BY rank LIMIT $3",
                values![*audience],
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
            // With a bare `rowid`, PostgreSQL would go through the rows in its order, and not by word.
            Self::Words { board_ordinal, prefixes, .. } => (
                "SELECT record, number FROM (
                     SELECT rowid - $5 AS found FROM task_words WHERE {matching $4} AND rowid - $5 > $2 ORDER BY found LIMIT $3
                 ) AS matches {probing tasks ON board = $1 AND number = found} ORDER BY number",
                values![Value::Prefixes(tagged(*board_ordinal, position + 1, prefixes)), first_row_id(*board_ordinal)],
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
    let patience = if matches!(source, Source::Claimable) { PATIENCE } else { usize::MAX };
    let (mut found, gave_up_at) = walk(db, reader, &source, after, wanted, patience, &pick).await?;
    let Some(position) = gave_up_at else { return Ok(found) };

    let (missing, mut audiences) = (wanted - found.len(), Vec::new());
    for row in db.rows(ONE_OF_EACH_AUDIENCE, values![reader.board.as_str()]).await? {
        let best: TaskRecord = row.json(0)?;
        let place = (best.rank(), row.int(1)?);
        audiences.extend(pick(best).map(|_| place));
    }
    audiences.sort_unstable();
    for (best, audience) in audiences {
        if found.len() == wanted && found.last().is_none_or(|(last, _)| *last < best) {
            break;
        }
        found
            .extend(walk(db, reader, &Source::Audience(audience), Some(position), missing, usize::MAX, &pick).await?.0);
        found.sort_by_key(|(position, _)| *position);
        found.truncate(wanted);
    }
    Ok(found)
}

/// Also gives the position at which it gave up, if it passed over more than `patience` tasks.
async fn walk<T>(
    db: &mut Db,
    reader: &Actor,
    source: &Source<'_>,
    after: Option<i64>,
    wanted: usize,
    patience: usize,
    pick: &impl Fn(TaskRecord) -> Option<T>,
) -> Result<(Vec<(i64, T)>, Option<i64>), Error> {
    let is_search = matches!(source, Source::Words { .. });
    let mut position = match after {
        after if is_search => after.unwrap_or(0).clamp(0, u32::MAX.into()),
        after => after.unwrap_or(i64::MIN),
    };
    let (mut found, mut batch, mut seen) = (Vec::new(), wanted.min(MOST_AT_ONCE), 0);
    while found.len() < wanted {
        if seen - found.len() > patience {
            return Ok((found, Some(position)));
        }
        let ((sql, key), start) = (source.query(position), position);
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
            // A search goes on in the next stretch.
            let Source::Words { last_number, .. } = source else { break };
            position = end_of_stretch(start + 1);
            if position >= (*last_number).into() {
                break;
            }
        }
        seen += rows.len();
        batch = ((wanted - found.len()).max(seen - found.len()) * 8).min(MOST_AT_ONCE);
    }
    Ok((found, None))
}
