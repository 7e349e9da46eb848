//! What people and agents ask of the gateway.

use countersign_board::Caller;
use countersign_protocol::rules::Direction;
use countersign_protocol::{
    Approval, AskForReview, Cause, Code, Nothing, Preview, Problem, ReviewMode, ReviewScope, Task, TaskId, Validate,
};
use countersign_qualification::Uuid;

use crate::Gateway;
use crate::dispatch::Start;
use crate::plan::{Wanted, not_admitted};

impl Gateway {
    /// The names of the stages, the default first. None while the configuration has a fault.
    pub async fn stages(&self) -> Result<Vec<String>, Problem> {
        let config = self.off_thread(|gateway| gateway.setup.read_config()).await?;
        Ok(config.iter().flat_map(|config| &config.stages).map(|stage| stage.id.to_string()).collect())
    }

    /// The parallel review that could be consented to now. It calls no model.
    pub async fn preview(&self, caller: &Caller, subject: TaskId, scope: ReviewScope) -> Result<Preview, Problem> {
        let prepared = match self.board.check_reviewable(caller, subject).await {
            Ok(()) => self.prepare(caller, Wanted::new(subject, scope, ReviewMode::Parallel)).await?,
            Err(Problem { code: code @ (Code::NotAdmitted | Code::AlreadyExists), detail, .. }) => {
                Err(vec![Cause::new(code.to_string(), detail)])
            }
            Err(problem) => return Err(problem),
        };
        Ok(prepared
            .map_or_else(|causes| Preview { plan: None, causes }, |it| Preview { plan: Some(it.plan), causes: vec![] }))
    }

    /// Publishes a review whose calls await approval. It calls no model.
    pub async fn ask(&self, caller: &Caller, subject: TaskId, ask: AskForReview) -> Result<Task, Problem> {
        let mode = if ask.consent.is_some() { ReviewMode::Parallel } else { ReviewMode::Sequential };
        self.board.check_reviewable(caller, subject).await?;
        ask.validate()?;
        self.board.check_consent(caller, subject, mode)?;
        let prepared = self.prepare(caller, Wanted::new(subject, ask.scope(), mode)).await?.map_err(not_admitted)?;
        if ask.consent.is_some_and(|identity| identity != prepared.plan.identity) {
            let changed = "The analysis, the model or the evidence has changed since the preview. Read the new one before you consent.";
            return Err(Code::NotAdmitted.because(changed));
        }
        self.board.propose(caller, prepared.proposal()).await
    }

    /// Answers once the plan has been checked again: with a review that is running, or denied.
    pub async fn approve(&self, caller: &Caller, review: TaskId, approval: Approval) -> Result<Task, Problem> {
        approval.validate()?;
        let holder = Uuid::random().to_string();
        let direction = Direction::Approve { identity: approval.identity, holder: holder.clone() };
        self.dispatch(caller, review, direction, holder, Start::Approved).await
    }

    pub async fn pause(&self, caller: &Caller, review: TaskId, _: Nothing) -> Result<Task, Problem> {
        self.board.direct(caller, review, Direction::Pause).await
    }

    pub async fn resume(&self, caller: &Caller, review: TaskId, _: Nothing) -> Result<Task, Problem> {
        let holder = Uuid::random().to_string();
        self.dispatch(caller, review, Direction::Resume { holder: holder.clone() }, holder, Start::Resumed).await
    }

    /// Rejects a plan, or ends the calls that are left.
    pub async fn cancel_calls(&self, caller: &Caller, review: TaskId, _: Nothing) -> Result<Task, Problem> {
        self.board.direct(caller, review, Direction::Cancel).await
    }

    /// Plans the missing specialists again, one after another: evidence is only ever for a whole stage.
    pub async fn retry_calls(&self, caller: &Caller, review: TaskId, _: Nothing) -> Result<Task, Problem> {
        let advisory = self.board.advisory(caller, review).await?;
        self.board.check_reviewable(caller, advisory.plan.subject).await?;
        let only = Some(advisory.missing().map(Into::into).collect());
        let wanted = Wanted { mode: ReviewMode::Sequential, only, ..Wanted::again(&advisory.plan) };
        let prepared = self.prepare(caller, wanted).await?.map_err(not_admitted)?;
        self.board.direct(caller, review, Direction::Retry(Box::new(prepared.proposal()))).await
    }

    /// Records a gap for each specialist without a result.
    pub async fn go_on_without(&self, caller: &Caller, review: TaskId, _: Nothing) -> Result<Task, Problem> {
        self.board.direct(caller, review, Direction::GoOnWithout).await
    }
}
