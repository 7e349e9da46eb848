//! Connecting, migrating, and beginning transactions.

use std::fmt;
use std::fs::File;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sqlx::migrate::{Migration, MigrationType, Migrator};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{Connection as _, PgConnection, PgPool, SqlSafeStr, SqlitePool};

use crate::db::Connection;
use crate::{Db, Error};

const SQLITE_MIGRATIONS: &[&str] = &[include_str!("../../../migrations/sqlite/0001_board.sql")];
const POSTGRES_MIGRATIONS: &[&str] = &[include_str!("../../../migrations/postgres/0001_board.sql")];

/// The version of the storage format that this build reads and writes.
pub const FORMAT: usize = SQLITE_MIGRATIONS.len();

const SQLITE_FILE: &str = "countersign.db";
const PREPARED_STATEMENTS: usize = 512;
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub enum Location {
    /// The data directory.
    Sqlite(PathBuf),
    Postgres(url::Url),
}

/// Leaves out a URL's password and parameters.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Sqlite(directory) => write!(f, "SQLite in {}", directory.display()),
            Self::Postgres(url) => write!(f, "PostgreSQL at {}{}", url.host_str().unwrap_or("a socket"), url.path()),
        }
    }
}

#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite { readers: SqlitePool, writer: SqlitePool },
    Postgres(PgPool),
}

#[derive(Clone)]
pub struct Store {
    pub(crate) pools: Pools,
    statements: Arc<AtomicU64>,
}

impl Store {
    /// Creates what is missing, and brings the format up to date.
    pub async fn open(location: &Location) -> Result<Self, Error> {
        if let Location::Sqlite(directory) = location {
            create_sqlite_file(directory).map_err(|error| Error::Directory(directory.into(), error))?;
        }
        // PostgreSQL has a lock of its own for this.
        let _turn = if let Location::Sqlite(directory) = location { Some(take_turn(directory).await?) } else { None };
        let store = Self::connect(location).await?;
        store.format().await?;
        match &store.pools {
            Pools::Sqlite { writer, .. } => migrator(SQLITE_MIGRATIONS).run(writer).await?,
            Pools::Postgres(pool) => migrator(POSTGRES_MIGRATIONS).run(pool).await?,
        }
        Ok(store)
    }

    /// Creates and changes nothing.
    pub async fn open_as_it_is(location: &Location) -> Result<Self, Error> {
        if matches!(location, Location::Sqlite(directory) if !directory.join(SQLITE_FILE).exists()) {
            return Err(Error::Empty);
        }
        let store = Self::connect(location).await?;
        match store.format().await? {
            0 => Err(Error::Empty),
            FORMAT => Ok(store),
            older => Err(Error::Older(older)),
        }
    }

    async fn connect(location: &Location) -> Result<Self, Error> {
        let pools = match location {
            Location::Sqlite(directory) => connect_sqlite(directory).await?,
            Location::Postgres(url) => connect_postgres(url).await?,
        };
        Ok(Self { pools, statements: Arc::default() })
    }

    /// 0 for an empty database. One that is newer than this build is refused.
    async fn format(&self) -> Result<usize, Error> {
        let mut db = self.reader();
        if db.row("SELECT 1 FROM {table _sqlx_migrations}", vec![]).await?.is_none() {
            return Ok(0);
        }
        let format =
            db.one("SELECT MAX(version) FROM _sqlx_migrations", vec![]).await?.optional_int(0)?.unwrap_or_default()
                as usize;
        if format > FORMAT { Err(Error::Newer(format)) } else { Ok(format) }
    }

    /// Each statement on it sees what was committed when the statement began.
    pub fn reader(&self) -> Db {
        self.db(match &self.pools {
            Pools::Sqlite { readers, .. } => Connection::SqlitePool(readers.clone()),
            Pools::Postgres(pool) => Connection::PostgresPool(pool.clone()),
        })
    }

    /// How many statements have run, `BEGIN` and `COMMIT` aside.
    pub fn statements(&self) -> u64 {
        self.statements.load(Ordering::Relaxed)
    }

    /// What SQLite's own check of its file finds. PostgreSQL has no such command.
    pub async fn damage(&self) -> Result<Option<String>, Error> {
        let Pools::Sqlite { readers, .. } = &self.pools else { return Ok(None) };
        let found: String = sqlx::query_scalar("PRAGMA quick_check(1)").fetch_one(readers).await?;
        Ok((found != "ok").then_some(found))
    }

    pub async fn close(&self) {
        match &self.pools {
            Pools::Sqlite { readers, writer } => {
                readers.close().await;
                writer.close().await;
            }
            Pools::Postgres(pool) => pool.close().await,
        }
    }

