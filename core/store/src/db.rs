//! Running statements, on a pool or inside a transaction.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use futures_util::TryStreamExt;
use serde::de::DeserializeOwned;
use sqlx::{AssertSqlSafe, PgPool, Postgres, Sqlite, SqlitePool, Transaction};
use tokio::time::timeout;

use crate::dialect::Dialect;
use crate::{Error, Row, Value};

/// Rows per statement in [`Db::execute_rows`]. Each size is a prepared statement of its own.
const ROWS_AT_ONCE: usize = 32;

pub(crate) enum Connection {
    SqlitePool(SqlitePool),
    PostgresPool(PgPool),
    Sqlite(Transaction<'static, Sqlite>),
    Postgres(Transaction<'static, Postgres>),
}

pub struct Db {
    pub(crate) connection: Connection,
    pub(crate) statements: Arc<AtomicU64>,
}

impl Db {
    /// Only `'static` SQL is taken, so no caller's text can become part of a statement.
    pub async fn rows(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Vec<Row>, Error> {
        self.run(sql, values).await
    }

    pub async fn row(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Option<Row>, Error> {
        Ok(self.run(sql, values).await?.into_iter().next())
    }

    /// For a query that always has a row.
    pub async fn one(&mut self, sql: &'static str, values: Vec<Value>) -> Result<Row, Error> {
        Ok(self.row(sql, values).await?.ok_or(sqlx::Error::RowNotFound)?)
    }

    /// Parses the first column of each row as JSON.
    pub async fn records<T: DeserializeOwned>(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
    ) -> Result<Vec<T>, Error> {
        self.run(sql, values).await?.iter().map(|row| row.json(0)).collect()
    }

    pub async fn execute(&mut self, sql: &'static str, values: Vec<Value>) -> Result<(), Error> {
        self.run(sql, values).await.map(drop)
    }

    /// Runs a statement that says `VALUES ...` for all of `rows`, many at a time.
    pub async fn execute_rows(&mut self, sql: &'static str, rows: Vec<Vec<Value>>) -> Result<(), Error> {
        let mut rows = rows.into_iter();
        while let Some(first) = rows.as_slice().first() {
            let tuples = self.dialect().tuples(rows.len().min(ROWS_AT_ONCE), first.len());
            self.run(&sql.replace("VALUES ...", &tuples), rows.by_ref().take(ROWS_AT_ONCE).flatten().collect()).await?;
        }
        Ok(())
    }

    /// For more rows than memory should hold. It stops at the first error of `each`.
    pub async fn each_row(
        &mut self,
        sql: &'static str,
        values: Vec<Value>,
        each: impl FnMut(Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.stream(sql, values, each).await
    }

    pub(crate) fn dialect(&self) -> Dialect {
        match self.connection {
            Connection::SqlitePool(_) | Connection::Sqlite(_) => Dialect::Sqlite,
            Connection::PostgresPool(_) | Connection::Postgres(_) => Dialect::Postgres,
        }
    }

    async fn run(&mut self, sql: &str, values: Vec<Value>) -> Result<Vec<Row>, Error> {
        let (mut rows, patience) = (Vec::new(), self.patience());
        let reading = self.stream(sql, values, |row| {
            rows.push(row);
            Ok(())
        });
        timeout(patience, reading).await.map_err(|_| Error::Silent)??;
        Ok(rows)
    }

    /// A connection can die without a word. A transaction may be waiting for another server's import.
    fn patience(&self) -> Duration {
        Duration::from_secs(match self.connection {
            Connection::SqlitePool(_) | Connection::PostgresPool(_) => 20,
            Connection::Sqlite(_) | Connection::Postgres(_) => 120,
        })
    }

    async fn stream(
        &mut self,
        sql: &str,
        values: Vec<Value>,
        mut each: impl FnMut(Row) -> Result<(), Error>,
    ) -> Result<(), Error> {
        // SQLite would take a missing parameter as NULL.
        debug_assert!(!sql.contains(&format!("${}", values.len() + 1)), "too few values for {sql}");
        self.statements.fetch_add(1, Ordering::Relaxed);
        let dialect = self.dialect();
        let sql = AssertSqlSafe(dialect.expand(sql).into_owned());

        macro_rules! fetch {
            ($executor:expr, $row:path, $list:expr) => {{
                let mut query = sqlx::query(sql);
                for value in values {
                    query = match value {
                        Value::Int(int) => query.bind(int),
                        Value::Text(text) => query.bind(text),
                        Value::Ints(ints) => query.bind($list(ints)),
                        Value::Texts(texts) => query.bind($list(texts)),
                        Value::Prefixes(prefixes) => query.bind(dialect.prefix_query(&prefixes)),
                    };
                }
                let mut rows = query.fetch($executor);
                while let Some(row) = rows.try_next().await? {
                    each($row(row))?;
                }
            }};
        }
        fn as_json(list: Vec<impl Into<serde_json::Value>>) -> String {
            serde_json::Value::from(list).to_string()
        }
        match &mut self.connection {
            Connection::SqlitePool(pool) => fetch!(&*pool, Row::Sqlite, as_json),
            Connection::Sqlite(transaction) => fetch!(&mut **transaction, Row::Sqlite, as_json),
            Connection::PostgresPool(pool) => fetch!(&*pool, Row::Postgres, Vec::from),
            Connection::Postgres(transaction) => fetch!(&mut **transaction, Row::Postgres, Vec::from),
        }
        Ok(())
    }

    pub async fn commit(self) -> Result<(), Error> {
        let patience = self.patience();
        match self.connection {
            Connection::Sqlite(transaction) => transaction.commit().await?,
            Connection::Postgres(transaction) => {
                timeout(patience, transaction.commit()).await.map_err(|_| Error::Silent)??
            }
            Connection::SqlitePool(_) | Connection::PostgresPool(_) => {}
        }
        Ok(())
    }
}
