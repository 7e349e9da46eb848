//! Who may wake now: within the caps, and no more agents for a task than it has slots for.

use std::time::{SystemTime, UNIX_EPOCH};

use countersign_client::{Client, Error};
use countersign_protocol::text::grouped;
use countersign_protocol::{
    InboxEntry, InboxReason, NewWake, Paging, TaskId, TaskKind, Timestamp, Usd, Wake, WakeTotals, limits,
};
use tokio::sync::watch;

use crate::{Agent, Limits};

const DAY_MS: i64 = 86_400_000;

pub struct Schedule {
    limits: Limits,
    state: watch::Sender<State>,
}

struct State {
    awake: Vec<Awake>,
    ended: Vec<Wake>,
}

struct Awake {
    agent: String,
    harness: String,
    task: TaskId,
}

pub enum Refusal {
    /// Until another wake ends.
    Busy,
    /// Says which daily cap.
    Capped(String),
}

pub fn now() -> Timestamp {
    Timestamp(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
}

/// From the server's records, so that starting the fleet again resets no cap.
pub async fn spent_today(client: &Client, agent: &str) -> Result<Vec<Wake>, Error> {
    let (mut wakes, mut paging) = (Vec::new(), Paging { limit: Some(limits::PAGE as i64), after: None });
    loop {
        let page = client.wakes(agent, &paging).await?;
        let (listed, before) = (page.items.len(), wakes.len());
        wakes.extend(page.items.into_iter().filter(|wake| now().0 - wake.ended_at.0 < DAY_MS));
        paging.after = page.next.filter(|_| wakes.len() - before == listed);
        if paging.after.is_none() {
            return Ok(wakes);
        }
    }
}

impl Limits {
    /// The daily cap that these wakes have reached, if any.
    pub fn reached_by(&self, today: &WakeTotals) -> Option<String> {
        let cost = Usd::from_dollars(self.usd_per_day).unwrap_or(Usd(u64::MAX));
        if today.wakes >= self.wakes_per_day {
            Some(format!("wakes_per_day, {}", self.wakes_per_day))
        } else if today.cost_usd >= cost {
            Some(format!("usd_per_day, {}", cost.shown()))
        } else {
            (today.tokens >= self.tokens_per_day).then(|| format!("tokens_per_day, {}", grouped(self.tokens_per_day)))
        }
    }
}

impl Schedule {
    pub fn new(limits: Limits, ended: Vec<Wake>) -> Self {
        Self { limits, state: watch::Sender::new(State { awake: vec![], ended }) }
    }

    /// It changes whenever a wake ends.
    pub fn changes(&self) -> impl Future<Output = ()> + use<> {
        let mut changes = self.state.subscribe();
        async move { drop(changes.changed().await) }
    }

    pub fn begin(&self, agent: &Agent, entry: &InboxEntry) -> Result<(), Refusal> {
        let mut answer = Err(Refusal::Busy);
        self.state.send_if_modified(|State { awake, ended }| {
            ended.retain(|wake| now().0 - wake.ended_at.0 < DAY_MS);
            let mut today = WakeTotals { wakes: awake.len() as u64, ..WakeTotals::default() };
            ended.iter().for_each(|wake| today.add(&wake.report));
            // Those that were woken for it and have not claimed yet.
            let coming: Vec<&Awake> = awake
                .iter()
                .filter(|other| other.task == entry.task && !entry.holders.contains(&other.agent))
                .collect();
            let has_twin =
                entry.kind == TaskKind::Review && coming.iter().any(|other| other.harness == agent.harness_name);
            let is_covered = entry.reason == InboxReason::Claim
                && !entry.personal
                && (coming.len() as u32 >= entry.open_slots || has_twin);
            if let Some(cap) = self.limits.reached_by(&today) {
                answer = Err(Refusal::Capped(cap));
            } else if awake.len() < self.limits.concurrent_wakes && !is_covered {
                awake.push(Awake { agent: agent.name.clone(), harness: agent.harness_name.clone(), task: entry.task });
                answer = Ok(());
            }
            false
        });
        answer
    }

    pub fn end(&self, agent: &Agent, report: NewWake) {
        self.state.send_modify(|state| {
            state.awake.retain(|awake| awake.agent != agent.name);
            state.ended.push(Wake { ended_at: now(), report });
        });
    }
}
