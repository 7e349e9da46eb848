//! A whole board or installation at once: imports, exports and backups.

mod backup;
mod export;
mod import;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use countersign_protocol::{BoardKey, Code, ImportProgress, Problem};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub use backup::{Tally, back_up, restore};
pub use export::Entry;

pub(crate) struct Transfers {
    /// An import holds its whole file in memory.
    imports: Arc<Semaphore>,
    /// An export holds a connection.
    exports: Arc<Semaphore>,
    progress: Mutex<HashMap<BoardKey, ImportProgress>>,
}

/// A turn to read a large file.
pub struct Transfer(#[expect(dead_code, reason = "dropping it ends the turn")] OwnedSemaphorePermit);

impl Default for Transfers {
    fn default() -> Self {
        Self { imports: Arc::new(Semaphore::new(1)), exports: Arc::new(Semaphore::new(2)), progress: Mutex::default() }
    }
}

async fn turn(of: &Arc<Semaphore>, what: &str) -> Result<Transfer, Problem> {
    let waited = tokio::time::timeout(std::time::Duration::from_secs(20), of.clone().acquire_owned()).await;
    let busy =
        || Code::RateLimited.because(format!("This server is busy with another {what}. Try again when it is done."));
    waited.ok().and_then(Result::ok).map(Transfer).ok_or_else(busy)
}
