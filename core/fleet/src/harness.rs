//! How a harness is started. No shell is involved, so no text can become a command.

use std::collections::BTreeMap;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::LazyLock;

use anyhow::{Context, Result};
use serde::Deserialize;
use tokio::process::Command;

use crate::Agent;
use crate::usage::Format;
use crate::workplace::Workplace;

pub static BUILT_IN: LazyLock<BTreeMap<String, Harness>> = LazyLock::new(|| {
    countersign_exchange::parse_toml(include_str!("../harnesses.toml")).expect("the built-in harnesses parse")
});

#[derive(Clone, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Harness {
    /// `{prompt}` and `{url}` are filled in, here and in every argument and variable.
    pub(crate) command: Vec<String>,
    #[serde(default)]
    env: BTreeMap<String, String>,
    #[serde(default)]
    read_only: Launch,
    #[serde(default)]
    writing: Launch,
    pub(crate) usage: Option<Format>,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Launch {
    pub args: Vec<String>,
    pub env: BTreeMap<String, String>,
}

impl Harness {
    pub fn find_program(&self) -> Result<PathBuf> {
        let program = &self.command[0];
        let is_executable = |path: &PathBuf| {
            path.metadata().is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
        };
        let search = std::env::var_os("PATH").unwrap_or_default();
        let candidates = match program.contains('/') {
            true => vec![std::path::absolute(program)?],
            // A relative entry would find a program inside the work under review.
            false => std::env::split_paths(&search)
                .filter(|directory| directory.is_absolute())
                .map(|directory| directory.join(program))
                .collect(),
        };
        candidates
            .into_iter()
            .find(is_executable)
            .with_context(|| format!("the program {program} is not installed, or not on PATH"))
    }
}

impl Agent {
    pub(crate) fn command(&self, url: &str, prompt: &str, place: &Workplace) -> Result<Command> {
        let (harness, own) = (&self.harness, &self.launch);
        let (url, directory) = (place.url().unwrap_or(url), place.directory(self));
        let mode = if place.writes() { &harness.writing } else { &harness.read_only };
        let fill = |text: &String| text.replace("{url}", url).replace("{prompt}", prompt);
        let mut command = Command::new(harness.find_program()?);
        command.args(harness.command[1..].iter().chain(&mode.args).chain(&own.args).map(fill));
        // Whoever runs the fleet may have their own token, or the database's password, in theirs.
        for (name, value) in std::env::vars_os() {
            let value = value.to_string_lossy();
            if name.to_string_lossy().starts_with("COUNTERSIGN_")
                || (value.starts_with("cs_") && value.len() == self.token.len())
            {
                command.env_remove(name);
            }
        }
        command.envs(harness.env.iter().chain(&mode.env).chain(&own.env).map(|(name, value)| (name, fill(value))));
        command.env("COUNTERSIGN_URL", url).env("COUNTERSIGN_TOKEN", &self.token).env("COUNTERSIGN_AGENT", &self.name);
        command.current_dir(directory).env("PWD", directory);
        // A fleet that was started from a git hook has these, and they lead to the user's own index.
        command.env_remove("GIT_DIR").env_remove("GIT_WORK_TREE").env_remove("GIT_INDEX_FILE");
        Ok(command)
    }
}
