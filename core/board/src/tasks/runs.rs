//! Commands on a run.

use countersign_protocol::rules::{Actor, Ending, Scope, Step, TaskRecord};
use countersign_protocol::{Problem, Remark, Run, RunId, Submission, Validate};

use crate::storage::Need;
use crate::{Board, Caller};

type Rule<I> = fn(&mut TaskRecord, &Actor, RunId, &I, &mut Step) -> Result<(), Problem>;

impl Board {
    pub async fn heartbeat(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, TaskRecord::heartbeat).await
    }

    pub async fn checkpoint(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, TaskRecord::checkpoint).await
    }

    pub async fn submit(&self, caller: &Caller, id: RunId, submission: Submission) -> Result<Run, Problem> {
        self.on_run(caller, id, submission, TaskRecord::submit).await
    }

    pub async fn release(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, |task, actor, id, remark, step| {
            task.end_run(actor, id, Ending::Release, remark, step)
        })
        .await
    }

    pub async fn fail(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, |task, actor, id, remark, step| {
            task.end_run(actor, id, Ending::Fail, remark, step)
        })
        .await
    }

    pub async fn revoke(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, |task, actor, id, remark, step| {
            task.end_run(actor, id, Ending::Revoke, remark, step)
        })
        .await
    }

    pub async fn return_run(&self, caller: &Caller, id: RunId, remark: Remark) -> Result<Run, Problem> {
        self.on_run(caller, id, remark, TaskRecord::return_run).await
    }

    async fn on_run<I: Validate + Send + Sync + 'static>(
        &self,
        caller: &Caller,
        id: RunId,
        input: I,
        rule: Rule<I>,
    ) -> Result<Run, Problem> {
        self.command(caller, Need::Runs(id.task), input, move |mut change, actor, input| {
            Box::pin(async move {
                let mut task = change.load(id.task, Scope::run(id.number)).await?;
                rule(&mut task, actor, id, input, &mut change.step)?;
                Ok(change.save_one(task, None).await?.run_view(id, actor, change.step.clock)?)
            })
        })
        .await
    }
}
