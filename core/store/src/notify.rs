//! Telling other servers that something was committed. Only PostgreSQL has other servers.

use std::time::Duration;

use sqlx::postgres::PgListener;

use crate::dialect::Dialect;
use crate::open::Pools;
use crate::{Db, Error, Store, values};

const CHANNEL: &str = "countersign";

impl Db {
    /// Delivered if and when this transaction commits.
    pub(crate) async fn notify(&mut self, topic: &str) -> Result<(), Error> {
        if self.dialect() == Dialect::Postgres {
            self.execute("SELECT pg_notify($1, $2)", values![CHANNEL, topic]).await?;
        }
        Ok(())
    }
}

impl Store {
    /// Calls `heard` with each topic that any server commits, for as long as it is polled. It is
    /// called with `None` after each connection is made, since what came before that is lost.
    pub async fn listen(&self, heard: impl Fn(Option<&str>)) {
        let Pools::Postgres(pool) = &self.pools else { return };
        loop {
            let listening = async {
                let mut listener = PgListener::connect_with(pool).await?;
                listener.listen(CHANNEL).await?;
                heard(None);
                while let Some(notification) = listener.try_recv().await? {
                    heard(Some(notification.payload()));
                }
                Ok::<_, sqlx::Error>(())
            };
            if let Err(error) = listening.await {
                tracing::warn!(%error, "not hearing from other servers; trying again");
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
    }
}
