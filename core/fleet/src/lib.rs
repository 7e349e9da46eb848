//! Starts an agent's harness when its inbox has something for it, and at no other time.
//!
//! `watch` waits on one agent's inbox, `schedule` says who may wake, `wake` runs one harness to its
//! end in a `workplace`, and `process` makes sure that it has one. The fleet decides nothing for an agent: it claims for itself.

mod config;
mod harness;
mod init;
mod private_file;
mod process;
mod relay;
mod schedule;
mod usage;
mod wake;
mod watch;
mod workplace;

use std::fs::File;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use countersign_client::Client;
use countersign_protocol::{InboxEntry, InboxQuery, NewWake, Takes, TaskId, limits};
use tokio_util::sync::CancellationToken;

pub use config::{Agent, Config, Limits};
pub use harness::Harness;
pub use init::{add, init, installed, reviewers};
pub use private_file::write_private;
pub use schedule::spent_today;
pub use wake::abandon;

/// What a fleet has to tell whoever runs it.
pub enum News<'a> {
    Woke { agent: &'a str, entry: &'a InboxEntry },
    Ended { agent: &'a str, wake: &'a NewWake },
    Notice(String),
}

pub struct Fleet {
    config: Config,
    client: Client,
    /// Held for as long as any of its harnesses may be running.
    lock: File,
    schedule: schedule::Schedule,
    stopping: CancellationToken,
    tell: Box<dyn Fn(News) + Send + Sync>,
}

impl Fleet {
    /// Checks every harness and token, and frees what an earlier run left.
    pub async fn start(config: Config, tell: impl Fn(News) + Send + Sync + 'static) -> Result<Self> {
        let (client, lock) = (Client::new(&config.url, "")?, lock(&config.path).await?);
        let mut spent = Vec::new();
        for agent in &config.agents {
            let client = client.acting_as(agent.token.as_str());
            agent.check(&client, &config).await?;
            wake::end_runs(&client, &agent.name, wake::Parting::Release("Its fleet was restarted.")).await?;
            spent.extend(spent_today(&client, &agent.name).await?);
        }
        let schedule = schedule::Schedule::new(config.limits.clone(), spent);
        Ok(Self { config, client, lock, schedule, stopping: CancellationToken::new(), tell: Box::new(tell) })
    }

    /// Runs until `stop` is done, and then until every harness has ended and given its slot back.
    pub async fn run(&self, stop: impl Future<Output = ()>) -> Result<()> {
        let mut watching = std::pin::pin!(futures_util::future::join_all(
            self.config.agents.iter().map(|agent| watch::watch(self, agent))
        ));
        tokio::select! {
            _ = &mut watching => bail!("no agent has a token that works any more"),
            () = stop => self.stopping.cancel(),
        }
        watching.await;
        Ok(())
    }

    /// Wakes, once and together, each agent for whom a slot of `task` is kept. It ends early when `stop` is done.
    pub async fn wake_for(&self, task: TaskId, stop: impl Future<Output = ()>) -> Result<()> {
        let query =
            InboxQuery { takes: Some(Takes::Nothing), limit: Some(limits::PAGE as i64), ..InboxQuery::default() };
        let mut wakes = Vec::new();
        for agent in &self.config.agents {
            let client = self.client.acting_as(agent.token.as_str());
            let Some(entry) = client.inbox(&query).await?.items.into_iter().find(|entry| entry.task == task) else {
                bail!(
                    "{} can't take {task}. {}",
                    agent.name,
                    client.task(task).await?.you.cannot_claim.unwrap_or_default()
                );
            };
            if let Err(schedule::Refusal::Capped(cap)) = self.schedule.begin(agent, &entry) {
                bail!("the reviewers have reached their cap of {cap}; raise it in {}", self.config.path.display());
            }
            wakes.push(async move {
                let report = wake::wake(self, agent, &client, &entry).await;
                (self.tell)(News::Ended { agent: &agent.name, wake: &report });
            });
        }
        let mut waking = std::pin::pin!(futures_util::future::join_all(wakes));
        tokio::select! {
            _ = &mut waking => return Ok(()),
            () = stop => self.stopping.cancel(),
        }
        waking.await;
        bail!("stopped, with every slot given back; run the same command to carry on")
    }
}

fn open_lock(config: &Path) -> Result<File> {
    let path = config.with_extension("lock");
    File::create(&path).with_context(|| format!("can't write {}", path.display()))
}

pub fn is_running(config: &Path) -> Result<bool> {
    Ok(open_lock(config)?.try_lock().is_err())
}

/// A killed fleet's watchdogs hold the lock for a moment more, while they clean up.
async fn lock(config: &Path) -> Result<File> {
    let file = open_lock(config)?;
    for _ in 0..40 {
        if file.try_lock().is_ok() {
            return Ok(file);
        }
        tokio::time::sleep(Duration::from_millis(100)).await;
    }
    bail!("the agents of {} are running already; wait for that command, or stop it", config.display())
}
