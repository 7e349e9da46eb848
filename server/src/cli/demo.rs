use std::io::IsTerminal;
use std::net::Ipv4Addr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use countersign_board::ExposeSecret;
use countersign_client::{Client, Error};
use countersign_demo::{Cast, PACE, Table};
use countersign_protocol::{BoardKey, Code, NewBoard, Problem};
use countersign_store::Location;

use crate::Server;

#[derive(clap::Args)]
#[command(after_help = "With a person's token in COUNTERSIGN_TOKEN, this plays on a new board of that server. \
                        Without one, it starts a throwaway server of its own.")]
pub struct Options {
    /// A table with the columns species, island and sex [default: the Palmer Penguins data]
    #[arg(long, env = "COUNTERSIGN_CSV", value_name = "FILE")]
    csv: Option<PathBuf>,
    /// Seconds between steps
    #[arg(long, env = "COUNTERSIGN_PACE", value_name = "SECONDS", default_value_t = PACE.as_secs_f64())]
    pace: f64,
    /// The server to play on [default: http://127.0.0.1:3000]
    #[arg(long, env = "COUNTERSIGN_URL")]
    url: Option<String>,
}

pub async fn run(options: Options) -> Result<()> {
    let pace = Duration::try_from_secs_f64(options.pace).context("--pace must be 0 or more seconds")?;
    let table = match &options.csv {
        Some(path) => read_table(path).with_context(|| format!("can't use {}", path.display()))?,
        None => Table::penguins(),
    };
    // Not a flag, as other users can read a command line.
    match (std::env::var("COUNTERSIGN_TOKEN"), options.url) {
        (Ok(token), url) => {
            let client = Client::new(url.as_deref().unwrap_or("http://127.0.0.1:3000"), token)?;
            play(&client, new_board(&client).await?, &table, pace).await
        }
        (Err(_), Some(url)) => {
            bail!("to play on {url}, set COUNTERSIGN_TOKEN to a personal token from its Settings page")
        }
        (Err(_), None) => on_throwaway_server(&table, pace).await,
    }
}

fn read_table(path: &Path) -> Result<Table> {
    ensure!(path.metadata()?.len() <= countersign_protocol::limits::STREAM_BYTES, "it is over the limit of 100 MB");
    Ok(Table::parse(&path.file_name().unwrap_or_default().to_string_lossy(), &std::fs::read(path)?)?)
}

async fn on_throwaway_server(table: &Table, pace: Duration) -> Result<()> {
    let interrupted = super::interruption()?;
    let directory = tempfile::tempdir()?;
    let server = Server::start(
        &Location::Sqlite(directory.path().into()),
        (Ipv4Addr::LOCALHOST, 0).into(),
        None,
        Default::default(),
    )
    .await?;
    let show = async {
        let access = server.board.add_operator("you").await?;
        let (client, link) = (Client::new(&server.url, access.token)?, access.link.expose_secret());
        let board = new_board(&client).await?;
        println!(
            "This server is a throwaway: Ctrl-C ends it, and deletes its data. To watch, sign in at\n\n  {}{link}\n",
            server.url
        );
        if std::io::stdout().is_terminal() {
            println!("The example starts once you are in.");
            while server.board.link_purpose(link.trim_start_matches("/join/")).await.is_ok() {
                tokio::time::sleep(Duration::from_millis(250)).await;
            }
        }
        play(&client, board, table, pace).await?;
        std::future::pending().await
    };
    let outcome = tokio::select! {
        failed = show => failed,
        () = interrupted => Ok(()),
    };
    server.stop().await;
    outcome
}

/// `PEN`, or `PEN2` and so on where the example has run before.
async fn new_board(client: &Client) -> Result<BoardKey> {
    let mut board = NewBoard { key: "PEN".into(), name: "Penguins".into(), ..NewBoard::default() };
    for attempt in 2.. {
        match client.create_board(&board).await {
            Err(Error::Refused(Problem { code: Code::AlreadyExists, .. })) => {
                (board.key, board.name) = (format!("PEN{attempt}"), format!("Penguins {attempt}"));
            }
            created => return Ok(created?.key),
        }
    }
    bail!("every board key is taken")
}

async fn play(client: &Client, board: BoardKey, table: &Table, pace: Duration) -> Result<()> {
    let cast = Cast::hire(board, client, |agent| async move { client.register_agent(&agent).await }).await?;
    println!("Five scripts will play the example, at {}/boards/{board}\n", client.url());
    let waiting = cast.play(table, pace, &|line| println!("  {line}")).await?;
    println!("\nThe scripts stop here: a protocol change needs an operator, in person.");
    println!("Approve or decline it, then close {}:\n\n  {}{}", waiting.review(), client.url(), waiting.page());
    Ok(())
}
