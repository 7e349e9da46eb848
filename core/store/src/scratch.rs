//! An empty database for one test. The whole suite runs on PostgreSQL when
//! `COUNTERSIGN_TEST_DATABASE` holds the URL of a throwaway server, and on SQLite otherwise.

use sqlx::{AssertSqlSafe, Connection, PgConnection};

use crate::{Location, Store, Value};

pub struct Scratch {
    pub location: Location,
    _directory: tempfile::TempDir,
}

impl Scratch {
    pub async fn new() -> Self {
        let directory =
            tempfile::Builder::new().prefix("scratch_").rand_bytes(16).tempdir().expect("a temporary directory");
        let location = match std::env::var("COUNTERSIGN_TEST_DATABASE") {
            Err(_) => Location::Sqlite(directory.path().join("data")),
            Ok(url) => {
                let name = directory.path().file_name().unwrap_or_default().to_string_lossy().to_lowercase();
                let mut server = PgConnection::connect(&url).await.expect("the test server is up");
                sqlx::query(AssertSqlSafe(format!("CREATE DATABASE {name}")))
                    .execute(&mut server)
                    .await
                    .expect("a new database");
                let mut url: url::Url = url.parse().expect("COUNTERSIGN_TEST_DATABASE is a URL");
                url.set_path(&name);
                Location::Postgres(url)
            }
        };
        Self { location, _directory: directory }
    }

    pub async fn open(&self) -> Store {
        Store::open(&self.location).await.expect("a scratch database opens")
    }
}

impl Store {
    /// Changes stored data behind the product's back, to move its clock or to break it.
    pub async fn tamper(&self, sql: &'static str, values: Vec<Value>) {
        let mut db = self.begin().await.expect("a transaction");
        db.execute(sql, values).await.expect("the statement runs");
        db.commit().await.expect("the statement commits");
    }
}
