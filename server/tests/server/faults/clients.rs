//! Agents that send each write until they have an answer, and note what they were told.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use countersign_client::Client;
use countersign_protocol::{Event, EventKind, Following};
use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::checker::{Fact, Seen};
use crate::app::input;

const AGENTS: usize = 12;

pub struct Dice(DefaultHasher);

impl Dice {
    pub fn new(seed: impl Hash) -> Self {
        let mut hasher = DefaultHasher::new();
        seed.hash(&mut hasher);
        Self(hasher)
    }

    pub fn below(&mut self, bound: usize) -> usize {
        self.0.write_u8(0);
        self.0.finish() as usize % bound
    }
}

pub struct Clients {
    pub owner: Client,
    tokens: Vec<String>,
    http: reqwest::Client,
    seen: watch::Sender<Seen>,
    turned_away: watch::Sender<()>,
    done: AtomicBool,
}

impl Clients {
    pub async fn hire(url: &str, token: &str) -> Self {
        let (owner, mut tokens) = (Client::new(url, token).unwrap(), Vec::new());
        owner.create_board(&input(json!({"key": "F", "name": "Faults"}))).await.unwrap();
        for number in 0..AGENTS {
            let agent = input(json!({"name": format!("agent-{number}"), "harness": "test", "boards": ["F"]}));
            tokens.push(owner.register_agent(&agent).await.unwrap().token.unwrap());
        }
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { owner, tokens, http, seen: Default::default(), turned_away: Default::default(), done: false.into() }
    }

    pub async fn until_more_are_acknowledged(&self, more: usize) {
        let goal = self.seen.borrow().acknowledged.len() + more;
        self.seen.subscribe().wait_for(|seen| seen.acknowledged.len() >= goal).await.unwrap();
    }

    pub async fn until_one_is_turned_away(&self) {
        self.turned_away.subscribe().changed().await.unwrap();
    }

    pub async fn work_during(&self, seed: u64, breaking: impl Future<Output = ()>) -> Seen {
        let breaking = async {
            breaking.await;
            self.done.store(true, Ordering::Relaxed);
        };
        let working = join_all((0..AGENTS).map(|number| self.work(number, Dice::new((seed, number)))));
        tokio::join!(breaking, working, self.follow());
        self.seen.borrow().clone()
    }

    /// Tasks have fewer slots than there are agents who want them, and some runs are left to expire.
    async fn work(&self, agent: usize, mut dice: Dice) {
        let mut own = Vec::new();
        for round in (0..).take_while(|_| !self.done.load(Ordering::Relaxed)) {
            let word = format!("{agent}-{round}");
            let mut send = async |path: String, body, kind, text: &str| {
                let key = format!("{kind} {word}");
                let send = || self.write(agent, &path, &body, &key);
                // An impatient client sends a write again before the first has its answer.
                let answer = if dice.below(8) > 0 { send().await } else { same(tokio::join!(send(), send())) }?;
                let id = answer["id"].as_str().unwrap().to_owned();
                self.seen.send_modify(|seen| seen.acknowledged.push(Fact { kind, id: id.clone(), text: text.into() }));
                Some(id)
            };
            if round % 3 == 0 {
                let lease = if round % 12 == 0 { 1 } else { 600 };
                let task =
                    json!({"title": word, "total_run_limit": 1 + (agent + round / 3) % 3, "lease_seconds": lease});
                own.extend(send("/boards/F/tasks".into(), task, EventKind::TaskPublished, &word).await);
            }
            let Some(run) =
                send("/boards/F/claim".into(), json!({}), EventKind::RunClaimed, &format!("agent-{agent}")).await
            else {
                continue;
            };
            send(format!("/runs/{run}/checkpoint"), json!({"note": word}), EventKind::RunCheckpointed, &word).await;
            if round % 7 > 0 {
                send(format!("/runs/{run}/submit"), json!({"summary": word}), EventKind::RunSubmitted, &word).await;
            }
            if own.len() > 2 {
                send(format!("/tasks/{}/close", own.remove(0)), json!({}), EventKind::TaskClosed, "").await;
            }
        }
    }

    /// Nothing for a refusal, or when there is nothing to claim.
    pub async fn write(&self, agent: usize, path: &str, body: &Value, key: &str) -> Option<Value> {
        loop {
            let request = self.http.post(format!("{}/api/v1{path}", self.owner.url())).bearer_auth(&self.tokens[agent]);
            let answer = async {
                let response = request.header("idempotency-key", key).json(body).send().await?;
                reqwest::Result::Ok((response.status().as_u16(), response.text().await?))
            };
            match answer.await {
                Ok((200, text)) => return serde_json::from_str(&text).unwrap(),
                Ok((204 | 409, _)) => return None,
                Ok((503, _)) => self.turned_away.send_replace(()),
                Ok(other) => panic!("{path}: {other:?}"),
                Err(_) => {}
            }
            self.seen.send_modify(|seen| seen.retries += 1);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    async fn follow(&self) {
        while !self.done.load(Ordering::Relaxed) {
            let after = self.seen.borrow().events.last().map(|event: &Event| event.seq.to_string());
            match self
                .owner
                .events("F".parse().unwrap(), &Following { after, wait: Some(1), ..Default::default() })
                .await
            {
                Ok(events) => self.seen.send_modify(|seen| seen.events.extend(events.items)),
                Err(_) => tokio::time::sleep(Duration::from_millis(20)).await,
            }
        }
    }
}

/// Only "nothing to claim" may be followed by another answer to the same key.
fn same((first, second): (Option<Value>, Option<Value>)) -> Option<Value> {
    assert!(first == second || first.is_none() || second.is_none(), "{first:?} {second:?}");
    first.or(second)
}
