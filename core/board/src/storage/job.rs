//! Queueing a write, and running it in its group.

use countersign_protocol::{BoardKey, Code, Problem};
use countersign_store::{Error, Job};
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio::sync::oneshot;

use super::{Group, Need, Replay};
use crate::{Board, Stop, disk_full, unavailable};

/// What a write locks first.
#[derive(Clone, Copy)]
pub enum Lane {
    Board(BoardKey),
    /// The same, for a command that says what it will load.
    Loading(Need),
    /// Accounts, and the list of boards.
    Installation,
}

impl Lane {
    fn board(self) -> Option<BoardKey> {
        match self {
            Self::Board(key) => Some(key),
            Self::Loading(need) => Some(need.board()),
            Self::Installation => None,
        }
    }
}

struct Write<I, T, F> {
    lane: Lane,
    replay: Option<Replay>,
    input: I,
    command: F,
    answer: Option<Result<T, Problem>>,
    reply: oneshot::Sender<Result<T, Problem>>,
}

impl Board {
    /// Answers once the command is durable. A command must refuse before it writes anything, and
    /// may run twice (see [`Job::run`]), which is why it only borrows its input.
    pub(crate) async fn write<I, T, F>(
        &self,
        lane: Lane,
        replay: Option<Replay>,
        input: I,
        command: F,
    ) -> Result<T, Problem>
    where
        I: Send + Sync + 'static,
        T: Serialize + DeserializeOwned + Send + Sync + 'static,
        F: for<'a> Fn(&'a mut Group, &'a I) -> BoxFuture<'a, Result<T, Stop>> + Send + Sync + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let board = lane.board();
        let name = board.as_ref().map_or("", BoardKey::as_str);
        self.writer.submit(name, Box::new(Write { lane, replay, input, command, answer: None, reply })).await;
        answer.await.unwrap_or_else(|_| Err(unavailable()))
    }
}

impl<I, T, F> Job<Group> for Write<I, T, F>
where
    I: Send + Sync,
    T: Serialize + DeserializeOwned + Send + Sync,
    F: for<'a> Fn(&'a mut Group, &'a I) -> BoxFuture<'a, Result<T, Stop>> + Send + Sync,
{
    fn announce(&self, group: &mut Group) {
        if let Lane::Loading(need) = self.lane {
            group.ahead.expect(need);
        }
        if let Some(replay) = &self.replay {
            group.replays.expect(replay);
        }
    }

    fn run<'a>(&'a mut self, group: &'a mut Group) -> BoxFuture<'a, Result<(), Error>> {
        Box::pin(async move {
            match self.lane.board() {
                None => group.db.execute("SELECT 1 FROM installation {locking installation}", vec![]).await?,
                Some(key) => drop(answer_of(group.change(key).await)?),
            }
            if let Some(replay) = &self.replay
                && let Some(first) = group.replays.first_answer(&mut group.db, replay).await?
            {
                self.answer = Some(first);
                return Ok(());
            }
            let answer = self.answer.insert(answer_of((self.command)(group, &self.input).await)?);
            let provisional = std::mem::take(&mut group.answer_is_provisional);
            if let Some(replay) = self.replay.as_ref().filter(|_| !provisional) {
                group.replays.keep(replay, answer)?;
            }
            Ok(())
        })
    }

    fn committed(self: Box<Self>) {
        if let Some(answer) = self.answer {
            // The caller may have hung up.
            let _ = self.reply.send(answer);
        }
    }

    fn failed(self: Box<Self>, error: &Error) {
        let unsure = "The database did not confirm this, so it may or may not have been saved. Try again shortly; \
                      with the same Idempotency-Key, that is safe.";
        let _ =
            self.reply.send(Err(if error.is_disk_full() { disk_full() } else { Code::Unavailable.because(unsure) }));
    }
}

/// A refusal is an answer. Only a failure undoes the group.
fn answer_of<T>(outcome: Result<T, Stop>) -> Result<Result<T, Problem>, Error> {
    match outcome {
        Ok(answer) => Ok(Ok(answer)),
        Err(Stop::Refused(problem)) => Ok(Err(problem)),
        Err(Stop::Failed(error)) => Err(error),
    }
}
