//! Finding whose a credential is. Requests that arrive together share one query, and nothing is cached, so a revocation holds at once.

use std::collections::HashMap;
use std::sync::Arc;

use countersign_protocol::Problem;
use countersign_store::{Db, Error, values};
use tokio::sync::{mpsc, oneshot};

use super::Account;
use super::credentials::Kind;
use crate::{Stop, unavailable};

const AT_ONCE: usize = 256;

type Found = Option<Arc<Account>>;
/// Each with its credential's kind.
type ByHash = HashMap<String, (String, Arc<Account>)>;
type Question = ((Kind, String), oneshot::Sender<Result<Found, Problem>>);

#[derive(Clone)]
pub struct Lookup(mpsc::Sender<Question>);

impl Lookup {
    /// Runs until every clone is dropped.
    pub fn start(mut db: Db) -> Self {
        let (sender, mut questions) = mpsc::channel::<Question>(4 * AT_ONCE);
        tokio::spawn(async move {
            let mut batch = Vec::new();
            while questions.recv_many(&mut batch, AT_ONCE).await > 0 {
                batch.retain(|(_, reply)| !reply.is_closed());
                let hashes = batch.iter().map(|((_, hash), _)| hash.clone()).collect();
                let found = accounts(&mut db, hashes).await.map_err(|error| Problem::from(Stop::from(error)));
                for ((kind, hash), reply) in batch.drain(..) {
                    let of_kind =
                        |found: &ByHash| found.get(&hash).filter(|it| it.0 == kind.as_str()).map(|it| it.1.clone());
                    let _ = reply.send(found.as_ref().map(of_kind).map_err(Clone::clone));
                }
            }
        });
        Self(sender)
    }

    pub(super) async fn find(&self, credential: (Kind, String)) -> Result<Found, Problem> {
        let (reply, answer) = oneshot::channel();
        self.0.send((credential, reply)).await.map_err(|_| unavailable())?;
        answer.await.map_err(|_| unavailable())?
    }
}

async fn accounts(db: &mut Db, hashes: Vec<String>) -> Result<ByHash, Error> {
    let sql = "SELECT hash, kind, record FROM credentials JOIN actors ON name_key = actor \
               WHERE hash {among $1} AND (expires_at IS NULL OR expires_at > (SELECT now FROM clock))";
    let rows = db.rows(sql, values![hashes]).await?;
    rows.iter().map(|row| Ok((row.text(0)?.into(), (row.text(1)?.into(), Arc::new(row.json(2)?))))).collect()
}
