//! How boards and tasks lie in the database, and the path that every write takes.

mod ahead;
mod board_row;
mod change;
mod group;
mod job;
mod load;
mod pending;
mod replays;
mod save;
mod scan;
mod search;
mod spread;

pub(crate) use ahead::Need;
pub(crate) use board_row::{BoardRecord, BoardRow};
pub(crate) use change::Change;
pub(crate) use group::Group;
pub(crate) use job::Lane;
pub(crate) use load::{add_parts, as_seen_by, load_task, load_tasks, task_view};
pub(crate) use replays::Replay;
pub(crate) use scan::{Source, scan};
pub(crate) use search::{INDEX, index_row, words};
