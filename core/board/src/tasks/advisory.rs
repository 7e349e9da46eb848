//! The board's side of advisory reviews. Only the gateway calls these.

use std::cmp::Reverse;

use countersign_protocol::rules::{Direction, Mark, Proposal, Report, Scope, Signal, TaskRecord};
use countersign_protocol::{Advisory, AdvisoryState, Problem, ReviewMode, Task, TaskId};
use countersign_store::values;

use crate::storage::{BoardRecord, Lane, load_task, load_tasks};
use crate::{Board, Caller, read};

impl Board {
    /// Whether the caller could ask for specialists on this task now.
    pub async fn check_reviewable(&self, caller: &Caller, id: TaskId) -> Result<(), Problem> {
        read(async {
            let (actor, _, mut db) = self.reading(caller, id.board).await?;
            let subject = load_task(&mut db, id, Scope::NOTHING).await?;
            subject.require_reviewable(&actor)?;
            Ok(TaskRecord::require_no_dispatch(
                &load_tasks(&mut db, id.board, subject.open_reviews().collect::<Vec<_>>()).await?,
            )?)
        })
        .await
    }

    /// Lets a token be refused before any evidence is read for it.
    pub fn check_consent(&self, caller: &Caller, subject: TaskId, mode: ReviewMode) -> Result<(), Problem> {
        caller.on(subject.board)?.require_consent(subject, mode)
    }

    /// An advisory review that the caller may direct.
    pub async fn advisory(&self, caller: &Caller, id: TaskId) -> Result<Advisory, Problem> {
        read(async {
            let (actor, _, mut db) = self.reading(caller, id.board).await?;
            Ok(load_task(&mut db, id, Scope::NOTHING).await?.require_director(&actor)?.clone())
        })
        .await
    }

    pub async fn propose(&self, caller: &Caller, proposal: Proposal) -> Result<Task, Problem> {
        let id = proposal.plan.subject;
        self.checked_command(caller, id.board, proposal, move |mut change, actor, proposal| {
            Box::pin(async move {
                let subject = change.load(id, Scope::NOTHING).await?;
                let reviews = change.load_all(subject.open_reviews().collect::<Vec<_>>()).await?;
                let review = subject.propose(actor, reviews, proposal, &mut change.step)?;
                let review = change.save_one(review, None).await?.id;
                let review = change.load(review, Scope::WHOLE_TASK).await?;
                change.view(actor, review).await
            })
        })
        .await
    }

    pub async fn direct(&self, caller: &Caller, id: TaskId, direction: Direction) -> Result<Task, Problem> {
        self.checked_command(caller, id.board, direction, move |mut change, actor, direction| {
            Box::pin(async move {
                let mut review = change.load(id, Scope::WHOLE_TASK).await?;
                review.direct(actor, direction, &mut change.step)?;
                let review = change.save_one(review, None).await?;
                change.view(actor, review).await
            })
        })
        .await
    }

    /// It takes no caller: holding the lease, which only an approval gives, is the authority.
    pub async fn report(&self, id: TaskId, holder: &str, report: Report) -> Result<Signal, Problem> {
        self.write(Lane::Board(id.board), None, (holder.to_owned(), report), move |group, (holder, report)| {
            Box::pin(async move {
                let mut change = group.change(id.board).await?;
                let mut review = change.load(id, Scope::NOTHING).await?;
                let signal = review.report(holder, report, &mut change.step)?;
                change.save(vec![review]).await?;
                Ok(signal)
            })
        })
        .await
    }

    /// For an operator: every advisory review under way, then the `latest` others.
    pub async fn advisory_reviews(&self, caller: &Caller, latest: usize) -> Result<Vec<(TaskId, Advisory)>, Problem> {
        caller.require_operator("The gateway's status")?;
        read(async {
            let (mut db, mut reviews) = (self.store.reader(), Vec::<TaskRecord>::new());
            let sql = "SELECT record FROM tasks WHERE board = $1 AND number IN (
                           SELECT task FROM marks WHERE board = $1 AND mark = $2
                           UNION SELECT task FROM (
                               SELECT task FROM marks WHERE board = $1 AND mark = $3 ORDER BY task DESC LIMIT $4
                           ) AS latest
                       )";
            for BoardRecord { key, .. } in BoardRecord::all(&mut db).await? {
                let marks =
                    values![key.as_str(), Mark::Dispatched.to_string(), Mark::Advisory.to_string(), latest as i64];
                reviews.extend(db.records(sql, marks).await?);
            }
            let is_under_way = |it: &Advisory| matches!(it.state, AdvisoryState::Running | AdvisoryState::Paused);
            reviews.sort_by_key(|review| Reverse((review.advisory().is_some_and(is_under_way), review.updated_at)));
            let mut reviews: Vec<_> =
                reviews.iter().filter_map(|review| Some((review.id, review.advisory()?.clone()))).collect();
            reviews.truncate(latest + reviews.iter().filter(|(_, advisory)| is_under_way(advisory)).count());
            Ok(reviews)
        })
        .await
    }
}
