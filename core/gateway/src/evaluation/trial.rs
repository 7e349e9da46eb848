//! One trial: a review through the real dispatch path, on a board that is thrown away.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use countersign_board::{Board, Caller, ExposeSecret};
use countersign_protocol::*;
use countersign_qualification::{EvaluationRun, Time, Uuid, fingerprint};
use countersign_store::{Location, Store};
use tokio_util::task::TaskTracker;

use super::scoring::{Filed, Measurements};
use super::suite::Fixture;
use crate::dispatch::Trial;
use crate::plan::{Wanted, not_admitted};
use crate::{Gateway, Setup};

/// An installation of its own, whose one person is the operator who agreed to the spending.
pub struct Bench {
    gateway: Gateway,
    store: Store,
    operator: Caller,
    boards: u32,
}

impl Bench {
    pub async fn open(setup: Setup, directory: &Path) -> Result<Self, Box<dyn std::error::Error>> {
        let store = Store::open(&Location::Sqlite(directory.into())).await?;
        let board = Board::start(store.clone()).await?;
        let link = board.add_operator("evaluator").await?.link;
        let session = board
            .join(link.expose_secret().trim_start_matches("/join/"), "", Uuid::random().to_string().into())
            .await?;
        let operator = board.authenticate_session(session.expose_secret()).await?;
        Ok(Self { gateway: Gateway::new(board, setup), store, operator, boards: 0 })
    }

    pub async fn close(self) {
        self.gateway.board.stop();
        self.store.close().await;
    }

    pub async fn measure(
        &mut self,
        fixture: &Fixture,
        stage: &str,
        run: &EvaluationRun,
    ) -> Result<Measurements, Problem> {
        self.boards += 1;
        let trial = Arc::new(Trial::new(run.run_id, run.seed as u64));
        let gateway = Gateway { trial: Some(trial.clone()), dispatches: TaskTracker::new(), ..self.gateway.clone() };
        let (board, operator) = (&gateway.board, &self.operator);
        let new = NewBoard { key: format!("T{}", self.boards), name: "Trial".into(), ..NewBoard::default() };
        let (key, (task, work)) = (board.create_board(operator, new).await?.key, fixture.analysis());
        let subject = board.create_submitted(operator, key, task, work).await?.id;

        let mode =
            if run.configuration.specialist_concurrency > 1 { ReviewMode::Parallel } else { ReviewMode::Sequential };
        let wanted = Wanted::new(subject, ReviewScope { stage: Some(stage.into()), send_rows: false }, mode);
        let plan = async || gateway.prepare(operator, wanted.clone()).await?.map_err(not_admitted);
        let before = plan().await?;
        let digest = |instructions: &String| fingerprint(&[&(trial.preamble() + instructions), &before.snapshot.text]);
        let approved: BTreeMap<_, _> =
            before.instructions.iter().map(|(name, text)| (name.clone(), digest(text))).collect();
        let Plan { identity, basis, .. } = before.plan;
        let ask = AskForReview {
            stage: Some(stage.into()),
            send_rows: false,
            consent: (mode == ReviewMode::Parallel).then(|| identity.clone()),
        };
        let review = gateway.ask(operator, subject, ask).await?.id;

        let (started_at, clock) = (Time::now(), Instant::now());
        gateway.approve(operator, review, Approval { identity }).await?;
        gateway.dispatches.close();
        gateway.dispatches.wait().await;
        let microseconds = clock.elapsed().as_micros() as u64;

        let review = board.task(operator, review).await?;
        let advisory = review.advisory.as_ref().ok_or_else(|| Problem::not_found("such advisory review"))?;
        let mut events = board
            .events(operator, key, &Following { limit: Some(limits::PAGE as i64), ..Following::default() })
            .await?
            .items;
        events.retain(|event| event.task == Some(review.id));
        let filed = |item: &Item| Filed {
            reviewer: item.reviewer.clone(),
            kind: item.kind,
            title: item.title.clone(),
            condition: item.condition,
            quote_found: item.quote_found == Some(true),
        };
        Ok(Measurements {
            started_at,
            microseconds,
            usage: advisory.usage(),
            snapshots: [basis[&Basis::Snapshot].clone(), plan().await?.snapshot.digest()],
            approved,
            tries: trial.tries(),
            column: review.column,
            runs: review.runs.iter().map(|run| (run.id, run.actor.clone(), run.state)).collect(),
            items: review.items.iter().map(filed).collect(),
            events,
            failures: advisory.calls.iter().filter_map(|call| call.cause.clone()).collect(),
        })
    }
}
