//! Commands and reads on tasks, runs and items. Each loads, asks the rules, and saves.

mod advisory;
mod artifacts;
mod claims;
mod inbox;
mod items;
mod lifecycle;
mod overviews;
mod reads;
mod runs;
mod verification;

use countersign_protocol::rules::Actor;
use countersign_protocol::{BoardKey, Paging, Problem, Validate};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::storage::{Change, Lane, Need};
use crate::{Board, Caller, Stop};

/// What a command is about: a board, and if that is known, what it will load there.
pub(crate) struct Subject {
    board: BoardKey,
    need: Option<Need>,
}

impl From<BoardKey> for Subject {
    fn from(board: BoardKey) -> Self {
        Self { board, need: None }
    }
}

impl From<Need> for Subject {
    fn from(need: Need) -> Self {
        Self { board: need.board(), need: Some(need) }
    }
}

impl Board {
    /// The start of every command on a board: who may, and is the input well formed.
    pub(crate) async fn command<I, T, F>(
        &self,
        caller: &Caller,
        on: impl Into<Subject>,
        input: I,
        run: F,
    ) -> Result<T, Problem>
    where
        I: Validate + Send + Sync + 'static,
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
        F: for<'a> Fn(Change<'a>, &'a Actor, &'a I) -> BoxFuture<'a, Result<T, Stop>> + Send + Sync + 'static,
    {
        let on = on.into();
        caller.on(on.board)?;
        input.validate()?;
        self.checked_command(caller, on, input, run).await
    }

    /// For input that has been validated, or that no caller wrote.
    async fn checked_command<I, T, F>(
        &self,
        caller: &Caller,
        on: impl Into<Subject>,
        input: I,
        run: F,
    ) -> Result<T, Problem>
    where
        I: Send + Sync + 'static,
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
        F: for<'a> Fn(Change<'a>, &'a Actor, &'a I) -> BoxFuture<'a, Result<T, Stop>> + Send + Sync + 'static,
    {
        let Subject { board, need } = on.into();
        let actor = caller.on(board)?;
        self.write(
            need.map_or(Lane::Board(board), Lane::Loading),
            caller.replay(),
            (actor, input, run, caller.turn.hold()),
            move |group, (actor, input, run, _)| {
                Box::pin(async move { run(group.change(board).await?, actor, input).await })
            },
        )
        .await
    }
}

/// The position that a list's `after` names.
pub(crate) fn position(paging: &Paging) -> Result<Option<i64>, Problem> {
    paging.after.as_deref().map(|after| after.parse().map_err(|_| bad_cursor())).transpose()
}

fn bad_cursor() -> Problem {
    Problem::invalid("after", "must be the `next` of an earlier page")
}
