//! A user's home directory, and the commands that they run in it.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::process::{Finished, countersign, finish};

pub struct Home {
    directory: tempfile::TempDir,
    /// Beside HOME and PATH.
    pub variables: Vec<(String, String)>,
}

/// A command that keeps running. Dropping it is a `kill -9`.
pub struct Watched {
    pub child: Child,
    lines: Lines<BufReader<ChildStdout>>,
    pub heard: Vec<String>,
}

impl Home {
    pub fn new() -> Self {
        let home = Self { directory: tempfile::tempdir().unwrap(), variables: vec![] };
        ["bin", "project"].iter().for_each(|name| fs::create_dir(home.path(name)).unwrap());
        std::os::unix::fs::symlink(env!("CARGO_BIN_EXE_countersign"), home.path("bin/countersign")).unwrap();
        // Only what is named here can be found, so no test ever starts a harness that the machine has.
        for program in ["sh", "bash", "env", "sleep", "cat", "git", "node", "touch", "ls", "find", "kill"] {
            let search = std::env::var_os("PATH").unwrap();
            if let Some(found) =
                std::env::split_paths(&search).map(|directory| directory.join(program)).find(|path| path.is_file())
            {
                std::os::unix::fs::symlink(found, home.path("bin").join(program)).unwrap();
            }
        }
        home
    }

    pub fn signed_in(url: &str, token: &str) -> Self {
        let mut home = Self::new();
        home.variables = vec![("COUNTERSIGN_URL".into(), url.into()), ("COUNTERSIGN_TOKEN".into(), token.into())];
        home
    }

    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.path().canonicalize().unwrap().join(name)
    }

    pub fn write(&self, name: &str, text: &str) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    /// Installs a shell script as a program.
    pub fn install(&self, program: &str, script: &str) {
        self.write(&format!("bin/{program}"), &format!("#!/bin/sh\n{script}\n"));
        fs::set_permissions(self.path("bin").join(program), PermissionsExt::from_mode(0o755)).unwrap();
    }

    pub fn enter(&self, mut command: Command) -> Command {
        command.env_clear().env("HOME", self.path("")).env("PATH", self.path("bin")).envs(self.variables.clone());
        command.current_dir(self.path("project")).stdin(Stdio::null());
        command
    }

    /// A line for the shell.
    pub async fn sh(&self, line: &str) -> Finished {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", line]);
        finish(self.enter(command)).await
    }

    pub async fn ok(&self, line: &str) -> String {
        let finished = self.sh(line).await;
        assert_eq!(finished.code, 0, "{line}: {}", finished.text);
        finished.text
    }

    pub async fn fails(&self, line: &str, code: i32, saying: &str) {
        let finished = self.sh(line).await;
        assert!(finished.code == code && finished.text.contains(saying), "{line}: {} {}", finished.code, finished.text);
    }

    pub fn start(&self, arguments: &[&str]) -> Watched {
        let mut child = tokio::process::Command::from(self.enter(countersign(arguments)))
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        Watched { lines: BufReader::new(child.stdout.take().unwrap()).lines(), child, heard: vec![] }
    }

    /// The ids of the live processes whose command line names this directory.
    pub fn processes(&self) -> Vec<String> {
        let listing =
            String::from_utf8(Command::new("ps").args(["-A", "-ww", "-o", "pid=,args="]).output().unwrap().stdout)
                .unwrap();
        let ours = listing.lines().filter(|line| line.contains(&*self.path("").to_string_lossy()));
        ours.map(|line| line.split_whitespace().next().unwrap().into()).collect()
    }

    /// The process id that a script wrote to this file, once it has.
    pub async fn pid(&self, name: &str) -> String {
        eventually(async || Some(self.read(name)).filter(|text| text.ends_with('\n'))).await.trim().into()
    }
}

/// A local server that a command has started outlives that command.
impl Drop for Home {
    fn drop(&mut self) {
        for pid in self.processes() {
            let _ = Command::new("/bin/sh").args(["-c", &format!("kill -s KILL {pid}")]).output();
        }
    }
}

impl Watched {
    /// The next line that has this in it.
    pub async fn says(&mut self, part: &str) -> String {
        loop {
            let line = self
                .lines
                .next_line()
                .await
                .unwrap()
                .unwrap_or_else(|| panic!("it ended without saying {part}: {:#?}", self.heard));
            self.heard.push(line.clone());
            if line.contains(part) {
                return line;
            }
        }
    }

    pub async fn interrupt(&mut self) -> Option<i32> {
        signal("INT", &self.child.id().unwrap().to_string());
        self.child.wait().await.unwrap().code()
    }
}

pub fn signal(name: &str, pid: &str) {
    assert!(Command::new("/bin/sh").args(["-c", &format!("kill -s {name} {pid}")]).status().unwrap().success());
}

/// A zombie is not: nothing may reap it in a container.
pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// For what gives no signal: another process's files, and its death.
pub async fn eventually<T>(look: impl AsyncFn() -> Option<T>) -> T {
    loop {
        if let Some(found) = look().await {
            return found;
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}
