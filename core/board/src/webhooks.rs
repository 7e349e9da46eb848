//! A board's outgoing webhook: its setting, and what it has still to tell. The server does the sending.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::rules::Actor;
use countersign_protocol::{BoardKey, EventKind, Problem, Timestamp, Turn, Webhook, limits};
use countersign_store::{Db, Json, values};
use serde::{Deserialize, Serialize};

use crate::accounts::Account;
use crate::live::read_log;
use crate::storage::{BoardRow, Lane, load_tasks};
use crate::{Board, Caller, Stop, boards, read};

/// Longer than a try can take.
const LEASE_MS: i64 = 30_000;
/// With waits that double up to an hour, this is about a day.
const MOST_TRIES: u32 = 35;

#[derive(Clone, Serialize, Deserialize)]
struct Record {
    url: String,
    secret: [u8; 32],
    /// The last event that has been told, or had nothing to tell.
    seq: i64,
    /// The end of the message that is being tried, so that a retry is the same message.
    until: Option<i64>,
    failures: u32,
    shown: Webhook,
}

pub struct Delivery {
    pub board: BoardKey,
    pub url: String,
    pub secret: [u8; 32],
    /// The last event that it covers.
    pub seq: i64,
    pub turns: Vec<Turn>,
    pub now: Timestamp,
}

async fn load(db: &mut Db, key: BoardKey) -> Result<Option<Record>, Stop> {
    Ok(db.records("SELECT record FROM webhooks WHERE board = $1", values![key.as_str()]).await?.pop())
}

async fn save(db: &mut Db, key: BoardKey, record: &Record, due_in: i64) -> Result<(), Stop> {
    let sql = "INSERT INTO webhooks (board, due_at, record) SELECT $1, now + $2, $3 FROM clock WHERE true \
               ON CONFLICT (board) DO UPDATE SET due_at = excluded.due_at, record = excluded.record";
    Ok(db.execute(sql, values![key.as_str(), due_in, Json(record)]).await?)
}

impl Board {
    /// Sets it and gives its new secret, or with `None` removes it.
    pub async fn set_webhook(
        &self,
        caller: &Caller,
        key: BoardKey,
        url: Option<&str>,
    ) -> Result<Option<[u8; 32]>, Problem> {
        self.reading(caller, key).await?;
        caller.require_operator_in_person("Setting a webhook")?;
        let record = |text: &str| {
            let url = text
                .trim()
                .parse::<url::Url>()
                .ok()
                .filter(|url| matches!(url.scheme(), "http" | "https") && text.len() <= limits::SENTENCE_CHARS);
            let url = url.ok_or_else(|| Problem::invalid("url", "must be an address like https://example.com/hook"))?;
            let mut secret = [0; 32];
            getrandom::fill(&mut secret).expect("the system has a source of randomness");
            let shown = Webhook { host: url.host_str().unwrap_or_default().into(), delivered_at: None, fault: None };
            Ok::<_, Problem>(Record { url: url.into(), secret, seq: 0, until: None, failures: 0, shown })
        };
        self.write(
            Lane::Board(key),
            None,
            (caller.name().to_owned(), url.map(record).transpose()?),
            move |group, (by, record)| {
                Box::pin(async move {
                    let detail = if record.is_some() { "a new webhook" } else { "no webhook" };
                    let seq = boards::log(group, key, EventKind::BoardEdited, by, detail.into()).await?.seq;
                    match record {
                        Some(record) => save(&mut group.db, key, &Record { seq, ..record.clone() }, 0).await?,
                        None => {
                            group.db.execute("DELETE FROM webhooks WHERE board = $1", values![key.as_str()]).await?
                        }
                    }
                    Ok(record.as_ref().map(|record| record.secret))
                })
            },
        )
        .await
    }

    pub async fn webhook(&self, caller: &Caller, key: BoardKey) -> Result<Option<Webhook>, Problem> {
        caller.require_operator("Reading a webhook")?;
        Ok(read(load(&mut self.store.reader(), key)).await?.map(|record| record.shown))
    }

