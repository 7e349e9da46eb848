//! A fleet's TOML file. Its agents' tokens are beside it, in a file that only its owner can read.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result, bail, ensure};
use countersign_client::Client;
use countersign_exchange::read_toml;
use countersign_protocol::text::listed;
use countersign_protocol::{ActorKind, Code, Takes, name_key};
use serde::Deserialize;

use crate::harness::{BUILT_IN, Harness, Launch};

pub struct Config {
    pub path: PathBuf,
    pub url: String,
    pub limits: Limits,
    pub agents: Vec<Agent>,
}

pub struct Agent {
    pub name: String,
    pub token: String,
    pub harness_name: String,
    pub harness: Harness,
    pub takes: Takes,
    pub writes: bool,
    pub directory: PathBuf,
    /// Added to the harness's own.
    pub launch: Launch,
}

/// For all agents together. A day is the last 24 hours.
#[derive(Clone, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Limits {
    pub concurrent_wakes: usize,
    pub wake_seconds: u64,
    pub wakes_per_day: u64,
    pub usd_per_day: f64,
    /// This is what caps a harness that reports no cost.
    pub tokens_per_day: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    url: String,
    directory: Option<PathBuf>,
    #[serde(default)]
    limits: Limits,
    #[serde(default)]
    harnesses: BTreeMap<String, Harness>,
    agents: BTreeMap<String, AgentSettings>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AgentSettings {
    harness: String,
    #[serde(default)]
    takes: Takes,
    #[serde(default)]
    writes: bool,
    directory: Option<PathBuf>,
    #[serde(default)]
    args: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            concurrent_wakes: 4,
            wake_seconds: 1800,
            wakes_per_day: 100,
            usd_per_day: 20.0,
            tokens_per_day: 50_000_000,
        }
    }
}

pub fn tokens_path(config: &Path) -> PathBuf {
    config.with_extension("tokens.toml")
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        Self::read_at(path, None)
    }

    /// `place` is a server and a directory, to use instead of the file's own.
    pub(crate) fn read_at(path: &Path, place: Option<(&str, &Path)>) -> Result<Self> {
        ensure!(path.exists(), "there is no fleet at {}; countersign fleet init makes one", path.display());
        let path = std::path::absolute(path)?;
        let File { url, directory, limits, harnesses, agents } = read_toml(&path).map_err(Error::msg)?;
        let (url, directory) = place.map_or((url, directory), |(url, directory)| (url.into(), Some(directory.into())));
        let mut tokens: BTreeMap<String, String> = read_toml(&tokens_path(&path)).map_err(Error::msg)?;
        let beside = path.parent().unwrap_or(&path);
        let mut resolve = |(name, settings): (String, AgentSettings)| {
            let AgentSettings { harness: harness_name, takes, writes, args, env, .. } = settings;
            let Some(harness) = harnesses.get(&harness_name).or(BUILT_IN.get(&harness_name)) else {
                bail!(
                    "{name} has the harness {harness_name}, which is not one of {}; define it under [harnesses.{harness_name}]",
                    listed(BUILT_IN.keys().chain(harnesses.keys()))
                );
            };
            ensure!(!harness.command.is_empty(), "the command of the harness {harness_name} is empty");
            let token = tokens.remove(&name).with_context(|| {
                format!(
                    "{name} has no token in {}; if it is new, run countersign fleet add {name} --harness {harness_name}",
                    tokens_path(&path).display()
                )
            })?;
            let directory = settings.directory.as_ref().or(directory.as_ref());
            let directory = directory.with_context(|| format!("{name} has no directory to work in"))?;
            let directory = match (directory.strip_prefix("~"), std::env::home_dir()) {
                (Ok(rest), Some(home)) => home.join(rest),
                _ => beside.join(directory),
            };
            ensure!(directory.is_dir(), "{name} is to work in {}, which is not a directory", directory.display());
            Ok(Agent {
                name,
                token,
                harness_name,
                harness: harness.clone(),
                takes,
                writes,
                directory,
                launch: Launch { args, env },
            })
        };
        let checked = agents.into_iter().map(&mut resolve).collect::<Result<Vec<_>>>().and_then(|agents| {
            ensure!(!agents.is_empty(), "it has no agents");
            ensure!(
                url.starts_with("http://") || url.starts_with("https://"),
                "url must look like http://127.0.0.1:3000"
            );
            ensure!(
                limits.concurrent_wakes > 0 && limits.wake_seconds > 0,
                "concurrent_wakes and wake_seconds must be above 0"
            );
            ensure!(limits.usd_per_day >= 0.0, "usd_per_day must be 0 or more");
            Ok(agents)
        });
        Ok(Self { agents: checked.with_context(|| path.display().to_string())?, path, url, limits })
    }

    /// Where an agent's latest wake wrote its standard output (`out`) or error (`err`).
    pub fn log(&self, agent: &str, stream: &str) -> PathBuf {
        self.path.with_extension("logs").join(format!("{agent}.{stream}"))
    }
}

impl Agent {
    /// That its harness is installed, and that its token is its own and never a person's.
    pub async fn check(&self, client: &Client, config: &Config) -> Result<()> {
        self.harness.find_program().with_context(|| format!("{} can't be started", self.name))?;
        let (name, file) = (&self.name, tokens_path(&config.path));
        let fix = format!("countersign agent token {name} makes a new one to put there");
        match client.me().await {
            Ok(me) if me.kind == ActorKind::Agent && name_key(&me.name) == name_key(name) => Ok(()),
            Ok(other) => bail!("the token for {name} in {} belongs to {}; {fix}", file.display(), other.name),
            Err(error) if error.code() == Code::Unauthenticated => {
                bail!("the server refuses the token for {name} in {}; {fix}", file.display())
            }
            Err(error) => Err(error.into()),
        }
    }
}
