//! Evidence that running specialists at once is faster, no worse and not much dearer.
//!
//! `format` is the document, `gate` judges one route of it without any I/O, and `file` reads it from
//! the operator's path. The format is Heartwood's, so either program can assess the other's evidence.

pub mod file;
mod format;
mod gate;

pub use format::*;
pub use gate::{Arm, Assessment, Attempt, Comparison, Measures, Reason, Standing, assess};
