//! SARIF 2.1.0: a scanner's results as a review's items, and a review as results.

mod log;
mod read;
mod write;

pub use read::{Scan, read};
pub use write::write;
