//! SQLite and PostgreSQL behind one thin layer.
//!
//! Callers write each query once, with `$N` parameters, and run it on a [`Db`]. The little that
//! differs between the two databases is in `dialect` and `open`. All writes go through a [`Writer`].

mod db;
mod dialect;
mod notify;
mod open;
#[cfg(feature = "scratch")]
pub mod scratch;
mod value;
mod writer;

pub use db::Db;
pub use open::{FORMAT, Location, Store};
pub use value::{Json, Row, Value};
pub use writer::{Group, Job, Writer};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Database(#[from] sqlx::Error),
    #[error("the database could not be brought to this version's format: {0}")]
    Migration(#[from] sqlx::migrate::MigrateError),
    #[error(
        "it is in format {0}, which is newer than this version's {FORMAT}. It was left untouched; run a newer Countersign"
    )]
    Newer(usize),
    #[error("it is in the older format {0}; start the server once to bring it up to date")]
    Older(usize),
    #[error("there is no Countersign database there; check --data or --database")]
    Empty,
    #[error("the data directory {0} can't be used: {1}")]
    Directory(std::path::PathBuf, std::io::Error),
    #[error("a stored record can't be read: {0}")]
    Record(#[from] serde_json::Error),
    #[error(transparent)]
    File(#[from] std::io::Error),
    #[error("a command panicked")]
    Panic,
    #[error("the database did not answer in time")]
    Silent,
}

impl Error {
    pub fn is_disk_full(&self) -> bool {
        // SQLite's FULL and IOERR_SHMSIZE, and PostgreSQL's disk_full.
        let is_full = |code: &str| matches!(code, "13" | "4874" | "53100");
        matches!(self, Self::Database(sqlx::Error::Database(error)) if error.code().is_some_and(|code| is_full(&code)))
    }
}
