//! Files from other programs, read as people really save them.

mod attachment;
mod number;
mod profile;
mod settings;
mod table;

pub use attachment::{attachment, is_table};
pub use profile::profile;
pub use settings::{parse_toml, read_text, read_toml};
pub use table::{Row, TableError, TableReader, decoded, is_missing};
