//! Many streams, too many connections and bodies past the limits, and what a person's page takes meanwhile.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use countersign_protocol::limits;
use futures_util::future::try_join_all;

use crate::rig::{AGENTS, Rig};
use crate::throughput::cycle;
use crate::timing;
use crate::wire::Wire;

pub async fn run() -> Result<()> {
    let mut rig = Rig::with_tasks(100_000).await?;
    rig.restart().await?;
    streams(&rig).await?;
    rig.restart().await?;
    timing::heading("A person's board page, meanwhile");
    for connections in [64, 256, 2_560] {
        crowd(&rig, connections).await?;
    }
    rig.report_memory("server memory")?;
    rig.restart().await?;
    slow_senders(&rig).await?;
    abandoned_pages(&rig).await?;
    runaway(&rig).await?;
    past_the_limits(&rig).await
}

/// For three seconds.
async fn load_pages(rig: &Rig, wire: &mut Wire, name: &str) -> Result<()> {
    let (began, mut times) = (Instant::now(), Vec::new());
    while began.elapsed().as_secs() < 3 {
        tokio::time::sleep(Duration::from_millis(100)).await;
        let start = Instant::now();
        wire.call(&rig.browser, "GET", "/boards/B", "").await?;
        times.push(start.elapsed());
    }
    timing::report(name, times);
    Ok(())
}

async fn connect(rig: &Rig, connections: usize) -> Result<Vec<Wire>> {
    let mut wires = Vec::new();
    for _ in 0..connections {
        wires.push(rig.connect().await?);
    }
    Ok(wires)
}

async fn streams(rig: &Rig) -> Result<()> {
    timing::heading("1,000 open streams");
    let (seq, mut streams) = (rig.client.board("B".parse()?).await?.seq, connect(rig, 1_000).await?);
    for (stream, agent) in streams.iter_mut().zip(rig.agents.iter().cycle()) {
        let who = format!("{agent}accept: text/event-stream\r\n");
        stream.write(&Wire::head(&who, "GET", &format!("/api/v1/boards/B/events?after={seq}"), 0)).await?;
        while stream.line().await? != ": connected" {}
    }
    let (mut wire, mut times) = (rig.connect().await?, Vec::new());
    for _ in 0..100 {
        tokio::time::sleep(Duration::from_millis(20)).await;
        let start = Instant::now();
        wire.post(&rig.owner, "/boards/B/tasks", r#"{"title": "News"}"#).await?;
        for stream in &mut streams {
            while !stream.line().await?.starts_with("data:") {}
        }
        times.push(start.elapsed());
    }
    timing::report("from a request to the last stream", times);
    rig.report_memory("server memory")
}

async fn crowd(rig: &Rig, connections: usize) -> Result<()> {
    let (mut person, wires, start) = (rig.connect().await?, connect(rig, connections).await?, Instant::now());
    let work = async |(index, mut wire): (usize, Wire)| {
        let (mut cycles, mut refused) = (0, 0);
        while start.elapsed().as_secs() < 3 {
            match cycle(rig, &mut wire, &rig.agents[index % AGENTS]).await {
                Ok(_) => cycles += 1,
                Err(error) if error.to_string().contains("rate_limited") => refused += 1,
                Err(error) => return Err(error),
            }
        }
        Ok((cycles, refused))
    };
    let name = format!("{connections} connections work flat out");
    let (counts, ()) =
        tokio::try_join!(try_join_all(wires.into_iter().enumerate().map(work)), load_pages(rig, &mut person, &name))?;
    let (cycles, refused) = counts.iter().fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
    // Only the owner has enough under way to be refused, and by then the cycle has made three writes.
    let writes = f64::from(4 * cycles + 3 * refused) / start.elapsed().as_secs_f64();
    println!("{writes:>47.0} writes/s, and {refused} answers of 429");
    Ok(())
}

/// A third each say nothing, stop inside their headers, and stop inside a large body.
async fn slow_senders(rig: &Rig) -> Result<()> {
    let mut wires = connect(rig, 1_000).await?;
    for (index, wire) in wires.iter_mut().enumerate() {
        let head = Wire::head(&rig.agents[index % AGENTS], "POST", "/api/v1/boards/B/tasks", limits::REQUEST_BYTES);
        wire.write(["", &head[..50], &(head.clone() + &" ".repeat(30_000))][index % 3]).await?;
    }
    load_pages(rig, &mut rig.connect().await?, "1,000 connections are slow or idle").await?;
    rig.report_memory("server memory")
}

async fn abandoned_pages(rig: &Rig) -> Result<()> {
    let abandon = async |milliseconds| {
        for _ in 0..2_500 {
            let mut wire = rig.connect().await?;
            wire.write(&Wire::head(&rig.browser, "GET", "/tasks/B-1", 0)).await?;
            tokio::time::sleep(Duration::from_millis(milliseconds)).await;
        }
        anyhow::Ok(())
    };
    try_join_all([0, 1, 1, 2].map(abandon)).await?;
    rig.report_memory("after 10,000 pages left half drawn")
}

async fn runaway(rig: &Rig) -> Result<()> {
    let list = async |mut wire: Wire| {
        loop {
            wire.call(&rig.agents[0], "GET", "/api/v1/boards/B/tasks?limit=1000&q=island", "").await?;
        }
    };
    let (listing, mut person) = (try_join_all(connect(rig, 200).await?.into_iter().map(list)), rig.connect().await?);
    tokio::select! {
        failed = listing => failed.map(|_: Vec<()>| ()),
        loaded = load_pages(rig, &mut person, "one agent runs 200 large searches") => loaded,
    }
}

async fn past_the_limits(rig: &Rig) -> Result<()> {
    timing::heading("64 refusals at once, until the last");
    for (name, body) in [
        ("a body of 9 MiB", " ".repeat(9 << 20)),
        ("8 MiB of empty lists", format!(r#"{{"labels": [{}0]}}"#, "[],".repeat(2_700_000))),
        ("50,000 levels of nesting", format!(r#"{{"labels": {}"#, "[".repeat(50_000))),
        ("as many objects as may be parsed", format!(r#"{{"labels": [{}0]}}"#, r#"{"":{"":{"":0}}},"#.repeat(24_000))),
    ] {
        let send = async |agent: &String| {
            let mut wire = rig.connect().await?;
            wire.write(&Wire::head(agent, "POST", "/api/v1/boards/B/tasks", body.len())).await?;
            wire.write(&body).await?;
            ensure!(matches!(wire.answer().await?, 413 | 422), "{name} was not refused");
            Ok(())
        };
        let start = Instant::now();
        try_join_all(rig.agents.iter().map(send)).await?;
        timing::report(name, vec![start.elapsed()]);
    }
    rig.report_memory("server memory")
}
