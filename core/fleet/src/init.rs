//! Registering a fleet's agents, and writing them into its file.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use anyhow::{Error, Result, anyhow, ensure};
use countersign_client::Client;
use countersign_exchange::{read_text, read_toml};
use countersign_protocol::text::listed;
use countersign_protocol::{Agent, BoardKey, Code, NewAgent, Takes};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use crate::config::tokens_path;
use crate::harness::BUILT_IN;
use crate::{Config, Limits, write_private};

/// The built-in harnesses whose programs are on `PATH`.
pub fn installed() -> Result<Vec<&'static str>> {
    let found: Vec<&str> =
        BUILT_IN.iter().filter(|(_, harness)| harness.find_program().is_ok()).map(|(name, _)| name.as_str()).collect();
    let programs = listed(BUILT_IN.values().map(|harness| &harness.command[0]));
    ensure!(!found.is_empty(), "no harness is installed: none of {programs} is on PATH");
    Ok(found)
}

/// Names are never reused, so a second fleet's agents get a number.
async fn register(person: &Client, name: &str, harness: &str, boards: &[BoardKey]) -> Result<Agent> {
    let mut agent =
        NewAgent { name: name.into(), harness: harness.into(), boards: boards.into(), ..NewAgent::default() };
    let mut number = 1;
    loop {
        match person.register_agent(&agent).await {
            Err(taken) if taken.code() == Code::AlreadyExists => number += 1,
            registered => return Ok(registered?),
        }
        agent.name = format!("{name}-{number}");
    }
}

/// Registers the agents as `person`, and writes the file and their tokens. They will work in `directory`.
pub async fn init(person: &Client, boards: &[BoardKey], directory: &Path, path: &Path) -> Result<Vec<Agent>> {
    ensure!(!path.exists(), "{} exists already; edit it, or name another with --file", path.display());
    let jobs = [("worker", Takes::Work), ("reviewer", Takes::Reviews)];
    let wanted = installed()
        .map_err(|none| anyhow!("{none}. countersign fleet add takes any other command"))?
        .into_iter()
        .flat_map(|harness| jobs.map(|(job, takes)| (format!("{harness}-{job}"), harness, takes)));
    add_agents(person, boards, directory, path, wanted.collect()).await
}

/// The fleet at `path`, cut down to one agent on `board` for each of `harnesses`. It makes what is missing.
pub async fn reviewers(
    person: &Client,
    board: BoardKey,
    directory: &Path,
    path: &Path,
    harnesses: &[String],
) -> Result<Config> {
    let read = || Config::read_at(path, Some((person.url(), directory)));
    let known = if path.exists() { read()?.agents } else { vec![] };
    let missing = harnesses.iter().filter(|harness| known.iter().all(|agent| agent.harness_name != **harness));
    let wanted: Vec<_> = missing
        .map(|harness| (format!("{harness}-{}", board.as_str().to_lowercase()), harness.as_str(), Takes::Nothing))
        .collect();
    if !wanted.is_empty() {
        add_agents(person, &[board], directory, path, wanted).await?;
    }
    let (mut config, mut left) = (read()?, BTreeSet::from_iter(harnesses));
    config.agents.retain(|agent| left.remove(&agent.harness_name));
    Ok(config)
}

/// Registers one agent, and adds it to the file, which is made if need be. A `command` defines its harness.
pub async fn add(
    person: &Client,
    new: NewAgent,
    takes: Takes,
    command: &[String],
    directory: &Path,
    path: &Path,
) -> Result<Agent> {
    let (mut files, harness) = (Files::open(person, directory, path)?, &new.harness);
    let outline: Outline = if path.exists() { read_toml(path).map_err(Error::msg)? } else { Outline::default() };
    let is_defined = outline.harnesses.contains_key(harness);
    if command.is_empty() {
        ensure!(
            is_defined || BUILT_IN.contains_key(harness),
            "{harness} is not one of {}; give its command after --",
            listed(BUILT_IN.keys().chain(outline.harnesses.keys()))
        );
    } else {
        ensure!(!is_defined, "{} defines {harness} already; leave the command out, or edit it there", path.display());
        files.settings += &format!("\n[harnesses.{}]\ncommand = {}\n", key(harness), json!(command));
    }
    let mut agent = person.register_agent(&new).await?;
    if !outline.agents.contains_key(&agent.name) {
        files.add_agent(&agent.name, harness, takes);
    }
    files.add_token(&mut agent);
    files.save()?;
    Ok(agent)
}

/// Each of `wanted` is a name, a harness, and what it takes.
async fn add_agents(
    person: &Client,
    boards: &[BoardKey],
    directory: &Path,
    path: &Path,
    wanted: Vec<(String, &str, Takes)>,
) -> Result<Vec<Agent>> {
    let (mut files, mut agents) = (Files::open(person, directory, path)?, Vec::new());
    for (name, harness, takes) in wanted {
        let mut agent = register(person, &name, harness, boards).await?;
        files.add_agent(&agent.name, harness, takes);
        files.add_token(&mut agent);
        agents.push(agent);
    }
    files.save()?;
    Ok(agents)
}

/// What a file names already.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Outline {
    harnesses: BTreeMap<String, IgnoredAny>,
    agents: BTreeMap<String, IgnoredAny>,
}

/// Text is only added to them, so their owner's comments stay.
struct Files<'a> {
    path: &'a Path,
    settings: String,
    tokens: String,
}

impl<'a> Files<'a> {
    fn open(person: &Client, directory: &Path, path: &'a Path) -> Result<Self> {
        let read = |path: &Path| path.exists().then(|| read_text(path).map_err(Error::msg)).transpose();
        let (settings, tokens) = match read(path)? {
            Some(settings) => (settings, read(&tokens_path(path))?.map(|text| text + "\n").unwrap_or_default()),
            None => (heading(person.url(), directory), String::new()),
        };
        // Before any agent is registered, as one without a token would be of no use.
        write_private(&tokens_path(path), &tokens)?;
        Ok(Self { path, settings, tokens })
    }

    fn add_agent(&mut self, name: &str, harness: &str, takes: Takes) {
        self.settings += &format!("\n[agents.{}]\nharness = {}\ntakes = \"{takes}\"\n", key(name), json!(harness));
    }

    fn add_token(&mut self, agent: &mut Agent) {
        self.tokens += &format!("{} = {}\n", key(&agent.name), json!(agent.token.take()));
    }

    fn save(&self) -> Result<()> {
        write_private(&tokens_path(self.path), &self.tokens)?;
        write_private(self.path, &self.settings)
    }
}

fn key(name: &str) -> String {
    let is_bare = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    if is_bare { name.into() } else { json!(name).to_string() }
}

fn heading(url: &str, directory: &Path) -> String {
    let Limits { concurrent_wakes, wake_seconds, wakes_per_day, usd_per_day, tokens_per_day } = Limits::default();
    // A JSON string is a TOML one too.
    format!(
        "url = {}\ndirectory = {}\n\n# For all agents together.\n[limits]\nconcurrent_wakes = {concurrent_wakes}\nwake_seconds = {wake_seconds}\n\
         wakes_per_day = {wakes_per_day}\nusd_per_day = {usd_per_day}\ntokens_per_day = {tokens_per_day}\n\n\
         # Agents only read files, unless they have `writes = true`.",
        json!(url),
        json!(directory.to_string_lossy()),
    )
}
