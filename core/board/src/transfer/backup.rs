//! A whole installation as one file, the same from either database: gzipped JSON Lines, with a line for each row.
//!
//! The first line names the format. Each table's name stands on a line before its rows, and the last line counts them.

use std::collections::BTreeMap;
use std::io::{self, BufRead, BufReader, BufWriter, Read, Write};

use countersign_protocol::Problem;
use countersign_store::{Db, Error, FORMAT, Row, Store, Value, values};
use flate2::Compression;
use serde::{Deserialize, Serialize};
use serde_json::Value as Cell;

use super::turn;
use crate::storage::{BoardRecord, INDEX, add_parts, index_row, load_tasks};
use crate::{Board, Caller, read};

/// Rows by table.
pub type Tally = BTreeMap<String, u64>;

struct Table {
    name: &'static str,
    select: &'static str,
    insert: &'static str,
    /// `i` for each column of integers, and `t` for text.
    kinds: &'static str,
}

macro_rules! table {
    ($name:literal, $columns:literal, $kinds:literal) => {
        Table {
            name: $name,
            select: concat!("SELECT ", $columns, " FROM ", $name),
            insert: concat!("INSERT INTO ", $name, " (", $columns, ") VALUES ..."),
            kinds: $kinds,
        }
    };
}

/// Each after those that it refers to. The search index is made anew.
const TABLES: &[Table] = &[
    table!("installation", "stamped_at, downtime_ms, public_url", "iit"),
    table!("actors", "name_key, record, password_hash, seen_at", "ttti"),
    table!("credentials", "hash, kind, actor, detail, created_at, expires_at", "ttttii"),
    table!("boards", "key, record, next_deadline", "tti"),
    table!("tasks", "board, number, place, rank, audience, deadline, owner_to_move, record", "titiiitt"),
    table!("parts", "board, task, shelf, run, number, body", "tiiiit"),
    table!("links", "board, task, kind, target", "tiii"),
    table!("marks", "board, mark, task", "tti"),
    table!("artifacts", "sha256, text", "tt"),
    table!("events", "board, seq, body", "tit"),
    table!("replays", "actor, key, request_hash, answer, at", "tttti"),
    table!("drafts", "actor, page, form, fields, at", "tttti"),
    table!("wakes", "actor, number, at, body", "tiit"),
    table!("webhooks", "board, due_at, record", "tit"),
];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    CountersignBackup(usize),
    Table(String),
    Row(Vec<Cell>),
    End(Tally),
}

impl Board {
    /// It holds everything, password hashes and blind reviews included.
    pub async fn back_up(&self, caller: &Caller, file: impl Write) -> Result<Tally, Problem> {
        caller.require_operator_in_person("Downloading a backup")?;
        let _turn = turn(&self.transfers.exports, "export").await?;
        read(async { Ok(back_up(&self.store, file).await?) }).await
    }
}

/// As of one moment, however busy the servers are.
pub async fn back_up(store: &Store, file: impl Write) -> Result<Tally, Error> {
    let mut file = BufWriter::new(flate2::write::GzEncoder::new(file, Compression::fast()));
    let mut write = |line: Line| {
        Ok::<_, Error>(
            serde_json::to_writer(&mut file, &line).map_err(io::Error::from).and_then(|()| file.write_all(b"\n"))?,
        )
    };
    let (mut db, mut tally) = (store.snapshot().await?, Tally::new());
    write(Line::CountersignBackup(FORMAT))?;
    for table in TABLES {
        write(Line::Table(table.name.into()))?;
        let rows = tally.entry(table.name.into()).or_default();
        db.each_row(table.select, vec![], |row| {
            *rows += 1;
            write(Line::Row(table.cells(&row)?))
        })
        .await?;
    }
    write(Line::End(tally.clone()))?;
    file.into_inner().map_err(io::Error::from)?.finish()?.flush()?;
    Ok(tally)
}

