//! A server with a gateway, and shorthands for a review's steps.

use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::pin::pin;

use countersign_board::Caller;
use countersign_gateway::{Gateway, Preparation, Setup};
use countersign_protocol::*;
use futures_util::StreamExt;
use reqwest::Method;
use serde_json::json;

use super::evidence;
use super::provider::Provider;
use crate::app::*;

pub const PLAN: &str = "# Plan\n\nDivide the positives by all 120 wells.\n";

/// The operator's two files.
pub struct Files {
    pub config: PathBuf,
    pub evidence: PathBuf,
    pub directory: tempfile::TempDir,
}

pub struct Rig {
    pub app: App,
    pub provider: Provider,
    pub files: Files,
}

impl Files {
    pub fn new(config: &str) -> Self {
        let directory = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir().unwrap();
        let files = Self {
            config: directory.path().join("gateway.toml"),
            evidence: directory.path().join("evidence.json"),
            directory,
        };
        std::fs::write(&files.config, config).unwrap();
        files
    }

    pub fn setup(&self) -> Setup {
        Setup { config: Some(self.config.clone()), evidence: Some(self.evidence.clone()), ..Setup::default() }
    }

    pub fn live(&self) -> Preparation {
        self.setup().preparation("plan").unwrap()
    }

    pub fn edit_config(&self, edit: impl Fn(String) -> String) {
        std::fs::write(&self.config, edit(std::fs::read_to_string(&self.config).unwrap())).unwrap();
    }
}

pub fn states(review: &Task) -> Vec<&'static str> {
    review.advisory.as_ref().unwrap().calls.iter().map(|call| call.state.as_str()).collect()
}

impl Rig {
    pub async fn start(provider: Provider, more: &str) -> Self {
        let files = Files::new(&provider.config(more));
        Self { app: App::with(None, files.setup()).await, provider, files }
    }

    pub fn gateway(&self) -> &Gateway {
        &self.app.server.gateway
    }

    pub fn me(&self) -> &Caller {
        &self.app.operator.caller
    }

    pub fn install(&self, workers: u64) {
        evidence::install(&evidence::fresh(&self.files.live(), workers), &self.files.evidence);
    }

    pub async fn analysis_by(&self, owner: &Caller) -> TaskId {
        let work = json!({"summary": "s", "artifacts": [{"name": "plan.md", "text": PLAN}, {"name": "data.csv", "text": "well,depth\nsecret-well,3\nW2,5\n"}]});
        self.app
            .server
            .board
            .create_submitted(owner, self.app.key, input(json!({"title": "Wells"})), input(work))
            .await
            .unwrap()
            .id
    }

    pub async fn preview(&self, subject: TaskId) -> Preview {
        self.gateway().preview(self.me(), subject, ReviewScope::default()).await.unwrap()
    }

    /// A review of a new analysis, awaiting approval.
    pub async fn ask(&self, mode: ReviewMode) -> Task {
        let subject = self.analysis_by(self.me()).await;
        let consent = match mode {
            ReviewMode::Sequential => None,
            ReviewMode::Parallel => {
                let Preview { plan, causes } = self.preview(subject).await;
                Some(plan.unwrap_or_else(|| panic!("{causes:?}")).identity)
            }
        };
        self.gateway().ask(self.me(), subject, AskForReview { consent, ..AskForReview::default() }).await.unwrap()
    }

    pub async fn approve(&self, review: &Task) -> Task {
        let identity = review.advisory.as_ref().unwrap().plan.identity.clone();
        self.gateway().approve(self.me(), review.id, Approval { identity }).await.unwrap()
    }

    /// Waits until no server is making its calls.
    pub async fn at_rest(&self, review: TaskId) -> Task {
        let board = &self.app.server.board;
        let mut events = pin!(
            board
                .follow(self.me(), self.app.key, board.board(self.me(), self.app.key).await.unwrap().seq)
                .await
                .unwrap()
        );
        loop {
            let task = board.task(self.me(), review).await.unwrap();
            if task.advisory.as_ref().unwrap().running_since.is_none() {
                return task;
            }
            events.next().await.unwrap();
        }
    }

    pub async fn review(&self, mode: ReviewMode) -> Task {
        self.at_rest(self.approve(&self.ask(mode).await).await.id).await
    }

    pub async fn page(&self, path: &str) -> String {
        send(self.app.browse(Method::GET, path)).await.text
    }
}
