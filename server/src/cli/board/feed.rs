//! Waiting on the inbox, and following the log.

use std::time::{Duration, Instant};

use anyhow::Result;
use countersign_client::Error;
use countersign_protocol::text::excerpt;
use countersign_protocol::{Following, Inbox, InboxEntry, InboxQuery, Takes, limits};

use super::input::word;
use super::{OnBoard, Session, show};
use crate::cli::terminal::table;

#[derive(clap::Args)]
pub struct Patience {
    /// Wait for something: for ever, or for this many seconds
    #[arg(long, value_name = "SECONDS", num_args = 0..=1, default_missing_value = "4294967295", value_parser = seconds)]
    wait: Option<u32>,
}

#[derive(clap::Args)]
pub struct InboxOptions {
    #[command(flatten)]
    patience: Patience,
    /// Which of the tasks that anyone may claim to list
    #[arg(long, value_parser = word::<Takes>())]
    takes: Option<Takes>,
    /// Go on from where the page before ended
    #[arg(long, value_name = "CURSOR")]
    after: Option<String>,
}

#[derive(clap::Args)]
#[command(after_help = "With --json, each event is one line.")]
pub struct EventOptions {
    #[command(flatten)]
    board: OnBoard,
    /// Every event after this number [default: the last 20]
    #[arg(long, value_name = "SEQ")]
    after: Option<i64>,
    /// Keep printing new events, across restarts of the server
    #[arg(long, short)]
    follow: bool,
}

fn seconds(text: &str) -> Result<u32, &'static str> {
    text.parse().map_err(|_| "give a number of seconds, or nothing. To claim one task, leave --wait out")
}

impl Patience {
    /// One request can wait only so long, so this makes as many as it takes.
    pub async fn until<T>(
        &self,
        ask: impl AsyncFn(Option<i64>) -> Result<T, Error>,
        is_enough: impl Fn(&T) -> bool,
    ) -> Result<T, Error> {
        let began = Instant::now();
        loop {
            let left = i64::from(self.wait.unwrap_or_default()) - began.elapsed().as_secs() as i64;
            let answer = ask(Some(left.clamp(0, limits::WAIT_SECONDS))).await?;
            if is_enough(&answer) || left <= limits::WAIT_SECONDS {
                return Ok(answer);
            }
        }
    }
}

pub async fn inbox(session: &Session, InboxOptions { patience, takes, after }: InboxOptions) -> Result<bool> {
    let ask = async |wait| {
        session.client.inbox(&InboxQuery { wait, takes, after: after.clone(), ..InboxQuery::default() }).await
    };
    let inbox = patience.until(ask, |inbox| !inbox.items.is_empty()).await?;
    let row = |entry: &InboxEntry| {
        let confirm =
            if entry.confirm.is_empty() { String::new() } else { format!(" Confirm {}.", entry.confirm.join(",")) };
        [entry.task.to_string(), entry.reason.to_string(), excerpt(&entry.title), entry.detail.clone() + &confirm]
    };
    session.show(&inbox, |Inbox { items, next, .. }| match items.is_empty() {
        true => "Nothing needs you now.".into(),
        false => table(["TASK", "REASON", "TITLE", "WHAT TO DO"], items.iter().map(row)) + &show::more(next),
    });
    Ok(!inbox.items.is_empty())
}

pub async fn events(session: &Session, EventOptions { board, after, follow }: EventOptions) -> Result<()> {
    let client = &session.client;
    let board = client.board(board.key(client).await?).await?;
    let mut seq = after.unwrap_or((board.seq - 20).max(0));
    loop {
        let query = Following {
            after: Some(seq.to_string()),
            limit: Some(limits::PAGE as i64),
            wait: follow.then_some(limits::WAIT_SECONDS),
        };
        let page = match client.events(board.key, &query).await {
            Err(error) if follow && error.may_pass() => {
                tokio::time::sleep(Duration::from_secs(1)).await;
                continue;
            }
            page => page?,
        };
        for event in page.items {
            seq = event.seq;
            session.show(event, show::event);
        }
        if page.next.is_none() && !follow {
            return Ok(());
        }
    }
}
