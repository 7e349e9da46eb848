//! The gateway's pages: a new analysis, asking specialists, their progress, and the operator's status.

mod ask;
mod new_analysis;
mod plan;
mod preview;
mod specialists;
mod status;

pub use ask::AskSpecialists;
pub use new_analysis::{CreateAnalysis, NewAnalysisRoute};
pub use preview::PreviewRoute;
pub use specialists::Specialists;
pub use status::StatusRoute;
