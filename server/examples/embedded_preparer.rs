//! Embeds the server, and decides on parallel reviews in code: the evidence is read once at start,
//! from standard input, and admits work only on weekdays.
//!
//! ```sh
//! cargo run --example embedded_preparer -- gateway.toml DATA_DIRECTORY < evidence.json
//! ```

use std::sync::Arc;

use anyhow::{Context, Error, Result};
use countersign::Server;
use countersign_board::ExposeSecret;
use countersign_gateway::{Admission, ParallelReviewPreparer, Preparation, Setup, admit};
use countersign_protocol::{Cause, Timestamp};
use countersign_qualification::{ReviewQualifications, file};
use countersign_store::Location;

struct OnWeekdays(ReviewQualifications);

impl ParallelReviewPreparer for OnWeekdays {
    fn prepare(&self, preparation: &Preparation, now: Timestamp) -> Result<Admission, Vec<Cause>> {
        // Day 0 of Unix time was a Thursday.
        let days_since_monday = (now.0 / 86_400_000 + 3) % 7;
        if days_since_monday >= 5 {
            return Err(vec![Cause::new(
                "weekend",
                "Parallel reviews run on weekdays (UTC), when someone is on call.",
            )]);
        }
        admit(&self.0, preparation, now)
    }
}

#[tokio::main]
async fn main() -> Result<()> {
    let argument = |index| std::env::args_os().nth(index).context("give a gateway file and a data directory");
    let (config, data) = (argument(1)?.into(), argument(2)?.into());
    let evidence = file::read(std::io::stdin()).map_err(|refusal| Error::msg(refusal.detail))?;
    // With COUNTERSIGN_REVIEW_QUALIFICATIONS set as well, the server refuses to start.
    let setup = Setup { preparer: Some(Arc::new(OnWeekdays(evidence))), ..Setup::from_environment(Some(config)) };
    let server = Server::start(&Location::Sqlite(data), ([127, 0, 0, 1], 3000).into(), None, setup).await?;
    let link = server.board.first_operator_link().await?;
    println!("{}{}", server.url, link.as_ref().map_or("", |link| link.expose_secret()));
    tokio::signal::ctrl_c().await?;
    server.stop().await;
    Ok(())
}
