//! Group commit: whatever queued during one transaction goes into the next, and shares its flush.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::{Arc, Mutex};

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use tokio::sync::mpsc;

use crate::open::Pools;
use crate::{Db, Error, Store};

const GROUP_SIZE: usize = 256;
const QUEUE_SIZE: usize = 4096;

/// What the jobs of one transaction share.
pub trait Group: Send + Sized + 'static {
    fn begin(db: Db) -> Self;

    /// Writes what the jobs left pending, and names the topics whose listeners should wake.
    fn finish(self) -> impl Future<Output = Result<(Db, Vec<String>), Error>> + Send;
}

pub trait Job<G>: Send {
    /// Called on every job before the first runs, so that the group can read ahead for all of them.
    fn announce(&self, _group: &mut G) {}

    /// Does the work and keeps the answer. A job that refuses must do so before it writes, and
    /// returns `Ok`: an error undoes the group. It may run again after that.
    fn run<'a>(&'a mut self, group: &'a mut G) -> BoxFuture<'a, Result<(), Error>>;

    /// Gives the answer of the last run.
    fn committed(self: Box<Self>);

    /// If it was the commit that failed, the job may still have been saved.
    fn failed(self: Box<Self>, _error: &Error) {}
}

type Queue<G> = mpsc::Sender<Box<dyn Job<G>>>;

pub struct Writer<G> {
    committer: Committer,
    lanes: Mutex<HashMap<String, Queue<G>>>,
}

#[derive(Clone)]
struct Committer {
    store: Store,
    wake: Arc<dyn Fn(&str) + Send + Sync>,
}

enum Failure {
    /// Nothing was written, and one job may be to blame.
    RolledBack(Error),
    /// Running the jobs again could not help, or could apply them twice.
    Final(Error),
}

impl<G: Group> Writer<G> {
    /// `wake` hears each committed topic, before any job is answered.
    pub fn new(store: Store, wake: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { committer: Committer { store, wake: Arc::new(wake) }, lanes: Mutex::default() }
    }

    /// Jobs of one lane run in order. On PostgreSQL, lanes commit side by side.
    pub async fn submit(&self, lane: &str, job: Box<dyn Job<G>>) {
        let lane = if matches!(self.committer.store.pools, Pools::Postgres(_)) { lane } else { "" };
        let queue = {
            let mut lanes = self.lanes.lock().unwrap_or_else(|poisoned| poisoned.into_inner());
            lanes.entry(lane.into()).or_insert_with(|| self.committer.clone().spawn_lane()).clone()
        };
        // If the lane is gone the job is dropped, which its caller hears of.
        let _ = queue.send(job).await;
    }
}

impl Committer {
    fn spawn_lane<G: Group>(self) -> Queue<G> {
        let (queue, mut jobs) = mpsc::channel(QUEUE_SIZE);
        tokio::spawn(async move {
            let mut group = Vec::new();
            while jobs.recv_many(&mut group, GROUP_SIZE).await > 0 {
                let mut batches = vec![std::mem::take(&mut group)];
                while let Some(mut batch) = batches.pop() {
                    match self.commit(&mut batch).await {
                        Ok(()) => batch.into_iter().for_each(Job::committed),
                        Err(Failure::RolledBack(error)) if batch.len() > 1 && !error.is_disk_full() => {
                            batches.extend(batch.into_iter().rev().map(|job| vec![job]))
                        }
                        Err(Failure::RolledBack(error) | Failure::Final(error)) => {
                            tracing::error!(%error, "a write failed");
                            metrics::counter!("countersign_failed_writes_total").increment(batch.len() as u64);
                            batch.into_iter().for_each(|job| job.failed(&error));
                        }
                    }
                }
            }
        });
        queue
    }

    async fn commit<G: Group>(&self, jobs: &mut [Box<dyn Job<G>>]) -> Result<(), Failure> {
        let (began, count) = (std::time::Instant::now(), jobs.len());
        let mut group = G::begin(self.store.begin().await.map_err(Failure::Final)?);
        let work = async {
            jobs.iter().for_each(|job| job.announce(&mut group));
            for job in jobs {
                job.run(&mut group).await?;
            }
            let (mut db, topics) = group.finish().await?;
            for topic in &topics {
                db.notify(topic).await?;
            }
            Ok((db, topics))
        };
        let outcome = AssertUnwindSafe(work).catch_unwind().await.unwrap_or(Err(Error::Panic));
        let (db, topics) = outcome.map_err(Failure::RolledBack)?;
        db.commit().await.map_err(Failure::Final)?;
        metrics::histogram!("countersign_transaction_seconds").record(began.elapsed());
        metrics::counter!("countersign_writes_total").increment(count as u64);
        topics.iter().for_each(|topic| (self.wake)(topic));
        Ok(())
    }
}
