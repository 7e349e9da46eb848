//! What goes into a statement, and what comes out.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx::Row as _;
use sqlx::postgres::PgRow;
use sqlx::sqlite::SqliteRow;

use crate::Error;

/// A parameter. A null keeps its type, because PostgreSQL checks it.
#[derive(Clone, Debug)]
pub enum Value {
    Int(Option<i64>),
    Text(Option<String>),
    /// For `{among $N}`.
    Ints(Vec<i64>),
    Texts(Vec<String>),
    /// For `{matching $N}`: letters and digits only, each matched as a prefix.
    Prefixes(Vec<String>),
}

/// A parameter that is stored as JSON text.
pub struct Json<T>(pub T);

/// A statement's parameters, from anything that converts to a [`Value`].
#[macro_export]
macro_rules! values {
    ($($value:expr),* $(,)?) => { vec![$($crate::Value::from($value)),*] };
}

macro_rules! value_from {
    ($($from:ty => |$it:ident| $value:expr,)+) => {$(
        impl From<$from> for Value {
            fn from($it: $from) -> Self {
                $value
            }
        }
    )+};
}

value_from! {
    i64 => |it| Self::Int(Some(it)),
    u32 => |it| Self::Int(Some(it.into())),
    bool => |it| Self::Int(Some(it.into())),
    Option<i64> => |it| Self::Int(it),
    String => |it| Self::Text(Some(it)),
    &str => |it| Self::Text(Some(it.into())),
    Option<&str> => |it| Self::Text(it.map(Into::into)),
    Vec<i64> => |it| Self::Ints(it),
    Vec<String> => |it| Self::Texts(it),
}

impl<T: Serialize> From<Json<T>> for Value {
    fn from(Json(record): Json<T>) -> Self {
        serde_json::to_string(&record).expect("stored types have only string keys").into()
    }
}

pub enum Row {
    Sqlite(SqliteRow),
    Postgres(PgRow),
}

impl Row {
    fn get<'r, T>(&'r self, column: usize) -> Result<T, Error>
    where
        T: sqlx::Decode<'r, sqlx::Sqlite>
            + sqlx::Type<sqlx::Sqlite>
            + sqlx::Decode<'r, sqlx::Postgres>
            + sqlx::Type<sqlx::Postgres>,
    {
        Ok(match self {
            Self::Sqlite(row) => row.try_get(column)?,
            Self::Postgres(row) => row.try_get(column)?,
        })
    }

    pub fn int(&self, column: usize) -> Result<i64, Error> {
        self.get(column)
    }

    pub fn optional_int(&self, column: usize) -> Result<Option<i64>, Error> {
        self.get(column)
    }

    pub fn text(&self, column: usize) -> Result<&str, Error> {
        self.get(column)
    }

    pub fn optional_text(&self, column: usize) -> Result<Option<&str>, Error> {
        self.get(column)
    }

    pub fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T, Error> {
        Ok(serde_json::from_str(self.text(column)?)?)
    }
}