    /// The messages that are due. Each is this server's to send, and then to pass to [`Self::delivered`].
    pub async fn due_deliveries(&self) -> Result<Vec<Delivery>, Problem> {
        read(async {
            let (mut db, mut due) = (self.store.reader(), Vec::new());
            for row in db.rows("SELECT board, record FROM webhooks, clock WHERE due_at <= now", vec![]).await? {
                let (Ok(key), record) = (row.text(0)?.parse(), row.json::<Record>(1)?) else { continue };
                let board = BoardRow::read(&mut db, key).await?;
                let seq = record.until.unwrap_or(board.record.seq.min(record.seq + limits::PAGE as i64));
                if seq > record.seq && self.take_delivery(key, record.seq, seq).await? {
                    let turns = turns(&mut db, key, record.seq, seq).await?;
                    due.push(Delivery {
                        board: key,
                        url: record.url,
                        secret: record.secret,
                        seq,
                        turns,
                        now: board.clock.now,
                    });
                }
            }
            Ok(due)
        })
        .await
    }

    async fn take_delivery(&self, key: BoardKey, after: i64, until: i64) -> Result<bool, Problem> {
        self.write(Lane::Board(key), None, (), move |group, ()| {
            Box::pin(async move {
                let sql = "SELECT record FROM webhooks, clock WHERE board = $1 AND due_at <= now";
                let due: Option<Record> = group.db.records(sql, values![key.as_str()]).await?.pop();
                let Some(record) = due.filter(|record| record.seq == after) else { return Ok(false) };
                save(&mut group.db, key, &Record { until: Some(until), ..record }, LEASE_MS).await.map(|()| true)
            })
        })
        .await
    }

    pub async fn delivered(&self, delivery: Delivery, outcome: Result<(), String>) -> Result<(), Problem> {
        self.write(Lane::Board(delivery.board), None, (delivery, outcome), |group, (delivery, outcome)| {
            Box::pin(async move {
                let same = |record: &Record| record.secret == delivery.secret && record.until == Some(delivery.seq);
                let Some(mut record) = load(&mut group.db, delivery.board).await?.filter(same) else { return Ok(()) };
                record.failures = if outcome.is_ok() { 0 } else { (record.failures + 1) % MOST_TRIES };
                if !delivery.turns.is_empty() {
                    record.shown.fault = outcome.clone().err();
                    record.shown.delivered_at = outcome.is_ok().then_some(delivery.now).or(record.shown.delivered_at);
                }
                if record.failures == 0 {
                    (record.seq, record.until) = (delivery.seq, None);
                }
                let wait = if record.failures == 0 { 0 } else { (500_i64 << record.failures).min(3_600_000) };
                save(&mut group.db, delivery.board, &record, wait).await
            })
        })
        .await
    }
}

/// Whose turn these events made it. Nobody hears of what only they did themselves.
async fn turns(db: &mut Db, key: BoardKey, after: i64, until: i64) -> Result<Vec<Turn>, Stop> {
    use EventKind::{RunCheckpointed, RunClaimed, TaskCommented, TaskPassed};
    let mut actors = BTreeMap::<u32, BTreeSet<Option<String>>>::new();
    for event in read_log(db, key, after, (until - after) as usize).await? {
        for task in event
            .concerns()
            .filter(|_| !matches!(event.kind, RunClaimed | RunCheckpointed | TaskCommented | TaskPassed))
        {
            actors.entry(task.number).or_default().insert(event.actor.clone());
        }
    }
    let people: Vec<Actor> = Account::all(db)
        .await?
        .iter()
        .filter(|account| account.agent.is_none())
        .filter_map(|person| person.on(key, false))
        .collect();
    let mut turns = Vec::new();
    for task in load_tasks(db, key, actors.keys().copied().collect::<Vec<_>>()).await? {
        let is_news_to = |person: &str| actors[&task.id.number].iter().any(|actor| actor.as_deref() != Some(person));
        let turn = |(person, reason): (&str, _)| {
            Some(Turn { person: person.into(), reason, task: task.id, title: task.public_title()? })
        };
        turns.extend(task.public_turns(&people).filter(|(person, _)| is_news_to(person)).filter_map(turn));
    }
    Ok(turns)
}
