//! The SQL that differs between the two databases.
//!
//! A query writes `{name ARGUMENT}` where it needs one of the phrases below.

use std::borrow::Cow;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    Sqlite,
    Postgres,
}

impl Dialect {
    pub fn expand(self, sql: &str) -> Cow<'_, str> {
        let Some((before, rest)) = sql.split_once('{') else { return sql.into() };
        let (phrase, after) = rest.split_once('}').expect("a phrase ends in a brace");
        let (name, it) = phrase.split_once(' ').expect("a phrase has an argument");
        let phrase = match (name, self) {
            ("among", Self::Sqlite) => format!("IN (SELECT value FROM json_each({it}))"),
            ("among", Self::Postgres) => format!("= ANY({it})"),
            // A SQLite writer already holds the whole database.
            ("locking", Self::Sqlite) => String::new(),
            ("locking", Self::Postgres) => format!("FOR UPDATE OF {it}"),
            // Joins `TABLE ON CONDITION` by one lookup for each row so far, whatever the planner thinks of the sizes.
            ("probing", Self::Sqlite) => format!("CROSS JOIN {it}"),
            ("probing", Self::Postgres) => {
                let (table, condition) = it.split_once(" ON ").expect("a join has a condition");
                format!("CROSS JOIN LATERAL (SELECT * FROM {table} WHERE {condition} OFFSET 0) AS {table}")
            }
            // Has a row if the table exists.
            ("table", Self::Sqlite) => format!("sqlite_schema WHERE name = '{it}'"),
            ("table", Self::Postgres) => format!("to_regclass('{it}') AS found WHERE found IS NOT NULL"),
            ("matching", Self::Sqlite) => format!("task_words MATCH {it}"),
            ("matching", Self::Postgres) => format!("words @@ CAST({it} AS TSQUERY)"),
            // Fills a search table from rows of an id and its words, separated by spaces.
            ("index", Self::Sqlite) => format!("INSERT OR REPLACE INTO {it} (rowid, words) SELECT * FROM given"),
            ("index", Self::Postgres) => format!(
                "INSERT INTO {it} SELECT id, array_to_tsvector(string_to_array(words, ' ')) FROM given \
                 ON CONFLICT (rowid) DO UPDATE SET words = excluded.words"
            ),
            _ => panic!("no SQL phrase is named {name}"),
        };
        format!("{before}{phrase}{}", self.expand(after)).into()
    }

    /// `VALUES`, and a parameter for each cell. SQLite looks a numbered one up by a linear search.
    pub fn tuples(self, rows: usize, columns: usize) -> String {
        let mut sql = String::from("VALUES (");
        for cell in 0..rows * columns {
            sql += if cell == 0 {
                ""
            } else if cell % columns == 0 {
                "),("
            } else {
                ","
            };
            match self {
                Self::Sqlite => sql.push('?'),
                Self::Postgres => sql.extend(["$", &(cell + 1).to_string()]),
            }
        }
        sql + ")"
    }

    pub fn prefix_query(self, prefixes: &[String]) -> String {
        let each = |prefix: &String| match self {
            Self::Sqlite => format!("\"{prefix}\"*"),
            Self::Postgres => format!("'{prefix}':*"),
        };
        prefixes.iter().map(each).collect::<Vec<_>>().join(if self == Self::Sqlite { " " } else { " & " })
    }
}
