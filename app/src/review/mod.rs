//! What only a review's page has: the form for reviewers, and the workbench for its owner.

mod context;
mod decisions;
mod form;
mod item;
mod workbench;

pub use context::{EarlierRound, Reviewers, Subjects};
pub use form::ReviewForm;
pub use workbench::Workbench;
