//! Checking stored data against what must always hold of it, without changing any.

use countersign_store::{Error, Store, values};

use crate::storage::BoardRecord;

/// Each fault, as a sentence.
pub async fn examine(store: &Store) -> Result<Vec<String>, Error> {
    let mut faults = Vec::from_iter(store.damage().await?.map(|damage| format!("The file is damaged: {damage}.")));
    let mut db = store.snapshot().await?;
    for row in db.rows("SELECT key, record FROM boards ORDER BY key", vec![]).await? {
        let (key, board): (_, BoardRecord) = (row.text(0)?, row.json(1)?);
        for (sql, expected, what) in [
            ("SELECT COUNT(*), MAX(seq) FROM events WHERE board = $1", board.seq, "events"),
            ("SELECT COUNT(*), MAX(number) FROM tasks WHERE board = $1", board.last_number.into(), "tasks"),
        ] {
            let row = db.one(sql, values![key]).await?;
            let (count, last) = (row.int(0)?, row.optional_int(1)?.unwrap_or_default());
            if (count, last) != (expected, expected) {
                faults.push(format!("Board {key} should have {what} 1 to {expected}, and has {count}, up to {last}."));
            }
        }
    }
    Ok(faults)
}
