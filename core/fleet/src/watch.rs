//! One agent's loop: wait on its inbox, wake it, and back off when that was in vain.

use std::collections::BTreeMap;
use std::time::Duration;

use countersign_client::Client;
use countersign_protocol::{Inbox, InboxEntry, InboxQuery, InboxReason, TaskId, Timestamp, WakeOutcome, limits};
use tokio::time::Instant;

use crate::schedule::{Refusal, now};
use crate::{Agent, Fleet, News, wake};

/// After this many wakes for one and the same thing, an agent is left alone about it.
const MOST_TRIES: u32 = 5;
const FORGOTTEN_AFTER: Duration = Duration::from_secs(30 * 86_400);
/// How long an agent leaves a task of its own to the fleet's other agents.
const OWNER_WAITS_MS: i64 = 60_000;

/// Something that an agent was woken for, and that was still there afterwards.
struct Lingering {
    tries: u32,
    /// The task as the wake left it. Anyone's change since is a reason to look again.
    since: Timestamp,
    again_at: Instant,
}

struct Watcher<'a> {
    fleet: &'a Fleet,
    agent: &'a Agent,
    client: Client,
    lingering: BTreeMap<(TaskId, String), Lingering>,
    /// Wakes in a row that got nowhere, whatever they were for: a harness that can't sign in fails at all of them.
    fruitless: u32,
    last_notice: Option<String>,
}

fn key(entry: &InboxEntry) -> (TaskId, String) {
    (entry.task, entry.detail.clone())
}

pub async fn watch(fleet: &Fleet, agent: &Agent) {
    let client = fleet.client.acting_as(agent.token.as_str());
    let mut watcher = Watcher { fleet, agent, client, lingering: BTreeMap::new(), fruitless: 0, last_notice: None };
    while let Some(Some(entry)) = fleet.stopping.run_until_cancelled(watcher.next_entry()).await {
        let report = wake::wake(fleet, agent, &watcher.client, &entry).await;
        let outcome = report.outcome;
        (fleet.tell)(News::Ended { agent: &agent.name, wake: &report });
        fleet.schedule.end(agent, report);
        fleet.stopping.run_until_cancelled(watcher.recover(&entry, outcome)).await;
    }
}

impl Watcher<'_> {
    /// Waits for something that the agent may be woken for, and takes its place in the schedule.
    async fn next_entry(&mut self) -> Option<InboxEntry> {
        let mut inbox = self.inbox(None).await?;
        loop {
            let (a_wake_ended, mut is_queued) = (self.fleet.schedule.changes(), false);
            let mut due: Vec<&InboxEntry> = inbox.items.iter().filter(|entry| self.is_due(entry)).collect();
            due.sort_by_key(|entry| self.lingering.get(&key(entry)).map(|it| it.tries));
            for entry in due {
                match self.fleet.schedule.begin(self.agent, entry) {
                    Ok(()) => return Some(entry.clone()),
                    Err(Refusal::Busy) => is_queued = true,
                    Err(Refusal::Capped(cap)) => self.notice(format!("waits: the fleet has reached its cap of {cap}")),
                }
            }
            // The wait also ends by itself, which is when back-offs and caps are looked at again.
            inbox = tokio::select! {
                inbox = self.inbox(Some(inbox.version.clone())) => inbox?,
                () = a_wake_ended, if is_queued => self.inbox(None).await?,
            };
        }
    }

    fn is_due(&self, entry: &InboxEntry) -> bool {
        let others_may = || {
            self.fleet.config.agents.iter().any(|other| other.name != self.agent.name && other.takes.includes(entry))
        };
        if !entry.personal && entry.owner == self.agent.name && now().0 - entry.since.0 < OWNER_WAITS_MS && others_may()
        {
            return false;
        }
        self.lingering
            .get(&key(entry))
            .is_none_or(|it| it.tries < MOST_TRIES && (it.since != entry.since || it.again_at <= Instant::now()))
    }

    async fn recover(&mut self, entry: &InboxEntry, outcome: Option<WakeOutcome>) -> Option<()> {
        if outcome == Some(WakeOutcome::Stopped) {
            return None;
        }
        self.lingering.retain(|_, it| it.again_at.elapsed() < FORGOTTEN_AFTER);
        // An owner that has just asked for a fix needn't be woken to be told that it is outstanding.
        let lingers = |left: &&InboxEntry| {
            left.task == entry.task && (left.detail == entry.detail || left.reason == InboxReason::Recheck)
        };
        for left in self.inbox(None).await?.items.iter().filter(lingers) {
            let tries = self.lingering.get(&key(left)).map_or(1, |it| it.tries + 1);
            let again_at = Instant::now() + Duration::from_secs(15 << (2 * tries));
            self.lingering.insert(key(left), Lingering { tries, since: left.since, again_at });
            if tries == MOST_TRIES {
                self.notice(format!("is not woken for {} again: {tries} wakes didn't settle it", left.task));
                if left.reason == InboxReason::Claim {
                    let _ =
                        self.client.pass(left.task, &"Its fleet woke it for this five times, in vain.".into()).await;
                }
            }
        }
        self.fruitless = if outcome == Some(WakeOutcome::Progressed) { 0 } else { self.fruitless + 1 };
        if self.fruitless > 0 {
            let rest = 5 << (self.fruitless - 1).min(9);
            self.notice(format!("rests for {rest} s"));
            tokio::time::sleep(Duration::from_secs(rest)).await;
        }
        Some(())
    }

    /// With `unless`, waits for a change. Nothing, once the agent's token no longer works.
    async fn inbox(&mut self, unless: Option<String>) -> Option<Inbox> {
        let query = InboxQuery {
            wait: unless.as_ref().map(|_| limits::WAIT_SECONDS),
            unless,
            takes: Some(self.agent.takes),
            ..InboxQuery::default()
        };
        loop {
            match self.client.inbox(&query).await {
                Ok(inbox) => return Some(inbox),
                Err(error) if error.may_pass() => self.notice(format!("keeps trying: {error}")),
                Err(error) => {
                    self.notice(format!("is out of the fleet: {error}"));
                    return None;
                }
            }
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    }

    fn notice(&mut self, text: String) {
        if self.last_notice.replace(text.clone()).as_ref() != Some(&text) {
            (self.fleet.tell)(News::Notice(format!("{} {text}", self.agent.name)));
        }
    }
}
