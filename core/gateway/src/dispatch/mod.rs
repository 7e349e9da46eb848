//! Making an approved review's calls, for as long as this server holds its lease.

mod call;
mod trial;

use std::time::Duration;

use countersign_board::Caller;
use countersign_protocol::rules::{Direction, Report, Signal};
use countersign_protocol::text::listed;
use countersign_protocol::{Advisory, Basis, CallState, Code, Plan, Problem, ReviewMode, Task, TaskId};
use futures_util::StreamExt;
use tokio::sync::{Notify, oneshot};
use tokio_util::sync::CancellationToken;

pub(crate) use trial::{Trial, Try};

use crate::Gateway;
use crate::plan::{Prepared, Wanted, sentences};

/// This is also how soon a cancel cuts off the calls under way.
const HEARTBEAT: Duration = Duration::from_millis(500);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Start {
    Approved,
    Resumed,
}

struct Dispatch {
    gateway: Gateway,
    review: TaskId,
    holder: String,
    /// Cancelled once the board says stop.
    over: CancellationToken,
    call_ended: Notify,
}

impl Gateway {
    /// Takes the lease by `direction`, checks the plan again, and leaves the calls running.
    pub(crate) async fn dispatch(
        &self,
        caller: &Caller,
        review: TaskId,
        direction: Direction,
        holder: String,
        start: Start,
    ) -> Result<Task, Problem> {
        let dispatch = Dispatch {
            gateway: self.clone(),
            review,
            holder,
            over: CancellationToken::new(),
            call_ended: Notify::new(),
        };
        let (answer, answered) = oneshot::channel();
        let caller = caller.clone();
        // On a task of its own, so that a browser that hangs up can't leave it half done.
        self.dispatches.spawn(async move {
            let task = match dispatch.gateway.board.direct(&caller, review, direction).await {
                Ok(task) => task,
                refused => return drop(answer.send(refused)),
            };
            let work = dispatch.check_and_call(&caller, task, start, answer);
            tokio::select! {
                () = work => {}
                () = dispatch.keep_lease() => {}
                () = dispatch.gateway.stopping.cancelled() => {
                    dispatch.report(Report::Halted("The server was shut down.".into())).await;
                }
            }
        });
        match answered.await {
            Ok(answer) => answer,
            Err(_) => Err(Code::Unavailable.because("The review stopped as it began. Read it again.")),
        }
    }
}

impl Dispatch {
    async fn check_and_call(
        &self,
        caller: &Caller,
        task: Task,
        start: Start,
        answer: oneshot::Sender<Result<Task, Problem>>,
    ) {
        let Some(advisory) = task.advisory.clone() else { return };
        let prepared = match self.check(caller, &advisory.plan, start).await {
            Ok(prepared) => prepared,
            Err(why) => {
                self.report(if start == Start::Approved { Report::Denied(why) } else { Report::Halted(why) }).await;
                return drop(answer.send(self.gateway.board.task(caller, self.review).await));
            }
        };
        drop(answer.send(Ok(task)));
        self.over.run_until_cancelled(self.call_all(&advisory, &prepared)).await;
    }

    /// Nothing that was true at consent is taken on trust.
    async fn check(&self, caller: &Caller, approved: &Plan, start: Start) -> Result<Prepared, String> {
        let wanted =
            Wanted { admitted: (start == Start::Resumed).then(|| approved.clone()), ..Wanted::again(approved) };
        let why = match self.gateway.prepare(caller, wanted).await {
            Ok(Ok(prepared)) if prepared.plan.identity == approved.identity => return Ok(prepared),
            Ok(Ok(prepared)) => {
                let changed =
                    approved.basis.iter().filter(|(basis, digest)| prepared.plan.basis.get(basis) != Some(digest));
                format!(
                    "There has been a change to {} since this plan was shown.",
                    listed(changed.map(|(basis, _)| describe(*basis)))
                )
            }
            Ok(Err(causes)) => sentences(&causes),
            Err(problem) => problem.detail,
        };
        let next = if (start, approved.mode) == (Start::Approved, ReviewMode::Parallel) {
            " It needs a fresh preview."
        } else {
            ""
        };
        Err(why + next)
    }

    async fn call_all(&self, advisory: &Advisory, prepared: &Prepared) {
        let waiting: Vec<String> = advisory
            .calls
            .iter()
            .filter(|call| call.state == CallState::Waiting)
            .map(|call| call.specialist.clone())
            .collect();
        let call = |specialist: String| async move {
            self.call(&specialist, prepared).await;
            self.call_ended.notify_waiters();
        };
        futures_util::stream::iter(waiting).for_each_concurrent(prepared.plan.workers as usize, call).await;
    }

    async fn keep_lease(&self) {
        loop {
            tokio::time::sleep(HEARTBEAT).await;
            self.report(Report::Alive).await;
        }
    }

    /// An answer that was paid for is worth waiting out a short outage of the database.
    async fn report(&self, report: Report) -> Signal {
        const TRIES: u32 = 60;
        for _ in 0..TRIES {
            match self.gateway.board.report(self.review, &self.holder, report.clone()).await {
                Ok(Signal::Stop) => break,
                Ok(signal) => return signal,
                Err(problem) if problem.code == Code::Unavailable => tokio::time::sleep(HEARTBEAT).await,
                Err(problem) => {
                    tracing::error!(%problem, review = %self.review, "the board refused a specialist's result");
                    break;
                }
            }
        }
        self.over.cancel();
        Signal::Stop
    }
}

fn describe(basis: Basis) -> &'static str {
    match basis {
        Basis::Snapshot => "the analysis",
        Basis::Specialists => "the specialists",
        Basis::Runtime => "the model or its options",
        Basis::Declared => "what the operator declares about the model",
        Basis::Limits => "the workers or the limits",
        Basis::Evidence => "the evidence",
    }
}
