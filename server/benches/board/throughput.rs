//! Cycles of four durable writes, by 64 agents on 100,000 tasks, against the peers' figures from the same run.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use tokio::time::Instant;

use crate::rig::{AGENTS, CHECKPOINT, Rig, SUBMISSION};
use crate::timing;
use crate::wire::Wire;

/// Gives the moment at which the claim was answered.
pub async fn cycle(rig: &Rig, wire: &mut Wire, agent: &str) -> Result<Instant> {
    let (run, claimed) = (wire.post(agent, "/boards/B/claim", "").await?, Instant::now());
    wire.post(agent, &format!("/runs/{run}/checkpoint"), CHECKPOINT).await?;
    wire.post(agent, &format!("/runs/{run}/submit"), SUBMISSION).await?;
    wire.post(&rig.owner, &format!("/tasks/{}/close", run.trim_end_matches("-r1")), "").await?;
    Ok(claimed)
}

async fn cycles_a_second(rig: &Rig, time: Duration, is_repeatable: bool) -> Result<f64> {
    let start = Instant::now();
    let work = async |agent: &String| {
        let (mut wire, mut cycles) = (rig.connect().await?, 0.0);
        wire.is_repeatable = is_repeatable;
        while start.elapsed() < time {
            cycle(rig, &mut wire, agent).await?;
            cycles += 1.0;
        }
        anyhow::Ok(cycles)
    };
    Ok(try_join_all(rig.agents.iter().map(work)).await?.iter().sum::<f64>() / start.elapsed().as_secs_f64())
}

pub async fn run() -> Result<()> {
    let rig = Rig::with_tasks(100_000).await?;
    timing::heading("64 agents, 100,000 tasks");
    let rate = cycles_a_second(&rig, Duration::from_secs(8), false).await?;
    println!("{:<40}{rate:>7.0} cycles/s, {:.0} writes/s", "as fast as they can", 4.0 * rate);
    for (variable, peer, ours) in [
        ("HERMES_EMPTY", "Hermes, empty board, cycles", rate),
        ("HERMES_FULL", "Hermes, 10,000 tasks, cycles", rate),
        ("GRAPHILE", "Graphile Worker, writes", 4.0 * rate),
    ] {
        if let Ok(theirs) = std::env::var(variable) {
            println!(
                "{peer:<40}{theirs:>7} a second; Countersign does {:.2} times that",
                ours / theirs.parse::<f64>()?
            );
        }
    }

    // A claim is timed from when it was due, so that a stall counts against every claim that it delays.
    let (start, gap) = (Instant::now() + Duration::from_millis(100), Duration::from_secs_f64(2.0 / rate));
    let paced = async |(index, agent): (usize, &String)| {
        let (mut wire, mut times) = (rig.connect().await?, Vec::new());
        for turn in (index..(4.0 * rate) as usize).step_by(AGENTS) {
            let due = start + gap * turn as u32;
            tokio::time::sleep_until(due).await;
            times.push(cycle(&rig, &mut wire, agent).await? - due);
        }
        anyhow::Ok(times)
    };
    timing::report(
        "a claim, at half of that load",
        try_join_all(rig.agents.iter().enumerate().map(paced)).await?.concat(),
    );
    let repeatable = cycles_a_second(&rig, Duration::from_secs(4), true).await?;
    println!("{:<40}{repeatable:>7.0} cycles/s", "with an Idempotency-Key on each write");
    rig.report_memory("server memory")
}
