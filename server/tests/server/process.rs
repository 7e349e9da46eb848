//! The real binary, with nothing of the developer's environment.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Output, Stdio};

use countersign_store::Location;
use countersign_store::scratch::Scratch;

pub fn countersign(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_countersign"));
    command.args(arguments).env_clear();
    command
}

pub fn on(scratch: &Scratch, arguments: &[&str]) -> Command {
    let mut command = countersign(arguments);
    match &scratch.location {
        Location::Sqlite(directory) => command.env("COUNTERSIGN_DATA", directory),
        Location::Postgres(url) => command.env("COUNTERSIGN_DATABASE", url.as_str()),
    };
    command
}

/// Dropping it is a `kill -9`.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill();
        self.0.wait().unwrap();
    }
}

/// Runs `serve` on a free port, and gives its URL.
pub fn serve(command: &mut Command) -> (Running, String) {
    let mut serving = Running(command.env("COUNTERSIGN_LISTEN", "127.0.0.1:0").stdout(Stdio::piped()).spawn().unwrap());
    let mut line = String::new();
    BufReader::new(serving.0.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    let url = line.split([' ', ',']).find(|word| word.starts_with("http")).unwrap().to_owned();
    (serving, url)
}

#[derive(Debug)]
pub struct Finished {
    pub code: i32,
    /// Standard output, then standard error.
    pub text: String,
}

/// Leaves the test's own servers free to answer meanwhile.
pub async fn finish(command: Command) -> Finished {
    let Output { status, stdout, stderr } =
        tokio::process::Command::from(command).kill_on_drop(true).output().await.unwrap();
    Finished { code: status.code().unwrap(), text: String::from_utf8([stdout, stderr].concat()).unwrap() }
}
