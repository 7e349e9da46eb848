//! A first fleet: a worker and a reviewer on each harness that is installed.

use std::path::Path;

use anyhow::{Result, ensure};
use countersign_client::Client;
use countersign_protocol::text::listed;
use countersign_protocol::{Agent, BoardKey, Code, NewAgent, Takes};
use serde_json::json;

use crate::config::tokens_path;
use crate::harness::BUILT_IN;
use crate::{Limits, write_private};

/// The built-in harnesses whose programs are on `PATH`.
pub fn installed() -> Result<Vec<&'static str>> {
    let found: Vec<&str> =
        BUILT_IN.iter().filter(|(_, harness)| harness.find_program().is_ok()).map(|(name, _)| name.as_str()).collect();
    let programs = listed(BUILT_IN.values().map(|harness| &harness.command[0]));
    ensure!(!found.is_empty(), "no harness is installed: none of {programs} is on PATH");
    Ok(found)
}

/// Names are never reused, so a second fleet's agents get a number.
pub(crate) async fn register(person: &Client, name: &str, harness: &str, boards: &[BoardKey]) -> Result<Agent> {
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
    let harnesses = installed()?;
    // Before any agent is registered, as one without a token would be of no use.
    write_private(&tokens_path(path), "")?;
    let Limits { concurrent_wakes, wake_seconds, wakes_per_day, usd_per_day, tokens_per_day } = Limits::default();
    // A JSON string is a TOML one too.
    let mut text = format!(
        "url = {}\ndirectory = {}\n\n# For all agents together.\n[limits]\nconcurrent_wakes = {concurrent_wakes}\nwake_seconds = {wake_seconds}\n\
         wakes_per_day = {wakes_per_day}\nusd_per_day = {usd_per_day}\ntokens_per_day = {tokens_per_day}\n\n\
         # Agents only read files, unless they have `writes = true`.\n",
        json!(person.url()),
        json!(directory.to_string_lossy()),
    );
    let (mut agents, mut tokens) = (Vec::new(), String::new());
    for harness in harnesses {
        for (job, takes) in [("worker", Takes::Work), ("reviewer", Takes::Reviews)] {
            let mut agent = register(person, &format!("{harness}-{job}"), harness, boards).await?;
            text += &format!("[agents.{}]\nharness = \"{harness}\"\ntakes = \"{takes}\"\n\n", agent.name);
            tokens += &format!("{} = {}\n", agent.name, json!(agent.token.take()));
            agents.push(agent);
        }
    }
    write_private(&tokens_path(path), &tokens)?;
    write_private(path, &format!("{}\n", text.trim_end()))?;
    Ok(agents)
}
