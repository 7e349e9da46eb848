use anyhow::{Context, Result};
use countersign_board::{Board, ExposeSecret};
use countersign_store::Store;

use super::options::ServerOptions;
use crate::server::local_url;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create an operator, or let one back in: prints a token, and a link that sets the password
    AddOperator {
        name: String,
        #[command(flatten)]
        server: ServerOptions,
    },
}

pub async fn run(Command::AddOperator { name, server }: Command, json: bool) -> Result<()> {
    let storage = server.storage.location()?;
    let store = Store::open(&storage).await.with_context(|| format!("can't open {storage}"))?;
    let board = Board::new(store.clone());
    let is_first = !board.is_set_up().await?;
    let access = board.add_operator(&name).await?;
    let base = match server.public_url {
        Some(url) => url.origin().ascii_serialization(),
        None => board.public_url().await?.unwrap_or_else(|| local_url(server.listen)),
    };
    store.close().await;

    let (token, link) = (access.token.expose_secret(), format!("{base}{}", access.link.expose_secret()));
    if json {
        println!("{}", serde_json::json!({"token": token, "sign_in_url": link}));
    } else {
        let first = if is_first { " Nobody else has an account there: this starts a new installation." } else { "" };
        println!(
            "{name} is an operator, on {storage}.{first}\n\nSet the password and sign in, once:\n  {link}\n\nA token for the API, shown only now:\n  {token}"
        );
    }
    Ok(())
}
