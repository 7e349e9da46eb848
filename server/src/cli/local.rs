//! The server of this machine's own user: whichever one has the default data directory.

use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;

use anyhow::{Context, Result, ensure};
use countersign_board::{Board, ExposeSecret};
use countersign_client::Client;
use countersign_store::{Location, Store};
use rustix::process::{Pid, Signal, kill_process};

use super::options::default_data_directory;
use super::terminal::note;

/// A running server keeps it locked, with its address inside.
const ADDRESS_FILE: &str = "server.address";
const TOKEN_FILE: &str = "local.token";
const UNUSED_SECONDS: &str = "3600";

/// The server that this process started.
static STARTED: Mutex<Option<Child>> = Mutex::new(None);

/// Tells commands on this machine where a server is, for as long as the file is held.
pub fn announce(directory: &Path, url: &str) -> Result<File> {
    let mut file = File::options().create(true).append(true).open(directory.join(ADDRESS_FILE))?;
    if file.try_lock().is_ok() {
        file.set_len(0)?;
        file.write_all(url.as_bytes())?;
    }
    Ok(file)
}

fn directory() -> Result<PathBuf> {
    std::env::var_os("COUNTERSIGN_DATA").map_or_else(default_data_directory, |directory| Ok(directory.into()))
}

/// Nothing, if it has not been set up. It is started if need be.
pub fn connect() -> Result<Option<Client>> {
    let Some(token) = token() else { return Ok(None) };
    Ok(Some(Client::new(&running_server()?, token)?))
}

pub fn token() -> Option<String> {
    std::fs::read_to_string(directory().ok()?.join(TOKEN_FILE)).ok()
}

/// Makes the user an operator, under `name` unless the installation has one already.
pub async fn set_up(name: &str) -> Result<Client> {
    let token = with_board(async |board| Ok(board.local_token(name).await?)).await?;
    countersign_fleet::write_private(&directory()?.join(TOKEN_FILE), token.expose_secret())?;
    Ok(Client::new(&running_server()?, token)?)
}

/// Made through the data directory, and never through the server.
pub async fn sign_in_link(name: &str, page: &str) -> Result<String> {
    with_board(async |board| Ok(board.sign_in_link(name, page).await?.expose_secret().to_owned())).await
}

async fn with_board<T>(act: impl AsyncFnOnce(Board) -> Result<T>) -> Result<T> {
    let location = Location::Sqlite(directory()?);
    let store = Store::open(&location).await.with_context(|| format!("can't open {location}"))?;
    let outcome = act(Board::new(store.clone())).await;
    store.close().await;
    outcome
}

/// Only the lock says that it is ours: any program may have its port, and must not be sent the token.
fn running_server() -> Result<String> {
    let directory = directory()?;
    let turn = File::create(directory.join("starting.lock"))?;
    turn.lock()?;
    let path = directory.join(ADDRESS_FILE);
    let last = std::fs::read_to_string(&path).unwrap_or_default();
    if File::open(&path).is_ok_and(|file| file.try_lock_shared().is_err()) {
        return Ok(last);
    }
    // The same port as before keeps links and sign-ins working.
    let port = last
        .rsplit(':')
        .next()
        .and_then(|port| port.parse().ok())
        .filter(|port| TcpListener::bind(("127.0.0.1", *port)).is_ok());
    let log = directory.join("server.log");
    let mut command = Command::new(std::env::current_exe()?);
    command.args([
        "serve",
        "--listen",
        &format!("127.0.0.1:{}", port.unwrap_or(0_u16)),
        "--stop-when-unused",
        UNUSED_SECONDS,
    ]);
    command
        .arg("--data")
        .arg(std::path::absolute(&directory)?)
        .env_remove("COUNTERSIGN_DATABASE")
        .env_remove("COUNTERSIGN_PUBLIC_URL");
    let mut server = command
        .current_dir("/")
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(File::create(&log)?)
        .process_group(0)
        .spawn()?;
    let has_greeted = BufReader::new(server.stdout.as_mut().context("a pipe")?).read_line(&mut String::new())? > 0;
    ensure!(has_greeted, "the local server did not start: {}", std::fs::read_to_string(log)?.trim());
    let url = std::fs::read_to_string(path)?;
    note(format!("Started a local server at {url} (process {}). It stops after an hour unused.", server.id()));
    *STARTED.lock().unwrap_or_else(|poisoned| poisoned.into_inner()) = Some(server);
    Ok(url)
}

/// A command that fails leaves no server of its own behind.
pub fn stop_if_started_here() {
    if let Some(mut server) = STARTED.lock().unwrap_or_else(|poisoned| poisoned.into_inner()).take() {
        let _ = kill_process(Pid::from_child(&server), Signal::TERM);
        let _ = server.wait();
    }
}
