//! The same calls on boards of three sizes. The servers take turns, so that a slow moment hits them alike.

use std::time::Instant;

use anyhow::Result;

use crate::rig::{CHECKPOINT, Rig, SUBMISSION, task};
use crate::timing::percentile;
use crate::wire::Wire;

const SIZES: [usize; 3] = [1_000, 100_000, 1_000_000];
const SAMPLES: usize = 200;

struct Board {
    rig: Rig,
    wire: Wire,
    runs: Vec<String>,
    seq: i64,
}

impl Board {
    /// `{run}`, `{task}` and `{seq}` stand for this sample's run, its task, and the start of the log's tail.
    async fn call(&mut self, call: &str, body: &str, sample: usize) -> Result<()> {
        let (rig, run) = (&self.rig, self.runs.get(sample).map_or("", String::as_str));
        let call = call.replace("{run}", run).replace("{task}", run.trim_end_matches("-r1"));
        let call =
            call.replace("{seq}", &(self.seq - 100).to_string()).replace("{sample}", &(500 + sample).to_string());
        match call.split(' ').collect::<Vec<_>>()[..] {
            ["claim"] => self.runs.push(self.wire.post(&rig.agents[0], "/boards/B/claim", "").await?),
            ["owner", method, path] => drop(self.wire.call(&rig.owner, method, &format!("/api/v1{path}"), body).await?),
            [method, path] => drop(self.wire.call(&rig.agents[0], method, &format!("/api/v1{path}"), body).await?),
            _ => drop(self.wire.call(&rig.browser, "GET", &call, "").await?),
        }
        Ok(())
    }
}

pub async fn run() -> Result<()> {
    let mut rigs = Vec::new();
    for tasks in SIZES {
        rigs.push(Rig::with_tasks(tasks).await?);
    }
    rigs[2].report_memory("\nserver memory, publishing 1,000,000")?;
    println!("{:<40}{:>7.2?}", "start to ready, after a kill", rigs[2].restart().await?);
    rigs[2].report_memory("server memory, idle")?;
    let mut boards = Vec::new();
    for rig in rigs {
        let seq = rig.client.board("B".parse()?).await?.seq;
        boards.push(Board { wire: rig.connect().await?, rig, runs: vec![], seq });
    }

    println!("\n{:<30}{:>10}{:>10}{:>10}{:>10}", "Median ms, by tasks", SIZES[0], SIZES[1], SIZES[2], "growth");
    for (name, call, body) in [
        ("publish", "owner POST /boards/B/tasks", task(0).to_string().as_str()),
        ("claim the next task", "claim", ""),
        ("heartbeat", "POST /runs/{run}/heartbeat", ""),
        ("checkpoint", "POST /runs/{run}/checkpoint", CHECKPOINT),
        ("submit", "POST /runs/{run}/submit", SUBMISSION),
        ("comment", "POST /tasks/{task}/comments", CHECKPOINT),
        ("close", "owner POST /tasks/{task}/close", ""),
        ("read a task", "GET /tasks/{task}", ""),
        ("list 100 tasks", "GET /boards/B/tasks?column=ready", ""),
        ("search, a word in no task", "GET /boards/B/tasks?q=absent{sample}", ""),
        ("search, a word in every task", "GET /boards/B/tasks?q=island", ""),
        ("inbox, 100 entries", "GET /me/inbox", ""),
        ("the last 100 events", "GET /boards/B/events?after={seq}", ""),
        ("the merge gate", "GET /boards/B/verification?revision=abc123", ""),
        ("a task's report", "GET /tasks/{task}/export?format=markdown", ""),
        ("board page", "/boards/B", ""),
        ("board page, searched", "/boards/B?q=island", ""),
        ("task page", "/tasks/{task}", ""),
        ("activity page", "/boards/B/activity", ""),
        ("your-turn page", "/inbox", ""),
        ("graph page", "/boards/B/graph", ""),
        ("reviews page", "/boards/B/reviews", ""),
        ("fleet page", "/fleet", ""),
        ("settings page", "/settings", ""),
    ] {
        let (start, mut times) = (Instant::now(), SIZES.map(|_| Vec::new()));
        for sample in (0..SAMPLES).take_while(|_| start.elapsed().as_secs() < 10) {
            for (board, times) in boards.iter_mut().zip(&mut times) {
                let start = Instant::now();
                board.call(call, body, sample).await?;
                times.push(start.elapsed());
            }
        }
        let [small, middle, large] = times.map(|mut times| percentile(&mut times, 50));
        println!("{name:<30}{small:>10.2}{middle:>10.2}{large:>10.2}{:>9.2}x", large / small);
    }
    boards[2].rig.report_memory("server memory")
}
