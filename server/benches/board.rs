//! Times the release binary over HTTP, with default settings: `cargo bench --bench board -- [TASKS...]`.
//!
//! With `COUNTERSIGN_TEST_DATABASE` set, it runs on a new database of that PostgreSQL server.

mod timing;

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use countersign_client::Client;
use countersign_protocol::*;
use countersign_store::Location;
use countersign_store::scratch::Scratch;
use timing::time;

const SAMPLES: usize = 200;
const AGENTS: usize = 64;
const CYCLES_EACH: usize = 40;

struct Bench {
    server: Child,
    key: BoardKey,
    owner: Client,
    agents: Vec<Client>,
    browser: reqwest::Client,
    cookie: String,
    _scratch: Scratch,
}

impl Drop for Bench {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    for tasks in if sizes.is_empty() { vec![10_000] } else { sizes } {
        let bench = Bench::start().await?;
        timing::heading(&format!("{tasks} tasks"));
        bench.fill(tasks).await?;
        bench.one_client().await?;
        bench.many_clients().await?;
        println!("{:<40}{:>7} MB", "server memory", bench.memory_kilobytes()? / 1024);
    }
    Ok(())
}

fn task(number: usize) -> NewTask {
    NewTask {
        title: format!("Count rows in shard {number}"),
        body: format!("Read shard{number}, count its rows by island and species, and checkpoint the source first."),
        labels: vec!["data".into()],
        priority: Some(1 + number as i64 % 4),
        ..NewTask::default()
    }
}

fn submission() -> Submission {
    Submission { summary: "Biscoe 168, Dream 124, Torgersen 52".into(), ..Submission::default() }
}

impl Bench {
    async fn start() -> Result<Self> {
        let scratch = Scratch::new().await;
        let countersign = |arguments: &[&str]| {
            let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
            match &scratch.location {
                Location::Sqlite(directory) => command.env_clear().env("COUNTERSIGN_DATA", directory),
                Location::Postgres(url) => command.env_clear().env("COUNTERSIGN_DATABASE", url.as_str()),
            };
            command.args(arguments).stdout(Stdio::piped());
            command
        };
        let mut server = countersign(&["serve", "--listen", "127.0.0.1:0"]).spawn()?;
        BufReader::new(server.stdout.as_mut().context("a pipe")?).read_line(&mut String::new())?;
        let access: serde_json::Value =
            serde_json::from_slice(&countersign(&["admin", "add-operator", "owner", "--json"]).output()?.stdout)?;
        let (url, secret) =
            access["sign_in_url"].as_str().and_then(|link| link.split_once("/join/")).context("a link")?;

        let browser = reqwest::Client::builder().no_proxy().tls_certs_only([]).build()?;
        let form = [("form[secret]", secret), ("form[password]", "only for the benchmark")];
        let joined = browser
            .post(format!("{url}/fn/join"))
            .header("origin", url)
            .form(&form)
            .send()
            .await?
            .error_for_status()?;
        let cookie = joined.headers()["set-cookie"].to_str()?.split(';').next().unwrap_or_default().into();

        let owner = Client::new(url, access["token"].as_str().context("a token")?)?;
        let key = owner
            .create_board(&NewBoard { key: "B".into(), name: "Benchmark".into(), ..NewBoard::default() })
            .await?
            .key;
        let mut agents = Vec::new();
        for number in 0..AGENTS {
            let agent = NewAgent {
                name: format!("agent-{number}"),
                harness: "bench".into(),
                boards: vec![key],
                ..NewAgent::default()
            };
            agents.push(owner.acting_as(owner.register_agent(&agent).await?.token.context("a token")?));
        }
        Ok(Self { server, key, owner, agents, browser, cookie, _scratch: scratch })
    }

    /// Every tenth task waits for the one before it, and each column ends up with more than it shows.
    async fn fill(&self, tasks: usize) -> Result<()> {
        for first in (0..tasks).step_by(limits::BATCH) {
            let linked = |number: usize| NewTask {
                reference: Some(number.to_string()),
                depends_on: Vec::from_iter((number % 10 == 9).then(|| (number - 1).to_string())),
                ..task(number)
            };
            self.owner
                .create_tasks(
                    self.key,
                    &NewTasks { tasks: (first..tasks.min(first + limits::BATCH)).map(linked).collect() },
                )
                .await?;
        }
        for (index, agent) in self.agents.iter().enumerate() {
            let run = self.claim(agent).await?;
            agent.checkpoint(run.id, &"Read half of it".into()).await?;
            if index % 2 == 0 {
                agent.submit(run.id, &submission()).await?;
            }
        }
        Ok(())
    }

