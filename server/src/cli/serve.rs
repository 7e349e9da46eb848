use anyhow::Result;
use countersign_board::ExposeSecret;

use super::options::ServerOptions;
use crate::Server;

pub async fn run(options: ServerOptions) -> Result<()> {
    let interrupted = super::interruption()?;
    let storage = options.storage()?;
    let server = Server::start(&storage, options.listen, options.public_url.as_ref()).await?;
    println!("Countersign is running at {}, on {storage}.", server.url);
    if !crate::web::BUNDLED {
        println!(
            "This build has no browser bundle, so pages work as plain forms, without live updates. scripts/run builds one."
        );
    }
    if let Some(link) = server.board.first_operator_link().await? {
        println!("\nCreate the first operator with this one-time link:\n\n  {}{}\n", server.url, link.expose_secret());
    }
    interrupted.await;
    server.stop().await;
    Ok(())
}
