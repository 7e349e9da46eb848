//! The board: its columns, its lists, and starting a new one.

mod bulk;
mod card;
mod columns;
mod data;
mod drag;
mod filter;
mod new_board;
mod page;

pub use bulk::ActOnTasks;
pub use new_board::{Home, NewBoardRoute, PolicyField};
pub use page::BoardRoute;