    async fn claim(&self, agent: &Client) -> Result<Run> {
        agent.claim_next(self.key, &Waiting::default()).await?.context("the board has run out of tasks")
    }

    async fn page(&self, path: &str) -> Result<String> {
        let response =
            self.browser.get(format!("{}{path}", self.owner.url())).header("cookie", &self.cookie).send().await?;
        anyhow::ensure!(response.url().path() == path, "{path} led to {}", response.url());
        Ok(response.error_for_status()?.text().await?)
    }

    async fn one_client(&self) -> Result<()> {
        let (owner, agent, key) = (&self.owner, &self.agents[0], self.key);
        time("publish", SAMPLES, async |index| owner.create_task(key, &task(index)).await).await?;
        let runs = time("claim the next task", SAMPLES, async |_| self.claim(agent).await).await?;
        time("checkpoint", SAMPLES, async |index| agent.checkpoint(runs[index].id, &"Read half of it".into()).await)
            .await?;
        time("submit", SAMPLES, async |index| agent.submit(runs[index].id, &submission()).await).await?;
        time("close", SAMPLES, async |index| owner.close(runs[index].task, &Close::default()).await).await?;

        time("read a task", SAMPLES, async |index| agent.task(runs[index].task).await).await?;
        let ready = TaskQuery { column: Some(Column::Ready), ..TaskQuery::default() };
        time("list 100 tasks", SAMPLES, async |_| agent.tasks(key, &ready).await).await?;
        let search = |words: String| TaskQuery { q: Some(words), ..TaskQuery::default() };
        time("search, a rare word", SAMPLES, async |index| {
            agent.tasks(key, &search(format!("shard{}", 500 + index))).await
        })
        .await?;
        time("search, a word in every task", SAMPLES, async |_| agent.tasks(key, &search("island".into())).await)
            .await?;
        time("inbox, 100 entries", SAMPLES, async |_| agent.inbox(&InboxQuery::default()).await).await?;
        let tail = Following { after: Some((owner.board(key).await?.seq - 100).to_string()), ..Following::default() };
        time("the last 100 events", SAMPLES, async |_| agent.events(key, &tail).await).await?;

        time("board page", SAMPLES, async |_| self.page("/boards/B").await).await?;
        time("task page", SAMPLES, async |index| self.page(&runs[index].task.page()).await).await?;
        time("activity page", SAMPLES, async |_| self.page("/boards/B/activity").await).await?;
        time("your-turn page", SAMPLES, async |_| self.page("/inbox").await).await?;
        Ok(())
    }

    async fn many_clients(&self) -> Result<()> {
        for _ in 0..(AGENTS * CYCLES_EACH).div_ceil(limits::BATCH) {
            self.owner.create_tasks(self.key, &NewTasks { tasks: (0..limits::BATCH).map(task).collect() }).await?;
        }
        let work = async |agent: &Client| {
            for _ in 0..CYCLES_EACH {
                let run = self.claim(agent).await?;
                agent.checkpoint(run.id, &"Read half of it".into()).await?;
                agent.submit(run.id, &submission()).await?;
                self.owner.close(run.task, &Close::default()).await?;
            }
            anyhow::Ok(())
        };
        let start = Instant::now();
        futures_util::future::try_join_all(self.agents.iter().map(work)).await?;
        let each: Duration = start.elapsed() / (AGENTS * CYCLES_EACH * 4) as u32;
        println!("{:<40}{:>7.0} writes/s", format!("{AGENTS} agents at once"), 1.0 / each.as_secs_f64());
        Ok(())
    }

    /// The peak on Linux. Elsewhere, what it holds now.
    fn memory_kilobytes(&self) -> Result<usize> {
        let pid = self.server.id().to_string();
        let figure = match std::fs::read_to_string(format!("/proc/{pid}/status")) {
            Ok(status) => {
                status.lines().find_map(|line| line.strip_prefix("VmHWM:")).context("VmHWM")?.replace("kB", "")
            }
            Err(_) => String::from_utf8(Command::new("ps").args(["-o", "rss=", "-p", &pid]).output()?.stdout)?,
        };
        Ok(figure.trim().parse()?)
    }
}
