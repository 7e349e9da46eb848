//! Running `git`.

use std::ffi::OsStr;
use std::path::Path;
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use tokio::io::AsyncWriteExt;
use tokio::process::Command;

/// Hooks may come from the branch, or from an agent. The rest would write beside the user's index, or start a daemon.
const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.splitIndex=false",
    "core.quotePath=false",
    "commit.gpgSign=false",
    "gc.auto=0",
    "maintenance.auto=false",
];

pub struct Git(Command);

impl Git {
    pub fn inside(directory: &Path) -> Self {
        let mut command = Command::new("git");
        command.arg("-C").arg(directory).args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
        // Inside a hook, these name the user's own index and tree.
        for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
            command.env_remove(name);
        }
        command.env("GIT_OPTIONAL_LOCKS", "0").env("GIT_TERMINAL_PROMPT", "0").env("LC_ALL", "C").kill_on_drop(true);
        Self(command)
    }

    pub fn with(mut self, variable: &str, value: impl AsRef<OsStr>) -> Self {
        self.0.env(variable, value);
        self
    }

    /// Commits are made in this name.
    pub fn by(self, name: &str) -> Self {
        ["AUTHOR", "COMMITTER"].iter().fold(self, |git, role| {
            git.with(&format!("GIT_{role}_NAME"), name)
                .with(&format!("GIT_{role}_EMAIL"), "noreply@countersign.invalid")
        })
    }

    /// Standard output. `input` is written first, so the command must read it all before it says much.
    pub async fn feed(mut self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>> {
        let command = self.0.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn().context("git can't be started; install it, and put it on PATH")?;
        // If it has failed already, its own message says more than a broken pipe.
        let _ = child.stdin.take().context("git has a pipe")?.write_all(input).await;
        let output = child.wait_with_output().await?;
        ensure!(
            output.status.success(),
            "git {} failed: {}",
            arguments[0],
            String::from_utf8_lossy(&output.stderr).trim()
        );
        Ok(output.stdout)
    }

    pub async fn run(self, arguments: &[&str]) -> Result<String> {
        Ok(String::from_utf8_lossy(&self.feed(arguments, b"").await?).trim_end_matches('\n').into())
    }
}
