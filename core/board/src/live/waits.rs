//! Holding a request until a task turns up for its caller.

use std::sync::Arc;
use std::time::Duration;

use countersign_protocol::rules::{Actor, Section, TaskRecord};
use countersign_protocol::{BoardKey, Problem, Takes, Waiting};
use tokio::sync::Notify;
use tokio::time::Instant;

use super::feed::Feed;
use super::locked;
use crate::{Board, Caller};

#[derive(Clone, Copy, PartialEq)]
pub enum Want {
    /// A task to claim without confirming anything.
    Claim,
    /// Any entry for the inbox.
    Anything(Takes),
}

impl Want {
    pub fn is_met_by(self, task: &TaskRecord, actor: &Actor) -> bool {
        match self {
            Self::Claim => task.unconfirmed(actor).is_empty() && task.is_offered_to(actor),
            Self::Anything(takes) => Section::ALL
                .iter()
                .filter_map(|section| task.inbox_entry(*section, actor))
                .any(|entry| takes.includes(&entry)),
        }
    }
}

pub(super) struct Waiter {
    actor: Actor,
    want: Want,
    bell: Arc<Notify>,
}

/// Wakes every inbox that the task belongs in, but only one claimer for each open slot. Says whether
/// a claimer was woken.
pub(super) fn wake_waiters(waiters: &mut Vec<Waiter>, task: &TaskRecord) -> bool {
    let mut slots = task.open_slots();
    waiters.retain(|waiter| {
        let claims = waiter.want == Want::Claim;
        if (claims && slots == 0) || !waiter.want.is_met_by(task, &waiter.actor) {
            return true;
        }
        slots -= u32::from(claims);
        waiter.bell.notify_one();
        false
    });
    slots < task.open_slots()
}

/// A place among some boards' waiters, given up when dropped.
#[derive(Default)]
struct Place {
    bell: Arc<Notify>,
    feeds: Vec<Arc<Feed>>,
}

impl Drop for Place {
    fn drop(&mut self) {
        for feed in &self.feeds {
            locked(&feed.waiters).retain(|waiter| !Arc::ptr_eq(&waiter.bell, &self.bell));
        }
    }
}

pub(super) fn deadline(waiting: &Waiting) -> Option<Instant> {
    waiting.wait.filter(|seconds| *seconds > 0).map(|seconds| Instant::now() + Duration::from_secs(seconds as u64))
}

impl Board {
    /// Repeats `attempt` whenever it may succeed, on one board or all the caller's, until it does.
    /// Gives the last attempt's answer.
    pub(crate) async fn wait_for<T, Attempt: Future<Output = Result<T, Problem>>>(
        &self,
        caller: &Caller,
        board: Option<BoardKey>,
        want: Want,
        waiting: &Waiting,
        attempt: impl Fn(Caller) -> Attempt,
        succeeded: impl Fn(&T) -> bool,
    ) -> Result<T, Problem> {
        let mut access = self.hub.access.subscribe();
        let first = attempt(caller.clone()).await?;
        let Some(deadline) = deadline(waiting).filter(|_| !succeeded(&first)) else { return Ok(first) };
        let _waiting = self.step_aside(caller)?;
        loop {
            let caller = self.authenticate_again(caller).await?;
            // The place is taken before the attempt, so that nothing can slip between the two.
            let mut place = Place::default();
            let keys = match board {
                Some(key) => vec![key],
                None => self.boards(&caller).await?.iter().map(|board| board.key).collect(),
            };
            for key in keys {
                let (actor, feed) = (caller.on(key)?, self.feed(key).await?);
                locked(&feed.waiters).push(Waiter { actor, want, bell: place.bell.clone() });
                place.feeds.push(feed);
            }
            let answer = attempt(caller).await?;
            if succeeded(&answer) {
                return Ok(answer);
            }
            tokio::select! {
                () = place.bell.notified() => {}
                _ = access.changed() => {}
                () = tokio::time::sleep_until(deadline) => return Ok(answer),
                () = self.stopping.cancelled() => return Ok(answer),
            }
        }
    }
}
