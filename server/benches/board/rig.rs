//! The binary on a new database, with one board, its owner and 64 agents.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use countersign_client::Client;
use countersign_protocol::{NewAgent, NewBoard, limits};
use countersign_store::Location;
use countersign_store::scratch::Scratch;
use serde_json::{Value, json};

use crate::wire::Wire;

pub const AGENTS: usize = 64;
pub const CHECKPOINT: &str = r#"{"note": "Read half of it"}"#;
pub const SUBMISSION: &str = r#"{"summary": "Biscoe 168, Dream 124, Torgersen 52"}"#;

/// `owner`, `browser` and `agents` are header lines.
pub struct Rig {
    pub client: Client,
    pub owner: String,
    pub browser: String,
    pub agents: Vec<String>,
    pub scratch: Scratch,
    token: String,
    address: String,
    server: Child,
}

impl Drop for Rig {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

pub fn countersign(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    match &scratch.location {
        Location::Sqlite(directory) => command.env_clear().env("COUNTERSIGN_DATA", directory),
        Location::Postgres(url) => command.env_clear().env("COUNTERSIGN_DATABASE", url.as_str()),
    };
    command.args(arguments).stdout(Stdio::piped());
    command
}

/// It listens by the time that it has printed a line.
fn serve(scratch: &Scratch, address: &str) -> Result<Child> {
    let mut server = countersign(scratch, &["serve", "--listen", address]).spawn()?;
    BufReader::new(server.stdout.as_mut().context("a pipe")?).read_line(&mut String::new())?;
    Ok(server)
}

pub fn task(number: usize) -> Value {
    let body = format!("Read shard{number}, count its rows by island and species, and checkpoint the source first. ");
    json!({"title": format!("Count rows in shard {number}"), "body": body.repeat(3), "labels": ["data"], "priority": 1 + number % 4})
}

impl Rig {
    pub async fn start() -> Result<Self> {
        let scratch = Scratch::new().await;
        let server = serve(&scratch, "127.0.0.1:0")?;
        let access: Value = serde_json::from_slice(
            &countersign(&scratch, &["admin", "add-operator", "owner", "--json"]).output()?.stdout,
        )?;
        let (url, secret) =
            access["sign_in_url"].as_str().and_then(|link| link.split_once("/join/")).context("a link")?;
        let form = [("form[secret]", secret), ("form[password]", "only for the benchmark")];
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let joined = http.post(format!("{url}/fn/join")).header("origin", url).form(&form).send().await?;
        let cookie = joined.headers()["set-cookie"].to_str()?.split(';').next().unwrap_or_default();

        let (token, bearer) =
            (access["token"].as_str().context("a token")?, |token| format!("authorization: Bearer {token}\r\n"));
        let (client, mut agents) = (Client::new(url, token)?, Vec::new());
        let key = client
            .create_board(&NewBoard { key: "B".into(), name: "Benchmark".into(), ..NewBoard::default() })
            .await?
            .key;
        for name in (0..AGENTS).map(|number| format!("agent-{number}")) {
            let agent = NewAgent { harness: name.clone(), name, boards: vec![key], ..NewAgent::default() };
            agents.push(bearer(client.register_agent(&agent).await?.token.context("a token")?));
        }
        let (browser, address) = (format!("cookie: {cookie}\r\n"), url.trim_start_matches("http://").into());
        Ok(Self { client, owner: bearer(token.into()), browser, agents, scratch, token: token.into(), address, server })
    }

    /// A quarter of the tasks wait for the one before them, and each column has more than it shows.
    pub async fn with_tasks(tasks: usize) -> Result<Self> {
        let rig = Self::start().await?;
        rig.publish(tasks, |number| {
            let mut task = task(number);
            task["ref"] = number.to_string().into();
            task["depends_on"] = Value::from_iter((number % 4 == 3).then(|| (number - 1).to_string()));
            task
        })
        .await?;
        let mut wire = rig.connect().await?;
        for (index, agent) in rig.agents.iter().enumerate() {
            let run = wire.post(agent, "/boards/B/claim", "").await?;
            wire.post(agent, &format!("/runs/{run}/checkpoint"), CHECKPOINT).await?;
            if index % 2 == 0 {
                wire.post(agent, &format!("/runs/{run}/submit"), SUBMISSION).await?;
            }
        }
        // The kernel would write out what filling the board left in its cache half a minute later, and stall every commit meanwhile.
        Command::new("sync").status()?;
        Ok(rig)
    }

    pub async fn publish(&self, tasks: usize, task: impl Fn(usize) -> Value) -> Result<()> {
        let mut wire = self.connect().await?;
        for first in (0..tasks).step_by(limits::BATCH) {
            let batch = json!({"tasks": Value::from_iter((first..tasks.min(first + limits::BATCH)).map(&task))});
            wire.call(&self.owner, "POST", "/api/v1/boards/B/tasks/batch", &batch.to_string()).await?;
        }
        Ok(())
    }

    pub async fn connect(&self) -> Result<Wire> {
        Wire::connect(&self.address).await
    }

    /// The command line, as the owner.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = countersign(&self.scratch, arguments);
        command.env("COUNTERSIGN_URL", self.client.url()).env("COUNTERSIGN_TOKEN", &self.token);
        command
    }

    /// After a kill. Gives the time until it is ready.
    pub async fn restart(&mut self) -> Result<Duration> {
        self.server.kill().and_then(|()| self.server.wait())?;
        let start = Instant::now();
        self.server = serve(&self.scratch, &self.address)?;
        self.connect().await?.call("", "GET", "/readyz", "").await?;
        Ok(start.elapsed())
    }

    /// The peak so far on Linux. Elsewhere, what it holds now.
    pub fn report_memory(&self, name: &str) -> Result<()> {
        let pid = self.server.id().to_string();
        let kilobytes = match std::fs::read_to_string(format!("/proc/{pid}/status")) {
            Ok(status) => {
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("VmHWM")?.replace("kB", "")
            }
            Err(_) => String::from_utf8(Command::new("ps").args(["-o", "rss=", "-p", &pid]).output()?.stdout)?,
        };
        println!("{name:<40}{:>7} MB", kilobytes.trim().parse::<usize>()? * 1024 / 1_000_000);
        Ok(())
    }
}
