//! A server's background work: the uptime stamp, lease expiry, and forgetting what has lapsed.

use std::time::Duration;

use countersign_protocol::{Problem, Timestamp};
use countersign_store::{Store, values};
use tokio::time::MissedTickBehavior;

use crate::storage::Lane;
use crate::{Board, read};

const DAY_MS: i64 = 86_400_000;

impl Board {
    /// Runs until [`Board::stop`].
    pub async fn start(store: Store) -> Result<Self, Problem> {
        let board = Self::new(store);
        board.stamp().await?;
        let running = board.clone();
        tokio::spawn(async move {
            let listening = running.store.listen(|topic| running.hub.wake(topic));
            running
                .stopping
                .run_until_cancelled(async { tokio::join!(listening, running.each_second(), running.each_minute()) })
                .await;
        });
        Ok(board)
    }

    /// The database's time. That it answers also shows that the server is ready.
    pub async fn now(&self) -> Result<Timestamp, Problem> {
        read(async { Ok(Timestamp(self.store.reader().one("SELECT now FROM clock", vec![]).await?.int(0)?)) }).await
    }

    async fn each_second(&self) {
        let mut seconds = tokio::time::interval(Duration::from_secs(1));
        seconds.set_missed_tick_behavior(MissedTickBehavior::Delay);
        seconds.tick().await;
        for second in 0_u64.. {
            seconds.tick().await;
            // A failure is logged where it happens, and the next second tries again.
            let _ = self.stamp().await;
            let _ = self.expire_overdue().await;
            if second % 3 == 0 {
                let _ = self.save_sightings().await;
            }
        }
    }

    async fn each_minute(&self) {
        tokio::time::sleep(Duration::from_secs(1)).await;
        loop {
            while self.forget_lapsed().await.is_ok_and(|has_more| has_more) {}
            tokio::time::sleep(Duration::from_secs(60)).await;
        }
    }

    /// Records that a server is up. The `clock` view turns a gap between stamps into downtime.
    async fn stamp(&self) -> Result<(), Problem> {
        self.write(Lane::Installation, None, (), |group, ()| {
            let sql = "UPDATE installation SET (stamped_at, downtime_ms) = (SELECT now, downtime_ms FROM clock)";
            Box::pin(async move { Ok(group.db.execute(sql, vec![]).await?) })
        })
        .await
    }

    async fn expire_overdue(&self) -> Result<(), Problem> {
        read(async {
            let sql = "SELECT key FROM boards, clock WHERE next_deadline <= now - downtime_ms";
            for row in self.store.reader().rows(sql, vec![]).await? {
                if let Ok(key) = row.text(0)?.parse() {
                    self.expire_leases(key).await?;
                }
            }
            Ok(())
        })
        .await
    }

    /// Says whether more may be left. After an outage a day's replays lapse at once, and must not hold up the writer.
    async fn forget_lapsed(&self) -> Result<bool, Problem> {
        const AT_ONCE: i64 = 500;
        self.write(Lane::Installation, None, (), |group, ()| {
            Box::pin(async move {
                for (sql, kept_for) in [
                    ("DELETE FROM drafts WHERE at < (SELECT now FROM clock) - $1", 90 * DAY_MS),
                    ("DELETE FROM wakes WHERE at < (SELECT now FROM clock) - $1", 90 * DAY_MS),
                    ("DELETE FROM credentials WHERE expires_at < (SELECT now FROM clock) - $1", 0),
                ] {
                    group.db.execute(sql, values![kept_for]).await?;
                }
                let oldest = "DELETE FROM replays WHERE at <= (SELECT MAX(at) FROM ( \
                                  SELECT at FROM replays WHERE at < (SELECT now FROM clock) - $1 ORDER BY at LIMIT $2 \
                              ) AS oldest) RETURNING at";
                Ok(group.db.rows(oldest, values![DAY_MS, AT_ONCE]).await?.len() as i64 >= AT_ONCE)
            })
        })
        .await
    }
}
