//! Times the command line, MCP and the fleet on a board of 10,000 tasks: `cargo bench --bench agents`.

// The tests use the rest of each.
#![allow(dead_code)]

#[path = "../tests/server/app.rs"]
mod app;
#[path = "../tests/server/agents/home.rs"]
mod home;
#[path = "../tests/server/process.rs"]
mod process;
mod timing;

use std::process::Stdio;

use anyhow::{Result, ensure};
use app::App;
use countersign_protocol::Role;
use home::Home;
use serde_json::{Value, json};
use timing::time;
use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::net::unix::pipe::Receiver;

const SAMPLES: usize = 50;

#[tokio::main]
async fn main() -> Result<()> {
    let app = App::start().await;
    for _ in 0..10 {
        let tasks: Vec<Value> = (0..1_000).map(|number| json!({"title": format!("Count shard {number}")})).collect();
        app.post("/boards/PEN/tasks/batch", json!({"tasks": tasks})).await;
    }
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    commands(&home).await?;
    tools(&app).await?;
    fleet(&app, &home).await?;
    for files in [1_000, 20_000] {
        branch(files).await?;
    }
    Ok(())
}

/// The first sample also sets up a server, a board and two agents.
async fn branch(files: usize) -> Result<()> {
    let home = Home::new();
    for number in 0..files {
        home.write(
            &format!("project/src/{}/{number}.rs", number % 50),
            &format!("// Line of file {number}\n").repeat(200),
        );
    }
    home.write(".gitconfig", "[user]\nname = Developer\nemail = developer@example.com\n");
    home.ok("git init -q -b main && git add -A && git commit -qm First && git checkout -qb feature").await;
    let script = r#"echo > "$HOME/started"; run=$(countersign claim "$COUNTERSIGN_TASK"); countersign run submit "${run%% *}" --verdict approve"#;
    ["claude", "codex"].iter().for_each(|program| home.install(program, script));
    let (mut started, mut times) = (pipe(&home)?, Vec::new());
    timing::heading(&format!("A repository of {files} files"));
    for sample in 0..11 {
        home.write("project/src/0/0.rs", &format!("// Change {sample}\n"));
        let (start, mut review) = (std::time::Instant::now(), home.enter(process::countersign(&["review"])));
        let review = review.stdout(Stdio::null()).stderr(Stdio::null()).spawn()?;
        started.next_line().await?;
        started.next_line().await?;
        times.push(start.elapsed());
        ensure!(review.wait_with_output()?.status.success());
    }
    timing::report("review, until both start: the first", times.drain(..1).collect());
    timing::report("review, until both start: later ones", times);
    time("findings", SAMPLES, async |_| anyhow::Ok(home.ok("countersign findings").await)).await?;
    time("verify", SAMPLES, async |_| anyhow::Ok(home.ok("! countersign verify").await)).await?;
    Ok(())
}

/// Each harness writes a line to it as it starts.
fn pipe(home: &Home) -> Result<Lines<BufReader<Receiver>>> {
    ensure!(std::process::Command::new("mkfifo").arg(home.path("started")).status()?.success());
    // Open for writing too, so that it doesn't end when a harness closes it.
    let file = std::fs::File::options().read(true).write(true).open(home.path("started"))?;
    Ok(BufReader::new(Receiver::from_file(file)?).lines())
}

/// `N` stands for a task's number.
async fn commands(home: &Home) -> Result<()> {
    timing::heading("The command line, start to exit");
    for line in [
        "task add Count",
        "claim PEN-N",
        "run checkpoint PEN-N-r1 Halfway",
        "run submit PEN-N-r1 Done",
        "task comment PEN-N Fine",
        "task edit PEN-N --priority 1",
        "task close PEN-N",
        "claim",
        "task show PEN-N",
        "task list",
        "task list shard",
        "inbox",
        "events",
        "agent list",
        "board list",
        "completions bash",
    ] {
        time(line, SAMPLES, async |index| {
            let line = line.replace("-N", &format!("-{}", index + 1));
            let finished =
                process::finish(home.enter(process::countersign(&line.split(' ').collect::<Vec<_>>()))).await;
            ensure!(finished.code == 0, "{line}: {}", finished.text);
            Ok(())
        })
        .await?;
    }
    Ok(())
}

async fn tools(app: &App) -> Result<()> {
    timing::heading("MCP, over HTTP");
    let client = app.client(&app.operator);
    for (tool, arguments) in [
        ("inbox", json!({})),
        ("claim", json!({"task": "PEN-N"})),
        ("submit", json!({"run": "PEN-N-r1", "summary": "Done"})),
        ("read", json!({"id": "PEN-N"})),
        ("search", json!({"board": "PEN", "q": "shard"})),
    ] {
        time(tool, SAMPLES, async |index| {
            let arguments: Value = serde_json::from_str(&arguments.to_string().replace("-N", &format!("-{}", 5_000 + index)))?;
            let answer: Value = client.mcp(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}})).await?;
            ensure!(answer["result"]["isError"] == false, "{answer}");
            Ok(())
        })
        .await?;
    }
    Ok(())
}

/// Fifty reviewers, for whom none of the ready work is meant.
async fn fleet(app: &App, home: &Home) -> Result<()> {
    let (mut file, mut tokens) = (
        format!("url = \"{}\"\ndirectory = \".\"\nharnesses.script.command = [\"review\"]\n", app.server.url),
        String::new(),
    );
    for name in (0..50).map(|number| format!("agent{number}")) {
        file += &format!("agents.{name} = {{harness = \"script\", takes = \"reviews\"}}\n");
        tokens += &format!("{name} = \"{}\"\n", app.agent(&app.operator, &name, Role::Member).await.token);
    }
    home.write("fleet.toml", &file);
    home.write("fleet.tokens.toml", &tokens);
    home.install("review", r#"echo > started; countersign claim "$COUNTERSIGN_TASK" && countersign run submit "$COUNTERSIGN_TASK-r1" --verdict approve"#);
    let mut started = pipe(home)?;

    let mut fleet = home.start(&["fleet", "run", "--file", "../fleet.toml"]);
    fleet.says("Watching").await;
    tokio::time::sleep(std::time::Duration::from_secs(3)).await;
    let pid = fleet.child.id().unwrap_or_default().to_string();
    let processes =
        String::from_utf8(std::process::Command::new("ps").args(["-A", "-o", "pid=,ppid=,rss="]).output()?.stdout)?;
    let rows: Vec<Vec<&str>> = processes.lines().map(|line| line.split_whitespace().collect()).collect();
    let kilobytes: usize = rows.iter().find(|row| row[0] == pid).map_or("0", |row| row[2]).parse()?;

    timing::heading("The fleet, with 50 agents");
    println!(
        "{:<40}{:>7} MB, and {} child processes",
        "idle",
        kilobytes / 1024,
        rows.iter().filter(|row| row[1] == pid).count()
    );
    let mut times = Vec::new();
    for _ in 0..SAMPLES {
        let start = std::time::Instant::now();
        app.post("/boards/PEN/tasks", json!({"title": "Review", "kind": "review"})).await;
        started.next_line().await?;
        times.push(start.elapsed());
        fleet.says("progressed").await;
    }
    timing::report("from publishing to the harness running", times);
    Ok(())
}
