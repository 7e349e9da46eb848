//! Reading tasks by number.

use std::collections::BTreeSet;

use countersign_protocol::rules::{Actor, Clock, PartKey, Scope, TaskRecord};
use countersign_protocol::{BoardKey, Problem, Task, TaskId};
use countersign_store::{Db, Error, Row, values};

use crate::Stop;

/// One statement, so that the record and its parts are of one moment. The record is shelf -1.
const WITH_PARTS: &str = "
    SELECT record, CAST(-1 AS BIGINT), number, number FROM tasks WHERE board = $1 AND number = $2
    UNION ALL
    SELECT body, shelf, run, number FROM parts
    WHERE board = $1 AND task = $2 AND shelf = 0 AND run BETWEEN $3 AND $4 AND number BETWEEN $5 AND $6
    UNION ALL
    SELECT * FROM (
        SELECT body, shelf, run, number FROM parts WHERE board = $1 AND task = $2 AND shelf = 1 AND run BETWEEN $3 AND $4
        ORDER BY run DESC, number DESC LIMIT $7
    ) AS checkpoints
    UNION ALL
    SELECT * FROM (
        SELECT body, shelf, run, number FROM parts WHERE board = $1 AND task = $2 AND shelf = 2 AND run = 0
        ORDER BY number DESC LIMIT $8
    ) AS comments";

pub async fn load_task(db: &mut Db, id: TaskId, scope: Scope) -> Result<TaskRecord, Stop> {
    let Scope { runs, numbers, checkpoints, comments } = scope;
    let ranges = values![
        id.board.as_str(),
        id.number,
        *runs.start(),
        *runs.end(),
        *numbers.start(),
        *numbers.end(),
        checkpoints,
        comments
    ];
    let (mut record, mut parts) = (None::<TaskRecord>, Vec::new());
    for row in db.rows(WITH_PARTS, ranges).await? {
        match row.int(1)? {
            -1 => record = Some(row.json(0)?),
            shelf => parts.push((PartKey { shelf, run: row.int(2)?, number: row.int(3)? }, row.json(0)?)),
        }
    }
    let mut record = record.ok_or_else(|| Problem::not_found(format_args!("task {id}")))?;
    parts.into_iter().for_each(|(key, part)| record.parts.add_loaded(key, part));
    Ok(record)
}

/// Without their parts, in order of number. Numbers that name no task are passed over.
pub async fn load_tasks(
    db: &mut Db,
    board: BoardKey,
    numbers: impl IntoIterator<Item = u32>,
) -> Result<Vec<TaskRecord>, Error> {
    let numbers: Vec<i64> = numbers.into_iter().map(i64::from).collect();
    if numbers.is_empty() {
        return Ok(vec![]);
    }
    db.records(
        "SELECT record FROM tasks WHERE board = $1 AND number {among $2} ORDER BY number",
        values![board.as_str(), numbers],
    )
    .await
}

/// Gives records, which are in order of number, the rows `body, shelf, run, number, task` that are theirs.
pub fn add_parts(records: &mut [TaskRecord], rows: Vec<Row>) -> Result<(), Error> {
    for row in rows {
        let (key, task) = (PartKey { shelf: row.int(1)?, run: row.int(2)?, number: row.int(3)? }, row.int(4)?);
        if let Ok(index) = records.binary_search_by_key(&task, |record| record.id.number.into()) {
            records[index].parts.add_loaded(key, row.json(0)?);
        }
    }
    Ok(())
}

/// Swaps each follow-up that is blind to this reader for its placeholder, and says which those were.
pub async fn as_seen_by(db: &mut Db, reader: &Actor, records: &mut [TaskRecord]) -> Result<BTreeSet<TaskId>, Error> {
    let origins: BTreeSet<u32> = records.iter().filter_map(|record| Some(record.veil()?.number)).collect();
    let mut hidden = BTreeSet::new();
    for review in load_tasks(db, reader.board, origins).await? {
        for record in records.iter_mut().filter(|record| record.veil() == Some(review.id)) {
            if let Some(placeholder) = record.behind_veil(&review, reader) {
                hidden.insert(record.id);
                *record = placeholder;
            }
        }
    }
    Ok(hidden)
}

pub async fn task_view(db: &mut Db, reader: &Actor, clock: Clock, record: TaskRecord) -> Result<Task, Stop> {
    let mut records = [record];
    as_seen_by(db, reader, &mut records).await?;
    let [record] = records;
    let earlier = match record.earlier_round {
        Some(id) => Some(load_task(db, id, Scope::WHOLE_TASK).await?),
        None => None,
    };
    Ok(record.view(reader, clock, earlier.as_ref()))
}
