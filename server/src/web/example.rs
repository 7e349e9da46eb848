//! "Try the example": the demo's scripts, run by the server against its own API.

use std::sync::Arc;

use countersign_app::StartExample;
use countersign_board::{Board, Caller};
use countersign_client::Client;
use countersign_demo::{Cast, Error, PACE, Table};
use countersign_protocol::{BoardKey, Code};

pub fn starter(board: Board, local_url: String) -> StartExample {
    Arc::new(move |caller, key| {
        let (board, local_url) = (board.clone(), local_url.clone());
        Box::pin(async move {
            start(&board, &local_url, &caller, key).await.map_err(|error| match error {
                Error::Api(countersign_client::Error::Refused(problem)) => problem,
                other => Code::Unavailable.because(other.to_string()),
            })
        })
    })
}

async fn start(board: &Board, local_url: &str, caller: &Caller, key: BoardKey) -> Result<(), Error> {
    let register = |agent| async move { Ok(board.register_agent(caller, agent).await?) };
    let cast = Cast::hire(key, &Client::new(local_url, "")?, register).await?;
    tokio::spawn(async move {
        // A person may take a task or cancel one meanwhile, and the scripts then leave it to them.
        if let Err(error) = cast.play(&Table::penguins(), PACE, &|_| ()).await {
            tracing::warn!(%error, board = %key, "the example stopped early");
        }
    });
    Ok(())
}
