//! Advisory reviews by model specialists, in parallel only on the operator's evidence.
//!
//! ```text
//! config + snapshot + admission → plan → consent → approval → the same plan again → dispatch → the board
//! ```
//!
//! Nothing is cached: every step reads the configuration, the analysis and the evidence anew. A
//! review's state lives on the board, in `protocol::rules::advisory`. `evaluation` makes the evidence.

mod admission;
mod answer;
mod config;
mod dispatch;
pub mod evaluation;
mod model;
mod plan;
mod reviews;
mod runtime;
mod snapshot;
mod specialists;
mod status;
mod tokens;

use std::path::PathBuf;
use std::sync::Arc;

use countersign_board::Board;
use countersign_protocol::{Cause, Code, Problem};
use countersign_qualification::{ReviewQualifications, file};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

pub use admission::{Admission, ParallelReviewPreparer, admit};
use config::Config;
pub use model::{InProcessModel, Prompt};
pub use runtime::Preparation;
pub use status::route_status;

/// The only source of the evidence file's path.
pub const EVIDENCE_VARIABLE: &str = "COUNTERSIGN_REVIEW_QUALIFICATIONS";

/// What whoever starts the process decides. No request can change any of it.
#[derive(Clone, Default)]
pub struct Setup {
    /// The `--gateway` file.
    pub config: Option<PathBuf>,
    /// From [`EVIDENCE_VARIABLE`].
    pub evidence: Option<PathBuf>,
    /// Decides on admission, in place of an evidence file.
    pub preparer: Option<Arc<dyn ParallelReviewPreparer>>,
    /// Answers in place of the configured endpoint. No evidence matches it.
    pub model: Option<Arc<dyn InProcessModel>>,
    /// Evidence inside it is refused.
    pub data_directory: Option<PathBuf>,
}

#[derive(Clone)]
pub struct Gateway {
    board: Board,
    setup: Arc<Setup>,
    connections: Arc<model::Connections>,
    /// Set only by `evaluation`.
    trial: Option<Arc<dispatch::Trial>>,
    dispatches: TaskTracker,
    stopping: CancellationToken,
}

impl Setup {
    pub fn from_environment(config: Option<PathBuf>) -> Self {
        let evidence = std::env::var_os(EVIDENCE_VARIABLE).filter(|path| !path.is_empty()).map(PathBuf::from);
        Self { config, evidence, ..Self::default() }
    }

    /// The errors that should stop a server from starting. A missing evidence file is not one.
    pub fn check(&self) -> Result<(), String> {
        match &self.evidence {
            Some(_) if self.preparer.is_some() => {
                Err(format!("{EVIDENCE_VARIABLE} is set and a ParallelReviewPreparer is injected; use one of the two"))
            }
            Some(path) if !path.is_absolute() => {
                Err(format!("{EVIDENCE_VARIABLE} must be an absolute path, and {} is not", path.display()))
            }
            _ => self.config.as_deref().map_or(Ok(()), |path| Config::read(path).map(drop)),
        }
    }

    /// What evidence for a stage must match now.
    pub fn preparation(&self, stage: &str) -> Result<Preparation, Cause> {
        let config = self.read_config()?;
        Ok(Preparation::observe(self, &config, config.stage(stage)?))
    }

    fn read_config(&self) -> Result<Config, Cause> {
        let unconfigured =
            "No model is set up. An operator starts the server with --gateway FILE; the Gateway page shows how.";
        let path = self.config.as_deref().ok_or_else(|| Cause::new("gateway_unconfigured", unconfigured))?;
        Config::read(path)
            .map_err(|fault| Cause::new("configuration_invalid", format!("The gateway can't be used: {fault}.")))
    }

    fn read_evidence(&self, config: Option<&Config>) -> Option<Result<ReviewQualifications, file::Refusal>> {
        let working = std::env::current_dir().ok().filter(|directory| directory.parent().is_some());
        let roots = config.into_iter().flat_map(|config| config.project_roots.clone());
        let projects: Vec<PathBuf> = roots.chain(self.data_directory.clone()).chain(working).collect();
        Some(file::load(self.evidence.as_ref()?, &projects))
    }
}

impl Gateway {
    pub fn new(board: Board, setup: Setup) -> Self {
        let (dispatches, stopping) = (TaskTracker::new(), CancellationToken::new());
        Self { board, setup: Arc::new(setup), connections: Arc::default(), trial: None, dispatches, stopping }
    }

    /// Whether there is a `--gateway` file.
    pub fn is_configured(&self) -> bool {
        self.setup.config.is_some()
    }

    /// Interrupts this server's reviews, and records that it did.
    pub async fn stop(&self) {
        self.stopping.cancel();
        self.dispatches.close();
        self.dispatches.wait().await;
    }

    /// For work that reads files or takes a while.
    async fn off_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> Result<T, Problem> {
        let gateway = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&gateway)).await;
        done.map_err(|_| Code::Unavailable.because("The gateway failed. The server's log has the cause."))
    }
}
