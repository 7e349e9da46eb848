//! 100,000 tasks in and out, through the command line.

use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use countersign_store::scratch::Scratch;
use serde_json::json;

use crate::rig::{Rig, countersign, task};
use crate::timing;

fn time(name: &str, mut command: Command) -> Result<()> {
    let (start, output) = (Instant::now(), command.output()?);
    ensure!(output.status.success(), "{name}: {}", String::from_utf8_lossy(&output.stderr));
    timing::report(name, vec![start.elapsed()]);
    Ok(())
}

pub async fn run() -> Result<()> {
    let (rig, other, files) = (Rig::start().await?, Rig::start().await?, tempfile::tempdir()?);
    let [beads, csv, record, backup] = ["beads.jsonl", "tasks.csv", "record.jsonl", "backup.gz"]
        .map(|name| files.path().join(name).display().to_string());
    let issue = |number: usize| {
        let (id, task) = (format!("bd-{number}"), task(number));
        let blocks = (number % 4 == 3)
            .then(|| json!({"issue_id": id, "depends_on_id": format!("bd-{}", number - 1), "type": "blocks"}));
        let comment = number.is_multiple_of(2).then(|| json!({"author": "agent", "text": "The source is checked."}));
        let status = ["open", "closed"][number % 2];
        let issue = json!({
            "id": id, "title": task["title"], "description": task["body"], "status": status, "priority": task["priority"],
            "labels": task["labels"], "dependencies": Vec::from_iter(blocks), "comments": Vec::from_iter(comment),
        });
        format!("{issue}\n")
    };
    std::fs::write(&beads, (0..100_000).map(issue).collect::<String>())?;

    timing::heading("100,000 tasks, by the command line");
    for (name, arguments) in [
        ("import Beads, a preview", ["import", "beads", &beads, "--preview"].as_slice()),
        ("import Beads", &["import", "beads", &beads]),
        ("import it again", &["import", "beads", &beads]),
        ("export as CSV", &["export", "csv", "--out", &csv]),
        ("export the whole record", &["export", "jsonl", "--out", &record]),
        ("backup", &["backup", &backup]),
        ("doctor", &["doctor"]),
    ] {
        time(name, rig.command(arguments))?;
    }
    rig.report_memory("server memory")?;
    let empty = Scratch::new().await;
    time("restore", countersign(&empty, &["restore", &backup]))?;
    time("import CSV", other.command(&["import", "csv", &csv]))?;
    other.report_memory("server memory")
}
