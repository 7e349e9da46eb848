//! The Board service: the one way in for pages, HTTP and every other interface.
//!
//! ```text
//! caller + typed command → authorize → load → decide (protocol::rules) → write rows and events → commit → wake
//! ```
//!
//! `accounts`, `boards`, `tasks`, `transfer` and `drafts` hold the public methods of [`Board`]. `storage` holds the
//! SQL for tasks and the write path, `live` wakes whoever waits, and `shares` decides whose request runs next.

mod accounts;
mod boards;
mod drafts;
mod examination;
mod live;
mod shares;
mod storage;
mod tasks;
mod transfer;
mod upkeep;
mod webhooks;

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::{Arc, Mutex};

use countersign_protocol::{Code, Problem};
use countersign_store::{Store, Writer};
pub use secrecy::{ExposeSecret, SecretString};
use tokio_util::sync::CancellationToken;

pub use accounts::{Caller, OperatorAccess, SESSION_DAYS};
pub use drafts::Draft;
pub use examination::examine;
pub use shares::{Load, Turn};
pub use transfer::{Entry, Tally, Transfer, back_up, restore};
pub use webhooks::Delivery;

/// One pointer, as a router clones its state many times for each request.
#[derive(Clone)]
pub struct Board(Arc<Shared>);

impl Deref for Board {
    type Target = Shared;

    fn deref(&self) -> &Shared {
        &self.0
    }
}

/// What the clones of a [`Board`] have in common.
pub struct Shared {
    store: Store,
    writer: Writer<storage::Group>,
    hub: Arc<live::Hub>,
    lookup: accounts::Lookup,
    shares: Arc<shares::Shares>,
    guesses: accounts::Guesses,
    /// The agents that have called since `save_sightings`.
    seen: Mutex<BTreeSet<String>>,
    transfers: Arc<transfer::Transfers>,
    stopping: CancellationToken,
}

impl Board {
    /// For a short-lived process. A server calls [`Board::start`].
    pub fn new(store: Store) -> Self {
        let hub = Arc::new(live::Hub::default());
        let woken = hub.clone();
        let writer = Writer::new(store.clone(), move |topic| woken.wake(Some(topic)));
        let lookup = accounts::Lookup::start(store.reader());
        Self(Arc::new(Shared {
            store,
            writer,
            hub,
            lookup,
            shares: Arc::default(),
            guesses: accounts::Guesses::default(),
            seen: Mutex::default(),
            transfers: Arc::default(),
            stopping: CancellationToken::new(),
        }))
    }

    /// Ends background work, open streams and waits. Commands still work.
    pub fn stop(&self) {
        self.stopping.cancel();
    }
}

/// Why a command or a read ended early.
enum Stop {
    Refused(Problem),
    Failed(countersign_store::Error),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Refused(problem)
    }
}

impl From<countersign_store::Error> for Stop {
    fn from(error: countersign_store::Error) -> Self {
        Self::Failed(error)
    }
}

/// A database's own words go to the log, never to a caller.
impl From<Stop> for Problem {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Refused(problem) => problem,
            Stop::Failed(error) => {
                tracing::error!(%error, "a read failed");
                if error.is_disk_full() { disk_full() } else { unavailable() }
            }
        }
    }
}

fn unavailable() -> Problem {
    Code::Unavailable.because("The database did not answer. Try again shortly; the server's log has the cause.")
}

fn disk_full() -> Problem {
    Code::Unavailable.because("The database's disk is full. Tell an operator; it works again once there is room.")
}

/// Runs a read, turning a storage failure into `unavailable`.
async fn read<T>(reading: impl Future<Output = Result<T, Stop>>) -> Result<T, Problem> {
    Ok(reading.await?)
}
