use std::path::PathBuf;

use anyhow::Result;
use countersign_client::Client;
use countersign_fleet::{Config, Fleet, News};
use countersign_protocol::text::{count, grouped, listed};
use countersign_protocol::{Column, NewAgent, Paging, Takes, TaskId, TaskQuery, WakeTotals};
use serde_json::json;

use super::board::{OnBoard, show, word};
use super::connection::{config_directory, connect, connect_as_agent};
use super::terminal::say;

#[derive(clap::Args)]
pub struct Options {
    #[command(subcommand)]
    command: Command,
    /// The fleet's TOML file [default: ~/.config/countersign/fleet.toml]
    #[arg(long, global = true, env = "COUNTERSIGN_FLEET")]
    file: Option<PathBuf>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Register a worker and a reviewer on each installed harness, to work in this directory
    Init(OnBoard),
    /// Register one more agent, on a built-in harness or on any command
    Add {
        name: String,
        /// claude-code, codex, opencode, or your own name for a command
        #[arg(long)]
        harness: String,
        /// Which of the tasks that anyone may claim wake it
        #[arg(long, value_parser = word::<Takes>(), default_value = "any")]
        takes: Takes,
        #[command(flatten)]
        board: OnBoard,
        /// What starts a harness of your own. {prompt} and {url} are filled in
        #[arg(last = true)]
        command: Vec<String>,
    },
    /// Wait on each agent's inbox, and start its harness when there is something for it
    Run,
    /// Show the agents, what they have spent, and what none of them can claim
    Status,
    #[command(hide = true)]
    Abandon {
        #[arg(env = "COUNTERSIGN_TASK")]
        task: Option<TaskId>,
    },
}

pub async fn run(Options { command, file }: Options, json: bool) -> Result<()> {
    let path = || file.clone().map_or_else(|| Ok::<_, anyhow::Error>(config_directory()?.join("fleet.toml")), Ok);
    match command {
        Command::Init(board) => {
            let (person, path, directory) = (connect()?, path()?, std::env::current_dir()?);
            let key = board.key(&person).await?;
            let agents = countersign_fleet::init(&person, &[key], &directory, &path).await?;
            let flag = file.map(|file| format!(" --file {}", file.display())).unwrap_or_default();
            say(match json {
                true => json!({"file": path, "agents": agents}).to_string(),
                false => format!(
                    "Registered on {key}: {}.\nThey can read {}, and they use your own sign-ins and models.\nWrote {}. To start them:\n\n  countersign fleet run{flag}",
                    listed(agents.iter().map(|agent| &agent.name)),
                    directory.display(),
                    path.display()
                ),
            });
            Ok(())
        }
        Command::Add { name, harness, takes, board, command } => {
            let (person, path) = (connect()?, path()?);
            let new = NewAgent { name, harness, boards: vec![board.key(&person).await?], ..NewAgent::default() };
            let agent = countersign_fleet::add(&person, new, takes, &command, &std::env::current_dir()?, &path).await?;
            say(match json {
                true => json!({"file": path, "agents": [agent]}).to_string(),
                false => {
                    format!("Registered {}, in {}. It starts with the next fleet run.", agent.name, path.display())
                }
            });
            Ok(())
        }
        Command::Run => {
            let (interrupted, config) = (super::interruption()?, Config::read(&path()?)?);
            let greeting = format!("Watching {} at {}. Ctrl-C stops.", count(config.agents.len(), "agent"), config.url);
            let fleet = Fleet::start(config, tell).await?;
            say(greeting);
            fleet.run(interrupted).await
        }
        Command::Status => status(&Config::read(&path()?)?, json).await,
        Command::Abandon { task } => countersign_fleet::abandon(&connect_as_agent()?, task).await,
    }
}

pub fn tell(news: News) {
    say(match news {
        News::Woke { agent, entry } => format!("{agent} wakes for {} ({})", entry.task, entry.reason),
        News::Ended { agent, wake } => format!("{agent} on {}", show::wake(wake)),
        News::Notice(text) => text,
    });
}

async fn status(config: &Config, json: bool) -> Result<()> {
    let (server, mut today) = (Client::new(&config.url, "")?, WakeTotals::default());
    let (mut agents, mut notes, mut boards) = (vec![], vec![], std::collections::BTreeMap::new());
    for settings in &config.agents {
        let client = server.acting_as(settings.token.as_str());
        if let Err(fault) = settings.check(&client, config).await {
            match fault.downcast::<countersign_client::Error>() {
                Ok(unanswered) => return Err(unanswered.into()),
                Err(fault) => notes.push(format!("{fault:#}")),
            }
            continue;
        }
        let agent = client.agent(&settings.name).await?;
        countersign_fleet::spent_today(&client, &agent.name).await?.iter().for_each(|wake| today.add(&wake.report));
        let latest = client.wakes(&agent.name, &Paging { limit: Some(1), after: None }).await?.items.pop();
        notes.extend(
            latest
                .filter(|wake| wake.report.detail.is_some())
                .map(|wake| format!("{} on {}", agent.name, show::wake(&wake.report))),
        );
        boards.extend(agent.boards.iter().map(|key| (*key, client.clone())));
        agents.push(agent);
    }
    for (key, client) in boards {
        let ready = client.tasks(key, &TaskQuery { column: Some(Column::Ready), ..TaskQuery::default() }).await?.items;
        notes.extend(ready.into_iter().filter_map(|card| Some(format!("{}: {}", card.id, card.no_agent?))));
    }
    let (is_running, limits) = (countersign_fleet::is_running(&config.path)?, &config.limits);
    notes.extend(
        limits.reached_by(&today).map(|cap| format!("Nothing wakes for now: the fleet has reached its cap of {cap}.")),
    );
    if json {
        say(json!({"running": is_running, "agents": agents, "last_day": today, "notes": notes}).to_string());
        return Ok(());
    }
    say(if is_running {
        "The fleet is running.\n"
    } else {
        "The fleet is not running. countersign fleet run starts it.\n"
    });
    say(show::agents(&agents));
    say(format!(
        "\nIn the last day: wakes {} (cap {}), tokens {} (cap {}), cost {} (cap ${:.2}).",
        today.wakes,
        limits.wakes_per_day,
        today.shown_tokens(),
        grouped(limits.tokens_per_day),
        today.shown_cost(),
        limits.usd_per_day
    ));
    notes.iter().for_each(say);
    Ok(())
}
