//! `doctor`: what is wrong with an installation, and what to do about it. It changes nothing.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_board::Board;
use countersign_gateway::{Gateway, Setup};
use countersign_protocol::EvidenceState;
use countersign_store::{FORMAT, Location, Store};
use serde::Serialize;

use super::options::ServerOptions;
use super::terminal::say;

const LEAST_FREE_MB: u64 = 500;

#[derive(clap::Args)]
#[command(after_help = "Give it the server's own flags and environment. It exits with 1 if there is a fault.")]
pub struct Options {
    #[command(flatten)]
    server: ServerOptions,
    /// The TOML file that names the model for advisory reviews
    #[arg(long, env = "COUNTERSIGN_GATEWAY", value_name = "FILE")]
    gateway: Option<PathBuf>,
}

#[derive(Serialize)]
struct Check {
    name: &'static str,
    ok: bool,
    detail: String,
}

fn check(name: &'static str, outcome: Result<String>) -> Check {
    Check { name, ok: outcome.is_ok(), detail: outcome.unwrap_or_else(|fault| format!("{fault:#}")) }
}

pub async fn run(Options { server, gateway: config }: Options, json: bool) -> Result<bool> {
    let location = server.storage.location()?;
    let mut checks = vec![check("build", Ok(build()))];
    match Store::open_as_it_is(&location).await.with_context(|| format!("can't open {location}")) {
        Err(fault) => checks.push(check("database", Err(fault))),
        Ok(store) => {
            let (board, mut setup) = (Board::new(store.clone()), Setup::from_environment(config));
            checks.push(check("database", database(&store, &location).await));
            if let Location::Sqlite(directory) = &location {
                checks.push(check("disk", disk(directory)));
                setup.data_directory = Some(directory.clone());
            }
            checks.push(check("operator", operator(&board).await));
            let url = server.public_url.map(|url| url.origin().ascii_serialization()).or(board.public_url().await?);
            checks.push(check("server", answers(url.unwrap_or(crate::server::local_url(server.listen))).await));
            checks.push(check("gateway", gateway(&board, setup).await));
        }
    }
    let line = |it: &Check| format!("{:<7}{:<10}{}", if it.ok { "ok" } else { "FAULT" }, it.name, it.detail);
    say(if json { serde_json::to_string(&checks)? } else { checks.iter().map(line).collect::<Vec<_>>().join("\n") });
    Ok(checks.iter().all(|check| check.ok))
}

fn build() -> String {
    let pages =
        if crate::web::BUNDLED { "with live pages" } else { "without the browser bundle, so pages aren't live" };
    format!("{}, {pages}", env!("CARGO_PKG_VERSION"))
}

async fn database(store: &Store, location: &Location) -> Result<String> {
    let faults = countersign_board::examine(store).await?;
    ensure!(faults.is_empty(), "{} Keep a copy of it, and restore a backup.", faults.join(" "));
    Ok(format!("{location}, format {FORMAT}; no task or event is missing"))
}

fn disk(directory: &Path) -> Result<String> {
    let is_private = |path: &Path| path.metadata().map(|it| it.permissions().mode() & 0o077 == 0);
    ensure!(
        is_private(directory)? || is_private(&directory.join("countersign.db"))?,
        "other users can read the database; run chmod 700 {}",
        directory.display()
    );
    let space = rustix::fs::statvfs(directory)?;
    let free = space.f_bavail * space.f_frsize / 1_000_000;
    ensure!(free >= LEAST_FREE_MB, "only {free} MB is free; writes are refused while the disk is full");
    Ok(format!("private, with {free} MB free"))
}

async fn operator(board: &Board) -> Result<String> {
    ensure!(
        board.is_set_up().await?,
        "there is none yet; open the link that `serve` prints, or run `admin add-operator NAME`"
    );
    Ok("there is one".into())
}

async fn answers(url: String) -> Result<String> {
    let mut client = reqwest::Client::builder().timeout(Duration::from_secs(10));
    if url.starts_with("http://") {
        client = client.no_proxy().tls_certs_only([]);
    }
    let answer = match client.build()?.get(format!("{url}/readyz")).send().await {
        Ok(answer) => answer,
        Err(error) => bail!(
            "nothing answers at {url} ({}); start it, or check --public-url",
            anyhow::Error::new(error).root_cause()
        ),
    };
    let (status, text) = (answer.status(), answer.text().await?);
    ensure!(text == "ready\n", "{url} answers {status}: {text:.200}");
    Ok(format!("ready at {url}"))
}

async fn gateway(board: &Board, setup: Setup) -> Result<String> {
    setup.check().map_err(anyhow::Error::msg)?;
    let status = Gateway::new(board.clone(), setup).status_on_this_machine(board.now().await?).await?;
    if let Some(fault) = status.configuration_fault {
        bail!(fault);
    }
    let Some(model) = status.model else { return Ok("not set up, which the board doesn't need".into()) };
    if status.evidence.state == EvidenceState::Unconfigured {
        return Ok(format!("{}, sequential, as no evidence is named", model.name));
    }
    match status.stages.iter().find_map(|stage| Some((&stage.stage, stage.causes.first()?))) {
        Some((stage, cause)) => bail!("evidence is named, but stage {stage} runs sequentially. {}", cause.detail),
        None => Ok(format!("{}, qualified for parallel reviews", model.name)),
    }
}
