//! When agents were last seen, what they hold, and their wakes.

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::rules::TaskRecord;
use countersign_protocol::{
    Agent, Code, List, NewWake, Paging, Problem, RunState, Timestamp, Validate, Wake, name_key,
};
use countersign_store::{Json, values};

use super::agents::managed;
use super::{Account, Caller};
use crate::live::locked;
use crate::storage::Lane;
use crate::tasks::position;
use crate::{Board, Stop, read};

impl Board {
    /// An agent, or its fleet, says how one start of its harness went.
    pub async fn record_wake(&self, caller: &Caller, report: NewWake) -> Result<Wake, Problem> {
        report.validate()?;
        self.write(Lane::Installation, caller.replay(), (caller.name_key(), report), |group, (name, report)| {
            Box::pin(async move {
                let mut account = Account::require(&mut group.db, name).await?;
                let totals = &mut account
                    .agent
                    .as_mut()
                    .ok_or_else(|| Code::Forbidden.because("Only an agent has wakes."))?
                    .wakes;
                totals.add(report);
                let (number, now) = (totals.wakes as i64, group.db.one("SELECT now FROM clock", vec![]).await?.int(0)?);
                let wake = Wake { ended_at: Timestamp(now), report: report.clone() };
                let sql = "INSERT INTO wakes (actor, number, at, body) VALUES ($1, $2, $3, $4)";
                group.db.execute(sql, values![name.as_str(), number, now, Json(&wake)]).await?;
                account.save(&mut group.db).await?;
                Ok(wake)
            })
        })
        .await
    }

    /// Latest first, for the agent itself and for those who manage it.
    pub async fn wakes(&self, caller: &Caller, name: &str, paging: &Paging) -> Result<List<Wake>, Problem> {
        paging.validate()?;
        read(async {
            let mut db = self.store.reader();
            if caller.name_key() != name_key(name) {
                managed(&mut db, caller, name).await?;
            }
            let sql = "SELECT number, body FROM wakes WHERE actor = $1 AND number < $2 ORDER BY number DESC LIMIT $3";
            let rows = db
                .rows(sql, values![name_key(name), position(paging)?.unwrap_or(i64::MAX), paging.size() as i64 + 1])
                .await?;
            let wakes = rows.iter().map(|row| Ok((row.int(0)?, row.json(1)?))).collect::<Result<_, Stop>>()?;
            Ok(paging.page(wakes))
        })
        .await
    }

    /// It reads every task with an active run, of which there are about as many as there are agents.
    pub(super) async fn with_activity(&self, caller: &Caller, mut agents: Vec<Agent>) -> Result<Vec<Agent>, Stop> {
        let mut runs = BTreeMap::<String, Vec<_>>::new();
        for key in agents.iter().flat_map(|agent| agent.boards.clone()).collect::<BTreeSet<_>>() {
            let (reader, board, mut db) = self.reading(caller, key).await?;
            let sql = "SELECT record FROM tasks WHERE board = $1 AND deadline IS NOT NULL ORDER BY deadline";
            for task in db.records::<TaskRecord>(sql, values![key.as_str()]).await? {
                for slot in
                    task.card(&reader, board.clock).slots.into_iter().filter(|slot| slot.state == RunState::Active)
                {
                    runs.entry(slot.actor.clone()).or_default().push(slot);
                }
            }
        }
        let rows =
            self.store.reader().rows("SELECT name_key, seen_at FROM actors WHERE seen_at IS NOT NULL", vec![]).await?;
        let seen = rows
            .iter()
            .map(|row| Ok((row.text(0)?, Timestamp(row.int(1)?))))
            .collect::<Result<BTreeMap<_, _>, Stop>>()?;
        for agent in &mut agents {
            agent.runs = runs.remove(&agent.name).unwrap_or_default();
            agent.last_seen = seen.get(name_key(&agent.name).as_str()).copied();
        }
        Ok(agents)
    }

    /// Requests only note who they came from, so that being seen costs them no write.
    pub(crate) async fn save_sightings(&self) -> Result<(), Problem> {
        let seen = std::mem::take(&mut *locked(&self.seen));
        if seen.is_empty() {
            return Ok(());
        }
        self.write(Lane::Installation, None, seen, |group, seen| {
            let sql = "WITH seen (name) AS (VALUES ...) UPDATE actors SET seen_at = (SELECT now FROM clock) WHERE name_key IN (SELECT name FROM seen)";
            Box::pin(async move { Ok(group.db.execute_rows(sql, seen.iter().map(|name| values![name_key(name)]).collect()).await?) })
        })
        .await
    }
}
