//! From a task's publication to its close.

use countersign_protocol::rules::{Actor, Directory, Scope, Step, TaskRecord};
use countersign_protocol::{
    BoardKey, Claim, Close, List, NewTask, NewTasks, Problem, Remark, Submission, Task, TaskEdit, TaskId, Validate,
};

use crate::accounts::directory;
use crate::storage::{Change, Need};
use crate::{Board, Caller, Stop};

type Rule<I> = fn(&mut TaskRecord, &Actor, &I, &mut Step) -> Result<(), Problem>;

impl Board {
    pub async fn create_task(&self, caller: &Caller, board: BoardKey, task: NewTask) -> Result<Task, Problem> {
        self.command(caller, board, task, |change, actor, task| {
            Box::pin(async move {
                Ok(create(change, actor, std::slice::from_ref(task), |_| String::new()).await?.swap_remove(0))
            })
        })
        .await
    }

    /// All or none.
    pub async fn create_tasks(&self, caller: &Caller, board: BoardKey, batch: NewTasks) -> Result<List<Task>, Problem> {
        self.command(caller, board, batch, |change, actor, batch| {
            Box::pin(async move {
                create(change, actor, &batch.tasks, |index| format!("tasks[{index}]")).await.map(List::whole)
            })
        })
        .await
    }

    /// Publishes work that is already done: the caller owns it, and has submitted it.
    pub async fn create_submitted(
        &self,
        caller: &Caller,
        board: BoardKey,
        task: NewTask,
        work: Submission,
    ) -> Result<Task, Problem> {
        self.command(caller, board, (task, work), |mut change, actor, (new, work)| {
            Box::pin(async move {
                let step = &mut change.step;
                let mut task = TaskRecord::create(
                    actor,
                    std::slice::from_ref(new),
                    Directory::default(),
                    |_| String::new(),
                    step,
                )?
                .swap_remove(0);
                let run = task.claim(actor, &Claim::default(), step)?;
                task.submit(actor, run, work, step)?;
                let task = change.save_one(task, None).await?;
                change.view(actor, task).await
            })
        })
        .await
    }

    pub async fn edit_task(&self, caller: &Caller, id: TaskId, edit: TaskEdit) -> Result<Task, Problem> {
        self.command(caller, Need::Whole(id), edit, move |mut change, actor, edit| {
            Box::pin(async move {
                let mut task = change.load(id, Scope::WHOLE_TASK).await?;
                let names = edit.assignees.iter().flatten().chain(&edit.owner).collect();
                let directory = directory(change.db_for(None).await?, id.board, names).await?;
                task.edit(actor, edit, &directory, &mut change.step)?;
                let task = change.save_one(task, None).await?;
                change.view(actor, task).await
            })
        })
        .await
    }

    pub async fn publish(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.command(caller, Need::Whole(id), remark, move |mut change, actor, remark| {
            Box::pin(async move {
                let mut task = change.load(id, Scope::WHOLE_TASK).await?;
                let origin = change.load_all(task.veil().map(|review| review.number)).await?;
                task.publish(actor, origin.first(), remark, &mut change.step)?;
                let task = change.save_one(task, None).await?;
                change.view(actor, task).await
            })
        })
        .await
    }

    pub async fn next_round(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.command(caller, Need::Whole(id), remark, move |mut change, actor, remark| {
            Box::pin(async move {
                let mut review = change.load(id, Scope::WHOLE_TASK).await?;
                let successor = change.load_all(review.next_round.map(|next| next.number)).await?;
                let next = review.next_round(actor, successor.first(), remark, &mut change.step)?;
                let next = change.save_one(next, Some(review)).await?;
                change.view(actor, next).await
            })
        })
        .await
    }

    pub async fn close(&self, caller: &Caller, id: TaskId, close: Close) -> Result<Task, Problem> {
        self.on_task(caller, id, close, TaskRecord::close).await
    }

    pub async fn finish(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.on_task(caller, id, remark, TaskRecord::finish_alone).await
    }

    pub async fn cancel(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.on_task(caller, id, remark, TaskRecord::cancel).await
    }

    pub async fn retry(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.on_task(caller, id, remark, TaskRecord::retry).await
    }

    pub async fn pass(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.on_task(caller, id, remark, TaskRecord::pass).await
    }

    pub async fn comment(&self, caller: &Caller, id: TaskId, remark: Remark) -> Result<Task, Problem> {
        self.on_task(caller, id, remark, TaskRecord::comment).await
    }

    async fn on_task<I: Validate + Send + Sync + 'static>(
        &self,
        caller: &Caller,
        id: TaskId,
        input: I,
        rule: Rule<I>,
    ) -> Result<Task, Problem> {
        self.command(caller, Need::Whole(id), input, move |mut change, actor, input| {
            Box::pin(async move {
                let mut task = change.load(id, Scope::WHOLE_TASK).await?;
                rule(&mut task, actor, input, &mut change.step)?;
                let task = change.save_one(task, None).await?;
                change.view(actor, task).await
            })
        })
        .await
    }
}

async fn create(
    mut change: Change<'_>,
    actor: &Actor,
    tasks: &[NewTask],
    field: fn(usize) -> String,
) -> Result<Vec<Task>, Stop> {
    let directory =
        directory(change.db_for(None).await?, actor.board, tasks.iter().flat_map(|task| &task.assignees).collect())
            .await?;
    let records = TaskRecord::create(actor, tasks, directory, field, &mut change.step)?;
    for (record, new) in records.iter().zip(tasks) {
        change.names.insert(record.id.number, new.reference.clone().unwrap_or_else(|| format!("\"{}\"", record.title)));
    }
    let clock = change.step.clock;
    Ok(change.save(records).await?.iter().map(|record| record.view(actor, clock, None)).collect())
}
