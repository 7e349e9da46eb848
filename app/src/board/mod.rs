//! The board: its columns, its lists, and starting a new one.

mod card;
mod columns;
mod data;
mod new_board;
mod page;

pub use new_board::{Home, NewBoardRoute, PolicyField};
pub use page::BoardRoute;
