//! The merge gate.

use countersign_protocol::rules::{Link, Mark, TaskRecord};
use countersign_protocol::{BoardKey, OfRevision, Problem, Validate, Verification};
use countersign_store::values;

use crate::{Board, Caller, read};

impl Board {
    pub async fn verify(&self, caller: &Caller, key: BoardKey, asked: &OfRevision) -> Result<Verification, Problem> {
        read(async {
            let (_, _, mut db) = self.reading(caller, key).await?;
            asked.validate()?;
            let revision = asked.revision.trim();
            // One statement, so that the work and its reviews are of one moment.
            let sql = "WITH works (task) AS (SELECT task FROM marks WHERE board = $1 AND mark = $2)
                       SELECT record FROM tasks WHERE board = $1 AND number IN (
                           SELECT task FROM works
                           UNION SELECT target FROM works {probing links ON board = $1 AND links.task = works.task} WHERE kind = $3
                       ) ORDER BY number";
            let asked = values![key.as_str(), Mark::Revision(revision).to_string(), Link::Review as i64];
            let (reviews, works): (Vec<_>, Vec<_>) = db.records(sql, asked).await?.into_iter().partition(TaskRecord::is_review);
            Ok(TaskRecord::verify(revision, &works, &reviews))
        })
        .await
    }
}
