//! Claiming a named task, or the next one.

use countersign_protocol::rules::{Actor, Scope, TaskRecord};
use countersign_protocol::{BoardKey, Claim, Problem, Role, Run, TaskId, Validate, Waiting};

use crate::live::Want;
use crate::storage::{Change, Need};
use crate::{Board, Caller, Stop};

impl Board {
    pub async fn claim(&self, caller: &Caller, id: TaskId, claim: Claim) -> Result<Run, Problem> {
        self.command(caller, Need::Runs(id), claim, move |mut change, actor, claim| {
            Box::pin(async move {
                // Claiming again gives the same run back, with its checkpoints.
                let task = change.load(id, Scope::CHECKPOINTS).await?;
                take(change, actor, task, claim).await
            })
        })
        .await
    }

    /// The best task that the caller can claim on standing capabilities alone.
    pub async fn claim_next(&self, caller: &Caller, board: BoardKey, waiting: Waiting) -> Result<Option<Run>, Problem> {
        waiting.validate()?;
        let attempt = |caller: Caller| async move { self.try_claim_next(&caller, board).await };
        self.wait_for(caller, Some(board), Want::Claim, &waiting, attempt, Option::is_some).await
    }

    async fn try_claim_next(&self, caller: &Caller, board: BoardKey) -> Result<Option<Run>, Problem> {
        self.command(caller, Need::NextToClaim(board), (), |mut change, actor, ()| {
            Box::pin(async move {
                actor.require(Role::Member)?;
                let Some(task) = change.load_best(actor, |task| Want::Claim.is_met_by(task, actor)).await? else {
                    change.leave_no_replay();
                    return Ok(None);
                };
                take(change, actor, task, &Claim::default()).await.map(Some)
            })
        })
        .await
    }
}

async fn take(mut change: Change<'_>, actor: &Actor, mut task: TaskRecord, claim: &Claim) -> Result<Run, Stop> {
    let id = task.claim(actor, claim, &mut change.step)?;
    Ok(change.save_one(task, None).await?.run_view(id, actor, change.step.clock)?)
}