/// Into a database without accounts: all of it, or none.
pub async fn restore(store: &Store, file: impl Read) -> Result<Tally, Error> {
    let refusal = |why: String| Error::File(io::Error::other(why));
    let mut lines = BufReader::new(flate2::read::GzDecoder::new(file))
        .lines()
        .map(|line| Ok::<Line, Error>(serde_json::from_str(&line?)?));
    match lines.next() {
        Some(Ok(Line::CountersignBackup(FORMAT))) => {}
        Some(Ok(Line::CountersignBackup(format))) => {
            return Err(refusal(format!("it is in format {format}, and this version reads {FORMAT}; use a newer one")));
        }
        _ => {
            return Err(refusal(
                "it is not a file that countersign backup wrote. If it was unpacked, gzip it again".into(),
            ));
        }
    }
    let mut db = store.begin().await?;
    db.execute("DELETE FROM installation", vec![]).await?;
    if db.row("SELECT 1 FROM actors LIMIT 1", vec![]).await?.is_some() {
        return Err(refusal("that database has accounts already; restore into a new one".into()));
    }
    db.execute("DELETE FROM credentials", vec![]).await?;

    let (mut table, mut rows, mut tally, mut promised) = (&TABLES[0], Vec::new(), Tally::new(), None);
    for (number, line) in (2..).zip(lines) {
        let damaged =
            |why: &dyn std::fmt::Display| refusal(format!("it is damaged or cut short at line {number}: {why}"));
        let line = line.map_err(|error| damaged(&error))?;
        if rows.len() == 32 || !matches!(line, Line::Row(_)) {
            *tally.entry(table.name.into()).or_default() += rows.len() as u64;
            db.execute_rows(table.insert, std::mem::take(&mut rows)).await?;
        }
        match line {
            Line::Row(cells) => {
                rows.push(table.values(cells).ok_or_else(|| damaged(&"the row doesn't fit its table"))?)
            }
            Line::Table(name) => {
                table =
                    TABLES.iter().find(|table| table.name == name).ok_or_else(|| damaged(&"there is no such table"))?
            }
            Line::End(counted) => promised = Some(counted),
            Line::CountersignBackup(_) => return Err(damaged(&"a second backup begins")),
        }
    }
    if promised.as_ref() != Some(&tally) {
        return Err(refusal("it is cut short: it doesn't have the rows that its last line should count".into()));
    }
    index_words(&mut db).await?;
    db.commit().await?;
    Ok(tally)
}

impl Table {
    fn cells(&self, row: &Row) -> Result<Vec<Cell>, Error> {
        let cell = |(column, kind)| {
            Ok(if kind == 'i' { row.optional_int(column)?.into() } else { row.optional_text(column)?.into() })
        };
        self.kinds.chars().enumerate().map(cell).collect()
    }

    fn values(&self, cells: Vec<Cell>) -> Option<Vec<Value>> {
        let value = |(kind, cell)| {
            if kind == 'i' {
                serde_json::from_value(cell).map(Value::Int)
            } else {
                serde_json::from_value(cell).map(Value::Text)
            }
            .ok()
        };
        (cells.len() == self.kinds.len()).then(|| self.kinds.chars().zip(cells).map(value).collect())?
    }
}

async fn index_words(db: &mut Db) -> Result<(), Error> {
    const AT_ONCE: u32 = 256;
    for board in BoardRecord::all(db).await? {
        for first in (1..=board.last_number).step_by(AT_ONCE as usize) {
            let mut tasks = load_tasks(db, board.key, first..first + AT_ONCE).await?;
            let sql = "SELECT body, shelf, run, number, task FROM parts WHERE board = $1 AND task >= $2 AND task < $3 AND shelf = 0 AND run = 0";
            add_parts(&mut tasks, db.rows(sql, values![board.key.as_str(), first, first + AT_ONCE]).await?)?;
            db.execute_rows(INDEX, tasks.iter().map(|task| index_row(board.ordinal, task)).collect()).await?;
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_table_and_column_of_the_schema_is_backed_up() {
        let schema = include_str!("../../../../migrations/sqlite/0001_board.sql");
        let tables = schema.split("CREATE TABLE ").skip(1).map(|table| {
            let (name, body) = table.split_once(") STRICT").unwrap().0.split_once(" (").unwrap();
            let columns = body
                .split_whitespace()
                .collect::<Vec<_>>()
                .windows(2)
                .filter(|it| it[1].starts_with("TEXT") || it[1].starts_with("INTEGER"))
                .map(|it| it[0])
                .collect::<Vec<_>>();
            format!("SELECT {} FROM {name}", columns.join(", "))
        });
        assert_eq!(tables.collect::<Vec<_>>(), super::TABLES.iter().map(|table| table.select).collect::<Vec<_>>());
    }
}
