//! The example: two analyses, a summary and two independent reviews, played by scripts.
//!
//! Every actor is a script that uses the public API with a token of its own. They really compute: the
//! counts come from the table, and findings come from recomputing what was submitted. The summary
//! divides by the wrong number on purpose. Only the suggested protocol change is fixed text.

mod owner;
mod reviewers;
mod summary;
mod table;
mod workers;

use std::time::Duration;

use countersign_client::Client;
use countersign_protocol::{BoardKey, Code, ItemId, NewAgent, Problem, TaskId};

pub use table::{Table, TableError};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Api(#[from] countersign_client::Error),
    #[error("the example can't go on: {0}")]
    Derailed(String),
}

type Result<T> = std::result::Result<T, Error>;

/// Slow enough for a person to follow on the board.
pub const PACE: Duration = Duration::from_millis(1200);

/// Each script's part, and the harness that it is registered under.
const PARTS: [(&str, &str); 5] = [
    ("owner", "script"),
    ("worker-1", "script"),
    ("worker-2", "script"),
    ("reviewer-1", "script-recount"),
    ("reviewer-2", "script-crosscheck"),
];

struct Script {
    name: String,
    harness: String,
    client: Client,
}

/// The scripts, registered on one board.
pub struct Cast {
    board: BoardKey,
    scripts: Vec<Script>,
}

/// What every script shares while the example plays.
struct Stage<'a> {
    board: BoardKey,
    table: &'a Table,
    pace: Duration,
    narrate: &'a (dyn Fn(&str) + Sync),
}

impl Stage<'_> {
    /// Tells of a step, and gives a person time to see it.
    async fn beat(&self, script: &Script, did: String) {
        (self.narrate)(&format!("{} {did}", script.name));
        tokio::time::sleep(self.pace).await;
    }
}

impl Cast {
    /// `register` adds an agent on a person's behalf, and gives its token.
    pub async fn hire<Registered>(
        board: BoardKey,
        server: &Client,
        register: impl Fn(NewAgent) -> Registered,
    ) -> Result<Self>
    where
        Registered: Future<Output = countersign_client::Result<countersign_protocol::Agent>>,
    {
        let mut scripts = Vec::new();
        for (part, harness) in PARTS {
            // Names are never reused, and the example may have run here before.
            for attempt in 1.. {
                let name = if attempt == 1 { format!("script-{part}") } else { format!("script{attempt}-{part}") };
                match register(NewAgent { name, harness: harness.into(), boards: vec![board], ..NewAgent::default() })
                    .await
                {
                    Err(countersign_client::Error::Refused(Problem { code: Code::AlreadyExists, .. })) => {}
                    registered => {
                        let agent = registered?;
                        let client = server.acting_as(agent.token.unwrap_or_default());
                        scripts.push(Script { name: agent.name, harness: agent.harness, client });
                        break;
                    }
                }
            }
        }
        Ok(Self { board, scripts })
    }

    /// Plays until a person must decide, and gives the item that waits for them.
    pub async fn play(&self, table: &Table, pace: Duration, narrate: &(dyn Fn(&str) + Sync)) -> Result<ItemId> {
        let stage = &Stage { board: self.board, table, pace, narrate };
        let [owner, first, second, recounter, crosschecker] = std::array::from_fn(|part| &self.scripts[part]);
        let [islands, species, summary, review]: [TaskId; 4] = owner::publish(stage, owner).await?;

        tokio::try_join!(
            workers::count(stage, first, islands, table::ISLAND),
            workers::count(stage, second, species, table::SPECIES)
        )?;
        owner::close_counts(stage, owner, islands).await?;
        owner::close_counts(stage, owner, species).await?;
        workers::summarize(stage, first, summary).await?;
        owner::close_summary(stage, owner, summary).await?;

        let runs =
            [reviewers::claim(stage, recounter, review).await?, reviewers::claim(stage, crosschecker, review).await?];
        reviewers::recount(stage, recounter, runs[0], summary).await?;
        reviewers::crosscheck(stage, crosschecker, runs[1], summary).await?;
        owner::decide(stage, owner, review, summary).await
    }
}

impl Script {
    /// The text of the one artifact in a task's current submission.
    async fn submitted_text(&self, id: TaskId) -> Result<String> {
        let task = self.client.task(id).await?;
        let artifact = task.submissions().flat_map(|run| &run.artifacts).next();
        Ok(self
            .client
            .artifact(id, artifact.ok_or_else(|| Error::Derailed(format!("{id} has no submitted file")))?)
            .await?)
    }
}
