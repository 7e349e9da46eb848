//! Times the release binary over HTTP, with default settings. `scripts/benchmark` runs it, with the peers.
//!
//! The arguments name its parts. With `COUNTERSIGN_TEST_DATABASE` set, each uses a new database of that PostgreSQL.

mod pressure;
mod rig;
mod shapes;
mod sizes;
mod throughput;
#[path = "../timing/mod.rs"]
mod timing;
mod transfer;
mod wire;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

#[tokio::main(flavor = "current_thread")]
async fn main() -> anyhow::Result<()> {
    let files = getrlimit(Resource::Nofile);
    setrlimit(Resource::Nofile, Rlimit { current: Some(files.maximum.unwrap_or(u64::MAX).min(8_192)), ..files })?;
    for part in std::env::args().skip(1).filter(|argument| !argument.starts_with('-')) {
        match part.as_str() {
            "throughput" => throughput::run().await?,
            "sizes" => sizes::run().await?,
            "shapes" => shapes::run().await?,
            "pressure" => pressure::run().await?,
            "transfer" => transfer::run().await?,
            _ => anyhow::bail!("the parts are throughput, sizes, shapes, pressure and transfer"),
        }
    }
    Ok(())
}
