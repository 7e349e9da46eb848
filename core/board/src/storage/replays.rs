//! First answers to the writes that carry an `Idempotency-Key`. A group reads its own once, and writes them once.

use std::collections::HashMap;

use countersign_protocol::Problem;
use countersign_store::{Db, Error, values};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// A caller's `Idempotency-Key`, and the request that it came with.
#[derive(Clone)]
pub struct Replay {
    pub actor: String,
    pub key: String,
    pub request_hash: String,
}

struct First {
    request_hash: String,
    answer: String,
    is_new: bool,
}

#[derive(Default)]
pub(super) struct Replays {
    unread_keys: Vec<String>,
    /// By key and actor.
    firsts: HashMap<(String, String), First>,
}

impl Replay {
    fn id(&self) -> (String, String) {
        (self.key.clone(), self.actor.clone())
    }
}

impl Replays {
    pub fn expect(&mut self, replay: &Replay) {
        self.unread_keys.push(replay.key.clone());
    }

    /// For a replay that was expected. Call it with the lane locked, so that twins on two servers take turns.
    pub async fn first_answer<T: DeserializeOwned>(
        &mut self,
        db: &mut Db,
        replay: &Replay,
    ) -> Result<Option<Result<T, Problem>>, Error> {
        if !self.unread_keys.is_empty() {
            let sql = "SELECT key, actor, request_hash, answer FROM replays WHERE key {among $1}";
            for row in db.rows(sql, values![std::mem::take(&mut self.unread_keys)]).await? {
                let first = First { request_hash: row.text(2)?.into(), answer: row.text(3)?.into(), is_new: false };
                self.firsts.insert((row.text(0)?.into(), row.text(1)?.into()), first);
            }
        }
        Ok(match self.firsts.get(&replay.id()) {
            None => None,
            Some(first) if first.request_hash == replay.request_hash => Some(serde_json::from_str(&first.answer)?),
            Some(_) => Some(Err(Problem::invalid(
                "Idempotency-Key",
                "was already used for a different request; use a new one",
            ))),
        })
    }

    pub fn keep(&mut self, replay: &Replay, answer: &impl Serialize) -> Result<(), Error> {
        let (request_hash, answer) = (replay.request_hash.clone(), serde_json::to_string(answer)?);
        self.firsts.insert(replay.id(), First { request_hash, answer, is_new: true });
        Ok(())
    }

    pub async fn write(self, db: &mut Db) -> Result<(), Error> {
        let sql = "INSERT INTO replays (key, actor, request_hash, answer, at) SELECT given.*, now FROM (VALUES ...) AS given, clock";
        let new = self.firsts.into_iter().filter(|(_, first)| first.is_new);
        let rows = new.map(|((key, actor), first)| values![key, actor, first.request_hash, first.answer]);
        db.execute_rows(sql, rows.collect()).await
    }
}
