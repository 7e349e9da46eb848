//! Reading and following a board's log.

use std::collections::VecDeque;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use countersign_protocol::{BoardKey, Event, Following, List, Problem, Validate, limits};
use countersign_store::{Db, Error, values};
use futures_util::{Stream, StreamExt};
use tokio::sync::{OwnedSemaphorePermit, broadcast, watch};
use tokio::time::Instant;

use super::feed::Feed;
use super::waits::deadline;
use crate::tasks::position;
use crate::{Board, Caller, read};

/// A session can lapse, and another process can revoke a token, without any signal.
const ACCESS_CHECKED_EVERY: Duration = Duration::from_secs(30);

pub async fn read_log(db: &mut Db, key: BoardKey, after: i64, most: usize) -> Result<Vec<Event>, Error> {
    let sql = "SELECT body FROM events WHERE board = $1 AND seq > $2 ORDER BY seq LIMIT $3";
    db.records(sql, values![key.as_str(), after, most as i64]).await
}

impl Board {
    pub async fn events(&self, caller: &Caller, key: BoardKey, query: &Following) -> Result<List<Event>, Problem> {
        read(async {
            let (_, _, mut db) = self.reading(caller, key).await?;
            query.validate()?;
            let paging = query.paging();
            let after = position(&paging)?.unwrap_or(0);
            let mut events = read_log(&mut db, key, after, paging.size() + 1).await?;
            if let (true, Some(deadline)) = (events.is_empty(), deadline(&query.waiting())) {
                let _ = tokio::time::timeout_at(deadline, pin!(self.follow(caller, key, after).await?).next()).await;
                self.authenticate_again(caller).await?.on(key)?;
                events = read_log(&mut db, key, after, paging.size() + 1).await?;
            }
            Ok(paging.page(events.into_iter().map(|event| (event.seq, event)).collect()))
        })
        .await
    }

    /// Every event after `after`, in order, until the caller loses access or the server stops.
    pub async fn follow(
        &self,
        caller: &Caller,
        key: BoardKey,
        after: i64,
    ) -> Result<impl Stream<Item = Arc<Event>> + use<>, Problem> {
        caller.on(key)?;
        let feed = self.feed(key).await?;
        let follower = Follower {
            board: self.clone(),
            caller: caller.clone(),
            key,
            seq: after.max(0),
            backlog: VecDeque::new(),
            behind: true,
            live: feed.events.subscribe(),
            _feed: feed,
            _waiting: self.step_aside(caller)?,
            access: self.hub.access.subscribe(),
            // At once, as access may have changed before the line above.
            access_check: Instant::now(),
        };
        Ok(futures_util::stream::unfold(follower, async |mut follower| Some((follower.next().await?, follower))))
    }
}

struct Follower {
    board: Board,
    caller: Caller,
    key: BoardKey,
    /// Of the last event given.
    seq: i64,
    backlog: VecDeque<Arc<Event>>,
    behind: bool,
    live: broadcast::Receiver<Arc<Event>>,
    _feed: Arc<Feed>,
    _waiting: OwnedSemaphorePermit,
    access: watch::Receiver<()>,
    access_check: Instant,
}

impl Follower {
    /// Any failure ends the stream. The client connects again from its last number.
    async fn next(&mut self) -> Option<Arc<Event>> {
        loop {
            if self.access.has_changed().ok()? || self.access_check <= Instant::now() {
                self.access.mark_unchanged();
                self.board.authenticate_again(&self.caller).await.ok()?.on(self.key).ok()?;
                self.access_check = Instant::now() + ACCESS_CHECKED_EVERY;
            }
            if let Some(event) = self.backlog.pop_front() {
                self.seq = event.seq;
                return Some(event);
            }
            if self.behind {
                let events = read_log(&mut self.board.store.reader(), self.key, self.seq, limits::PAGE).await.ok()?;
                self.behind = events.len() == limits::PAGE;
                self.backlog.extend(events.into_iter().map(Arc::new));
                continue;
            }
            tokio::select! {
                event = self.live.recv() => match event {
                    Ok(event) if event.seq <= self.seq => {}
                    Ok(event) if event.seq == self.seq + 1 => self.backlog.push_back(event),
                    _ => self.behind = true,
                },
                _ = self.access.changed() => self.access_check = Instant::now(),
                () = tokio::time::sleep_until(self.access_check) => {}
                () = self.board.stopping.cancelled() => return None,
            }
        }
    }
}
