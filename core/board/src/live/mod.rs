//! Waking whoever waits: event streams, held claims and inboxes.
//!
//! A commit only says "read the log". For each board that anyone waits on, one [`feed`] does that
//! reading, however many are waiting.

mod events;
mod feed;
mod waits;

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, Weak};

use countersign_protocol::BoardKey;
pub(crate) use events::read_log;
use feed::Feed;
use tokio::sync::watch;
pub(crate) use waits::Want;

/// Any other topic is a board's key, which has no lower case.
pub(crate) const ACCESS_TOPIC: &str = "access";

#[derive(Default)]
pub(crate) struct Hub {
    feeds: Mutex<HashMap<BoardKey, Weak<Feed>>>,
    /// Changes when anyone's roles or credentials do.
    access: watch::Sender<()>,
}

impl Hub {
    /// With `None`, anything may have happened.
    pub fn wake(&self, topic: Option<&str>) {
        if topic.is_none_or(|topic| topic == ACCESS_TOPIC) {
            self.access.send_replace(());
        }
        let feeds = locked(&self.feeds);
        let concerned = feeds.iter().filter(|(key, _)| topic.is_none_or(|topic| topic == key.as_str()));
        concerned.filter_map(|(_, feed)| feed.upgrade()).for_each(|feed| feed.poke());
    }
}

/// These locks guard plain lists, which a panic can't leave half changed.
pub(crate) fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(|poisoned| poisoned.into_inner())
}
