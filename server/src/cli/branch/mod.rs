//! Reviewing a git branch: one work task for the branch, and a round of review for each state of it.

mod deciding;
pub mod findings;
pub mod project;
pub mod review;
mod rounds;
pub mod verify;
