//! What a repository holds, read through the `git` program. The user's tree, index and branches are never written.
//!
//! `snapshot` names the state to review, `change` describes it, `checkout` gives it to a reviewer, and
//! `worktree` is where an agent writes.

mod change;
mod checkout;
mod program;
mod repository;
mod snapshot;
mod worktree;

pub use change::Change;
pub use checkout::{Checkout, INERT};
pub use repository::Repository;
pub use snapshot::Snapshot;
pub use worktree::Worktree;

pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// For people to read.
pub fn short(commit: &str) -> &str {
    if is_commit_id(commit) { &commit[..10] } else { commit }
}

/// The full id of the commit that `name` means in `directory`, or else the name as it is.
pub async fn resolve(directory: &std::path::Path, name: &str) -> String {
    let found = async { Repository::around(directory).await.ok()?.commit(name).await };
    found.await.unwrap_or_else(|| if is_commit_id(name) { name.to_lowercase() } else { name.into() })
}