    /// Every statement on it sees the database as the first one did. It holds a connection until it is dropped.
    pub async fn snapshot(&self) -> Result<Db, Error> {
        Ok(self.db(match &self.pools {
            Pools::Sqlite { readers, .. } => Connection::Sqlite(readers.begin().await?),
            Pools::Postgres(pool) => {
                Connection::Postgres(pool.begin_with("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY").await?)
            }
        }))
    }

    /// For a process that has the database to itself. A server writes through its [`Writer`](crate::Writer).
    pub async fn begin(&self) -> Result<Db, Error> {
        Ok(self.db(match &self.pools {
            // A deferred transaction that reads first would fail, not wait, behind another process.
            Pools::Sqlite { writer, .. } => Connection::Sqlite(writer.begin_with("BEGIN IMMEDIATE").await?),
            Pools::Postgres(pool) => {
                Connection::Postgres(pool.begin_with("BEGIN ISOLATION LEVEL READ COMMITTED").await?)
            }
        }))
    }

    fn db(&self, connection: Connection) -> Db {
        Db { connection, statements: self.statements.clone() }
    }
}

/// The file is private too, as a directory that was already there may not be. SQLite's side files
/// copy its mode. An existing file is left unopened: closing it would drop SQLite's locks.
fn create_sqlite_file(directory: &Path) -> std::io::Result<()> {
    std::fs::DirBuilder::new().recursive(true).mode(0o700).create(directory)?;
    match File::options().write(true).create_new(true).mode(0o600).open(directory.join(SQLITE_FILE)) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// So that two processes don't migrate at once.
async fn take_turn(directory: &Path) -> Result<File, Error> {
    let file = File::options().append(true).create(true).mode(0o600).open(directory.join("opening.lock"))?;
    while matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)) {
        tokio::time::sleep(Duration::from_millis(5)).await;
    }
    Ok(file)
}

async fn connect_sqlite(directory: &Path) -> Result<Pools, Error> {
    let options = SqliteConnectOptions::new()
        .filename(directory.join(SQLITE_FILE))
        .journal_mode(SqliteJournalMode::Wal)
        .synchronous(SqliteSynchronous::Full)
        // macOS only reaches the disk itself with this; elsewhere it changes nothing.
        .pragma("fullfsync", "ON")
        .foreign_keys(true)
        .busy_timeout(PATIENCE)
        .statement_cache_capacity(PREPARED_STATEMENTS)
        .row_buffer_size(1024);
    let pool =
        |size| SqlitePoolOptions::new().max_connections(size).test_before_acquire(false).acquire_timeout(PATIENCE);
    // On a full disk SQLite rolls back by itself, and sqlx would go on thinking that the transaction is open.
    let writer = pool(1).after_release(|connection, _| {
        Box::pin(async {
            if connection.is_in_transaction() {
                connection.ping().await?;
            }
            Ok(!connection.is_in_transaction())
        })
    });
    let writing = options
        .clone()
        .pragma("cache_size", "-16000")
        // Groups rewrite the same few pages, so copying them out of the log less often is less work.
        .pragma("wal_autocheckpoint", "4000")
        // A statement of many rows keeps a journal of its own, which would go to a new file for every group.
        .pragma("temp_store", "MEMORY");
    let writer = writer.connect_with(writing).await?;
    Ok(Pools::Sqlite { readers: pool(6).connect_with(options).await?, writer })
}

/// Every query has an index, which a plan made while its table was small would not use. And a server that
/// freezes or is cut off inside a transaction must not keep its board locked.
const POSTGRES_SETTINGS: &str =
    "SET enable_seqscan = off; SET jit = off; SET idle_in_transaction_session_timeout = '20s'";

async fn connect_postgres(url: &url::Url) -> Result<Pools, Error> {
    let options = url.as_str().parse::<PgConnectOptions>()?.statement_cache_capacity(PREPARED_STATEMENTS);
    // A pool would retry in silence, and then report a time-out in place of the cause.
    PgConnection::connect_with(&options).await?.close().await?;
    let pool = PgPoolOptions::new().max_connections(16).acquire_timeout(PATIENCE / 2);
    let pool = pool.after_connect(|connection, _| {
        Box::pin(async { sqlx::raw_sql(POSTGRES_SETTINGS).execute(&mut *connection).await.map(drop) })
    });
    Ok(Pools::Postgres(pool.connect_lazy_with(options)))
}

fn migrator(scripts: &[&'static str]) -> Migrator {
    let migration = |(version, sql): (i64, &&'static str)| {
        Migration::new(version, format!("format {version}").into(), MigrationType::Simple, sql.into_sql_str(), false)
    };
    Migrator::with_migrations((1..).zip(scripts).map(migration).collect())
}
