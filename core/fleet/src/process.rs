//! A harness's process, and everything that it starts. None of it outlives the wake, or the fleet.

use std::fs::File;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncWriteExt;
use tokio::process::{Child, ChildStdin, Command};

/// It reads a process group's id, and then waits on a pipe that closes only if the fleet dies. A shell,
/// so that killing every `countersign` leaves it standing.
const WATCHDOG: &str = r#"read group || exit; read end; kill -s TERM -- "-$group"; sleep 1; kill -s KILL -- "-$group"; exec "$0" fleet abandon"#;
const GRACE: Duration = Duration::from_secs(2);

pub struct Process {
    child: Child,
    group: Pid,
    watchdog: Child,
    _alive: ChildStdin,
}

impl Process {
    /// The watchdog gets the harness's `COUNTERSIGN_` variables, to end its runs with, and a hold on `lock`.
    pub async fn start(mut command: Command, server_url: &str, lock: &File) -> Result<Self> {
        let ours = command.as_std().get_envs().filter(|(name, _)| name.to_string_lossy().starts_with("COUNTERSIGN_"));
        let mut watchdog = Command::new("/bin/sh");
        watchdog.arg("-c").arg(WATCHDOG).arg(std::env::current_exe()?).env_clear().env("PATH", "/usr/bin:/bin");
        watchdog.envs(ours.filter_map(|(name, value)| Some((name, value?)))).env("COUNTERSIGN_URL", server_url);
        // Groups of their own also keep a Ctrl-C from reaching either behind the fleet's back.
        let mut watchdog =
            watchdog.stdin(Stdio::piped()).stdout(lock.try_clone()?).stderr(Stdio::null()).process_group(0).spawn()?;
        let mut alive = watchdog.stdin.take().context("the watchdog has a pipe")?;

        let child = command.stdin(Stdio::null()).process_group(0).spawn()?;
        let group = child.id().and_then(|id| Pid::from_raw(id as i32)).context("a new process has an id")?;
        alive.write_all(format!("{}\n", group.as_raw_nonzero()).as_bytes()).await?;
        Ok(Self { child, group, watchdog, _alive: alive })
    }

    pub async fn exit(&mut self) -> std::io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks first, so that a harness can end the tools that it started in other groups.
    pub async fn kill(&mut self) {
        let _ = kill_process_group(self.group, Signal::TERM);
        let _ = tokio::time::timeout(GRACE, self.child.wait()).await;
        let _ = kill_process_group(self.group, Signal::KILL);
        let _ = self.child.wait().await;
    }

    /// Call it once the wake's runs have ended.
    pub async fn dismiss_watchdog(mut self) {
        let _ = self.watchdog.kill().await;
    }
}
