//! Files from other programs, read as people really save them, and files for other programs.

mod attachment;
mod backlog;
mod markdown;
mod number;
mod profile;
pub mod sarif;
mod settings;
mod table;

pub use attachment::{attachment, is_table};
pub use backlog::{CsvWriter, read_backlog};
pub use markdown::report;
pub use profile::profile;
pub use settings::{parse_toml, read_text, read_toml};
pub use table::{Row, TableError, TableReader, decoded, is_missing};
