//! The one reader of a board's log on this server.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use countersign_protocol::{BoardKey, Event, limits};
use countersign_store::{Db, Error};
use tokio::sync::{Notify, broadcast};

use super::events::read_log;
use super::locked;
use super::waits::{Waiter, wake_waiters};
use crate::storage::{BoardRow, load_tasks};
use crate::{Board, Stop};

pub(super) struct Feed {
    /// A stream that falls further behind than this holds reads the log for itself.
    pub events: broadcast::Sender<Arc<Event>>,
    /// Longest waiting first.
    pub waiters: Mutex<Vec<Waiter>>,
    poked: Arc<Notify>,
}

struct Reader {
    key: BoardKey,
    db: Db,
    seq: i64,
    /// Tasks for which a claimer was woken. It may take another, or hang up, so they are offered
    /// again until they are gone or nobody wants them.
    offered: BTreeSet<u32>,
}

impl Board {
    /// Runs for as long as someone holds it. It carries every event that commits after this call.
    pub(super) async fn feed(&self, key: BoardKey) -> Result<Arc<Feed>, Stop> {
        if let Some(feed) = locked(&self.hub.feeds).get(&key).and_then(Weak::upgrade) {
            return Ok(feed);
        }
        let mut db = self.store.reader();
        let seq = BoardRow::read(&mut db, key).await?.record.seq;
        let mut feeds = locked(&self.hub.feeds);
        let entry = feeds.entry(key).or_default();
        Ok(entry.upgrade().unwrap_or_else(|| {
            let feed = Arc::new(Feed {
                events: broadcast::Sender::new(1024),
                waiters: Mutex::default(),
                poked: Arc::default(),
            });
            *entry = Arc::downgrade(&feed);
            tokio::spawn(Reader { key, db, seq, offered: BTreeSet::new() }.run(entry.clone(), feed.poked.clone()));
            feed
        }))
    }
}

impl Feed {
    pub fn poke(&self) {
        self.poked.notify_one();
    }
}

impl Reader {
    async fn run(mut self, feed: Weak<Feed>, poked: Arc<Notify>) {
        while let Some(feed) = feed.upgrade() {
            if let Err(error) = self.catch_up(&feed).await {
                tracing::warn!(%error, board = %self.key, "the log could not be read");
            }
            drop(feed);
            // Looking each second also covers a lost notification, and another process's writes.
            let _ = tokio::time::timeout(Duration::from_secs(1), poked.notified()).await;
        }
    }

    async fn catch_up(&mut self, feed: &Feed) -> Result<(), Error> {
        let events = read_log(&mut self.db, self.key, self.seq, limits::PAGE).await?;
        if events.len() == limits::PAGE {
            feed.poke();
        }
        for event in events {
            self.seq = event.seq;
            self.offered.extend(event.concerns().map(|task| task.number));
            // It is no fault that nobody streams.
            let _ = feed.events.send(Arc::new(event));
        }
        if locked(&feed.waiters).is_empty() {
            self.offered.clear();
        }
        let tasks = load_tasks(&mut self.db, self.key, self.offered.clone()).await?;
        let mut waiters = locked(&feed.waiters);
        self.offered =
            tasks.iter().filter(|task| wake_waiters(&mut waiters, task)).map(|task| task.id.number).collect();
        Ok(())
    }
}
