//! What only a review's page has: the form for reviewers, and the workbench for its owner.

mod context;
mod decisions;
mod form;
mod item;
mod picking;
mod preview;
mod scan;
mod workbench;

pub use context::{EarlierRound, Reviewers, Subjects};
pub use form::{ReviewForm, SubmitReview};
pub use picking::pick_line;
pub use scan::SubmitScan;
pub use workbench::Workbench;
