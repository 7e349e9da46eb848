//! Times what the gateway itself adds, against a provider that answers at once: `cargo bench --bench gateway`.

// The tests use the rest of each.
#![allow(dead_code)]

#[path = "../tests/server/app.rs"]
mod app;
#[path = "../tests/server/gateway/evidence.rs"]
mod evidence;
#[path = "../tests/server/gateway/provider.rs"]
mod provider;
#[path = "../tests/server/gateway/rig.rs"]
mod rig;
mod timing;

use std::time::Instant;

use anyhow::{Error, Result, ensure};
use countersign_gateway::Setup;
use countersign_gateway::evaluation::Evaluation;
use countersign_protocol::{AskForReview, Preview, ReviewMode, TaskId};
use countersign_qualification::{Time, assess, file};
use provider::{Provider, Reply, flawless};
use rig::{Rig, states};
use timing::time;

const SAMPLES: usize = 100;

#[tokio::main]
async fn main() -> Result<()> {
    let rig = Rig::start(Provider::start(0, |call| Reply::Json(flawless(call))).await, "").await;
    timing::heading("The gateway");
    evidence_files(&rig).await?;
    rig.install(4);
    reviews(&rig).await?;
    tables().await?;

    let (directory, setup) = (rig.files.directory.path().join("trials"), Setup { evidence: None, ..rig.files.setup() });
    let (evaluation, start) = (Evaluation::plan(setup, &directory, 10).map_err(Error::msg)?, Instant::now());
    evaluation.run(true, |_| ()).await.map_err(Error::msg)?;
    let each = start.elapsed().as_secs_f64() * 1000.0 / evaluation.forecast().trials as f64;
    println!("{:<40}{each:>7.2} ms", "a whole trial, ledger included (mean)");
    Ok(())
}

async fn evidence_files(rig: &Rig) -> Result<()> {
    for pairs in [30, 83] {
        // Without whitespace, so that a megabyte holds as many trials as it can.
        let text =
            serde_json::to_vec(&evidence::evidence(&rig.files.live(), 4, pairs, Time(Time::now().0 - 1_000_000)))?;
        std::fs::write(&rig.files.evidence, &text)?;
        let name = format!("read and assess {:.2} MB, {} trials", text.len() as f64 / 1e6, pairs * 12);
        time(&name, SAMPLES, async |_| {
            let document = file::load(&rig.files.evidence, &[]).map_err(|refusal| Error::msg(refusal.detail))?;
            ensure!(assess(&document.routes[0], Time::now()).qualified());
            Ok(())
        })
        .await?;
    }
    Ok(())
}

async fn reviews(rig: &Rig) -> Result<()> {
    let subjects = time("a new analysis", SAMPLES, async |_| anyhow::Ok(rig.analysis_by(rig.me()).await)).await?;
    let preview = async |subject: TaskId| {
        anyhow::Ok(serde_json::from_str::<Preview>(
            &rig.app.get(&format!("/tasks/{subject}/advisory/preview")).await.text,
        )?)
    };
    let previews = time("preview, over HTTP", SAMPLES, async |index| preview(subjects[index]).await).await?;
    for mode in [ReviewMode::Sequential, ReviewMode::Parallel] {
        time(&format!("a {mode} review, from ask to done"), SAMPLES, async |index| {
            let consent = previews[index]
                .plan
                .as_ref()
                .filter(|_| mode == ReviewMode::Parallel)
                .map(|plan| plan.identity.clone());
            let review = rig
                .gateway()
                .ask(rig.me(), subjects[index], AskForReview { consent, ..AskForReview::default() })
                .await?;
            ensure!(states(&rig.at_rest(rig.approve(&review).await.id).await) == ["done"; 4]);
            Ok(())
        })
        .await?;
    }
    time("status page", SAMPLES, async |_| anyhow::Ok(rig.page("/gateway").await)).await?;
    Ok(())
}

async fn tables() -> Result<()> {
    let row = |number: usize| {
        format!(
            "P{number:07},site {},{}.{},2026-03-{:02},{}\n",
            number % 7,
            number % 997,
            number % 10,
            1 + number % 28,
            number % 2
        )
    };
    for (rows, samples) in [(25_000, SAMPLES), (2_700_000, 3)] {
        let table: String = ["id,site,mass,seen,outcome\n".to_owned()].into_iter().chain((0..rows).map(row)).collect();
        let name = format!("profile a table of {:.1} MB", table.len() as f64 / 1e6);
        time(&name, samples, async |_| countersign_exchange::attachment("table.csv", table.as_bytes()).map(drop))
            .await?;
    }
    Ok(())
}
