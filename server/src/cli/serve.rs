use anyhow::Result;
use countersign_board::ExposeSecret;

use super::options::ServerOptions;
use crate::Server;

pub async fn run(options: ServerOptions) -> Result<()> {
    let interrupted = super::interruption()?;
    let storage = options.storage()?;
    let server = Server::start(&storage, options.listen, options.public_url.as_ref()).await?;
    // Printed in one piece, so that a script may stop reading after the first line.
    let mut greeting = format!("Countersign is running at {}, on {storage}.\n", server.url);
    if !crate::web::BUNDLED {
        greeting += "This build has no browser bundle, so pages work as plain forms, without live updates. scripts/run builds one.\n";
    }
    if let Some(link) = server.board.first_operator_link().await? {
        greeting += &format!(
            "\nCreate the first operator with this one-time link:\n\n  {}{}\n\n",
            server.url,
            link.expose_secret()
        );
    }
    print!("{greeting}");
    interrupted.await;
    server.stop().await;
    Ok(())
}
