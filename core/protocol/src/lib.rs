//! The board's rules, and every type that a page or a client sees.
//!
//! Nothing here does I/O or reads a clock, so it all compiles to WASM and tests without a database.
//! The modules at this level are the public contract; [`rules`] decides what each command does.

#[macro_use]
mod vocabulary;

mod accounts;
mod advisory;
mod boards;
mod event;
mod fleet;
mod gateway;
mod ids;
mod import;
mod inbox;
mod likeness;
pub mod limits;
mod list;
mod money;
mod overview;
mod problem;
mod review;
pub mod rules;
mod run;
mod task;
mod task_input;
pub mod text;
mod time;
mod validate;
mod verification;

pub use accounts::*;
pub use advisory::*;
pub use boards::*;
pub use event::*;
pub use fleet::*;
pub use gateway::*;
pub use ids::*;
pub use import::*;
pub use inbox::*;
pub use list::*;
pub use money::*;
pub use overview::*;
pub use problem::*;
pub use review::*;
pub use run::*;
pub use task::*;
pub use task_input::*;
pub use time::*;
pub use validate::*;
pub use verification::*;
pub use vocabulary::Word;
