//! Fair shares under pressure. There is no fixed rate: only how much of each actor's work runs at once.
//!
//! An actor's further requests queue behind its own, so they delay nobody else by more than its share.
//! People in a browser skip the queue that all programs share.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use countersign_protocol::{Code, Problem, limits};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::live::locked;
use crate::{Board, Caller};

/// For one actor. The server runs four times as many.
const WRITES: usize = 64;
/// A body up to this size needs no room set aside.
const SMALL_BODY_BYTES: usize = 16 << 10;
/// For one actor. The server holds twice as much.
const BODY_BYTES: usize = 2 * limits::REQUEST_BYTES;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone, Copy)]
pub enum Load {
    Read,
    Write { bytes: usize },
}

struct Share {
    reads: Arc<Semaphore>,
    writes: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    requests: Arc<Semaphore>,
    waits: Arc<Semaphore>,
}

pub(crate) struct Shares {
    server: Share,
    /// By name, and whether in person. Everyone who is signed out has the one empty name.
    actors: Mutex<HashMap<(String, bool), Arc<Share>>>,
}

#[derive(Default)]
pub(crate) struct Permits {
    to_run: Mutex<Vec<OwnedSemaphorePermit>>,
    for_body: Mutex<Vec<OwnedSemaphorePermit>>,
}

/// A request's place, until it is dropped.
pub struct Turn {
    shares: Arc<Shares>,
    own: Arc<Share>,
    signed_in: bool,
    in_person: bool,
    permits: Arc<Permits>,
}

/// A caller's way back to its request's turn.
#[derive(Clone, Default)]
pub(crate) struct TurnOfCaller(std::sync::Weak<Permits>);

impl TurnOfCaller {
    /// A queued write keeps this, or hanging up would be a way to queue without limit.
    pub fn hold(&self) -> Option<Arc<Permits>> {
        self.0.upgrade()
    }
}

impl Share {
    fn new(reads: usize, writes: usize, bytes: usize) -> Self {
        let of = |permits| Arc::new(Semaphore::new(permits));
        Self {
            reads: of(reads),
            writes: of(writes),
            bytes: of(bytes),
            requests: of(limits::REQUESTS_AT_ONCE),
            waits: of(limits::WAITS_AT_ONCE),
        }
    }
}

/// For one actor: enough to use every core. The server runs twice as many.
fn reads() -> usize {
    std::thread::available_parallelism().map_or(4, |cores| cores.get().max(4))
}

impl Default for Shares {
    fn default() -> Self {
        Self { server: Share::new(2 * reads(), 4 * WRITES, 2 * BODY_BYTES), actors: Mutex::default() }
    }
}

impl Shares {
    fn of(&self, caller: Option<&Caller>) -> Arc<Share> {
        let key = caller.map(|caller| (caller.name().to_owned(), caller.is_in_person())).unwrap_or_default();
        locked(&self.actors).entry(key).or_insert_with(|| Arc::new(Share::new(reads(), WRITES, BODY_BYTES))).clone()
    }
}

fn too_many(most: usize, what: &str) -> Problem {
    Code::RateLimited.because(format!("You have {most} {what} already, which is the limit. Try again when some end."))
}

impl Board {
    /// Where every request begins. Its work may start after [`Turn::wait`].
    pub fn queue(&self, caller: Option<&mut Caller>) -> Result<Turn, Problem> {
        let own = self.shares.of(caller.as_deref());
        let place = own.requests.clone().try_acquire_owned();
        let permits = Arc::new(Permits::default());
        locked(&permits.to_run).push(place.map_err(|_| too_many(limits::REQUESTS_AT_ONCE, "requests under way"))?);
        let (signed_in, in_person) = (caller.is_some(), caller.as_deref().is_some_and(Caller::is_in_person));
        if let Some(caller) = caller {
            caller.turn = TurnOfCaller(Arc::downgrade(&permits));
        }
        Ok(Turn { shares: self.shares.clone(), own, signed_in, in_person, permits })
    }

    /// A stream or a held request gives up its turn, and counts as a wait for as long as this is kept.
    pub(crate) fn step_aside(&self, caller: &Caller) -> Result<OwnedSemaphorePermit, Problem> {
        if let Some(permits) = caller.turn.hold() {
            locked(&permits.to_run).clear();
        }
        let place = self.shares.of(Some(caller)).waits.clone().try_acquire_owned();
        place.map_err(|_| too_many(limits::WAITS_AT_ONCE, "streams and waits open"))
    }
}

impl Turn {
    /// Sets memory aside, before a body of this size is read.
    pub async fn make_room(&self, bytes: usize) -> Result<(), Problem> {
        if bytes <= SMALL_BODY_BYTES {
            return Ok(());
        }
        if !self.signed_in {
            return Err(
                Code::Unauthenticated.because("You are signed out. Sign in in another tab, then send it again.")
            );
        }
        self.take(|share| &share.bytes, bytes.min(limits::REQUEST_BYTES), &self.permits.for_body).await
    }

    pub async fn wait(&self, load: Load) -> Result<(), Problem> {
        let into = &self.permits.to_run;
        match load {
            Load::Read => self.take(|share| &share.reads, 1, into).await,
            // A batch is the work of many writes.
            Load::Write { bytes } => self.take(|share| &share.writes, (1 + bytes / 1024).min(WRITES / 2), into).await,
        }
    }

    async fn take(
        &self,
        of: fn(&Share) -> &Arc<Semaphore>,
        count: usize,
        into: &Mutex<Vec<OwnedSemaphorePermit>>,
    ) -> Result<(), Problem> {
        let taking = async {
            for share in [&*self.own].into_iter().chain((!self.in_person).then_some(&self.shares.server)) {
                let permit = of(share).clone().acquire_many_owned(count as u32).await;
                locked(into).extend(permit);
            }
        };
        let busy =
            |_| Code::Unavailable.because("The server is too busy, and did not start on this. Try again shortly.");
        tokio::time::timeout(PATIENCE, taking).await.map_err(busy)
    }
}
