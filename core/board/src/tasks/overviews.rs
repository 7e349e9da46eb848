//! Reads across many tasks. Each looks at a bounded number, so none costs more as the board grows.

use std::collections::BTreeMap;

use countersign_protocol::rules::{Link, Mark, TaskRecord};
use countersign_protocol::{
    BoardKey, Card, Column, Event, EventKind, Graph, Payoff, Problem, RunState, Span, Timestamp,
};
use countersign_store::values;

use crate::live::read_log;
use crate::storage::{Source, scan};
use crate::{Board, Caller, read};

const NODES: usize = 600;
const SPANS: usize = 80;
const REVIEWS: i64 = 500;
/// How far back one request looks in the log.
const EVENTS: i64 = 2_000;

impl Board {
    pub async fn graph(&self, caller: &Caller, key: BoardKey) -> Result<Graph, Problem> {
        use Column::*;
        read(async {
            let (reader, board, mut db) = self.reading(caller, key).await?;
            let (info, mut tasks, mut left_out) = (board.record.info(reader.role), Vec::new(), 0);
            let columns = [Running, Submitted, Stalled, Waiting, Ready];
            for (index, column) in columns.iter().enumerate() {
                // No column takes more than its share, unless the later ones leave it room.
                let (room, later) = (
                    NODES - tasks.len(),
                    columns[index + 1..].iter().map(|later| info.count(*later) as usize).sum::<usize>(),
                );
                let wanted = (room / (columns.len() - index)).max(room.saturating_sub(later));
                let node = |task: TaskRecord| {
                    let before =
                        task.links().filter(|(link, _)| *link != Link::Review).map(|(_, number)| key.task(number));
                    Some((
                        task.card(&reader, board.clock),
                        Vec::from_iter(before.collect::<std::collections::BTreeSet<_>>()),
                    ))
                };
                let found = scan(&mut db, &reader, Source::Column(*column), None, wanted, node).await?;
                left_out += info.count(*column).saturating_sub(found.len() as u32);
                tasks.extend(found.into_iter().map(|(_, node)| node));
            }
            tasks.sort_by_key(|(card, _)| card.id);
            let events = read_log(&mut db, key, (info.seq - EVENTS).max(0), EVENTS as usize).await?;
            Ok(Graph::new(tasks, left_out, spans(&events, board.clock.now)))
        })
        .await
    }

    /// Whether the board's latest reviews have paid, and those reviews, latest first.
    pub async fn payoff(&self, caller: &Caller, key: BoardKey) -> Result<(Payoff, Vec<Card>), Problem> {
        read(async {
            let (reader, board, mut db) = self.reading(caller, key).await?;
            let sql = "SELECT record FROM tasks WHERE board = $1 AND number IN (
                           SELECT task FROM marks WHERE board = $1 AND mark = $2 ORDER BY task DESC LIMIT $3
                       ) ORDER BY number DESC";
            let reviews: Vec<TaskRecord> =
                db.records(sql, values![key.as_str(), Mark::Review.to_string(), REVIEWS]).await?;
            let mut payoff = Payoff::default();
            reviews.iter().for_each(|review| review.add_to(&mut payoff));
            payoff.waits.sort_unstable();
            Ok((payoff, reviews.iter().take(30).map(|review| review.card(&reader, board.clock)).collect()))
        })
        .await
    }

    /// Up to `most` events that `fit`, latest first from `until`, and the number to look further back from.
    pub async fn earlier_events(
        &self,
        caller: &Caller,
        key: BoardKey,
        until: Option<i64>,
        most: usize,
        fits: impl Fn(&Event) -> bool,
    ) -> Result<(Vec<Event>, Option<i64>), Problem> {
        read(async {
            let (_, board, mut db) = self.reading(caller, key).await?;
            let start = until.unwrap_or(i64::MAX).clamp(0, board.record.seq);
            let (mut found, mut next) = (Vec::new(), start);
            while next > 0 && found.len() < most && start - next < 5 * EVENTS {
                let size = next.min(if next == start { most as i64 } else { EVENTS });
                for event in read_log(&mut db, key, next - size, size as usize).await?.into_iter().rev() {
                    if found.len() < most {
                        next = event.seq - 1;
                        found.extend(Some(event).filter(&fits));
                    }
                }
            }
            Ok((found, Some(next).filter(|next| *next > 0)))
        })
        .await
    }
}

fn spans(events: &[Event], now: Timestamp) -> Vec<Span> {
    let mut spans = BTreeMap::new();
    for (event, run) in events.iter().filter_map(|event| Some((event, event.run?))) {
        let state = match event.kind {
            EventKind::RunClaimed => {
                spans.insert(
                    run,
                    Span {
                        run,
                        actor: event.actor.clone().unwrap_or_default(),
                        state: RunState::Active,
                        from: event.at,
                        until: now,
                    },
                );
                continue;
            }
            EventKind::RunSubmitted => RunState::Submitted,
            EventKind::RunReleased => RunState::Released,
            EventKind::RunFailed => RunState::Failed,
            EventKind::RunExpired => RunState::Expired,
            EventKind::RunRevoked => RunState::Revoked,
            _ => continue,
        };
        spans.entry(run).and_modify(|span: &mut Span| (span.state, span.until) = (state, event.at));
    }
    let mut spans: Vec<Span> = spans.into_values().collect();
    spans.sort_by_key(|span| span.from);
    spans.split_off(spans.len().saturating_sub(SPANS))
}
