//! The working tree as a commit, made through a copy of the index.

use std::fs::{self, File};

use anyhow::{Result, bail};

use crate::Repository;

#[derive(Default)]
pub struct Snapshot {
    /// HEAD's own id only if nothing is uncommitted.
    pub commit: String,
    pub is_head: bool,
    /// Files that are in it, and that git doesn't track yet. Ignored files never are.
    pub untracked: Vec<String>,
    /// What a commit can't hold, each with the reason.
    pub left_out: Vec<String>,
}

/// Such a file is easily left out of `.gitignore`, and without a terminal nobody is asked before it goes to a model.
fn may_be_secret(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_lowercase();
    let is_sample = [".example", ".sample", ".template"].iter().any(|end| name.ends_with(end));
    (name.starts_with(".env.") && !is_sample)
        || [".env", ".pem", ".key", ".p12", ".netrc", ".npmrc", ".pypirc", "id_rsa", "id_ecdsa", "id_ed25519"]
            .iter()
            .any(|end| name.ends_with(end))
}

impl Repository {
    /// With `committed_only`, it is HEAD whatever the working tree holds.
    pub async fn snapshot(&self, committed_only: bool) -> Result<Snapshot> {
        let head = self.git().run(&["rev-parse", "HEAD"]).await?;
        let mut snapshot = Snapshot { commit: head.clone(), is_head: true, ..Snapshot::default() };
        if committed_only {
            return Ok(snapshot);
        }
        let listing =
            ["status", "--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
        let (status, mut new_files) = (self.git().feed(&listing, b"").await?, Vec::new());
        for entry in status.split(|byte| *byte == 0) {
            let text = String::from_utf8_lossy(entry);
            match text.split_once(' ') {
                Some(("u", _)) => bail!("a merge or rebase has conflicts here; resolve them, or add --committed"),
                Some(("?", path)) if path.ends_with('/') => {
                    snapshot.left_out.push(format!("{path}: a repository of its own"))
                }
                Some(("?", path)) if may_be_secret(path) => {
                    snapshot.left_out.push(format!("{path}: untracked, and named like a secret; git add includes it"))
                }
                Some(("?", path)) => {
                    snapshot.untracked.push(path.into());
                    new_files.extend(entry[2..].iter().chain(&[0]));
                }
                Some(("1", fields)) => {
                    if let [_, state, .., path] = fields.splitn(8, ' ').collect::<Vec<_>>()[..]
                        && state.starts_with('S')
                        && state.contains(['M', 'U'])
                    {
                        snapshot.left_out.push(format!("{path}: the uncommitted changes inside this submodule"));
                    }
                }
                _ => {}
            }
        }
        if status.is_empty() {
            return Ok(snapshot);
        }

        let scratch = tempfile::tempdir()?;
        let copy = scratch.path().join("index");
        let index = self.root.join(self.git().run(&["rev-parse", "--git-path", "index"]).await?);
        // Git looks harder at a file that is no older than the index, so the copy must be as old.
        let written = index.metadata()?.modified()?;
        fs::copy(&index, &copy)?;
        File::options().write(true).open(&copy)?.set_modified(written)?;
        let git = || self.git().with("GIT_INDEX_FILE", &copy);
        git().run(&["add", "--update"]).await?;
        git().feed(&["update-index", "--add", "--replace", "-z", "--stdin"], &new_files).await?;
        let tree = git().run(&["write-tree"]).await?;
        if tree != self.git().run(&["rev-parse", &format!("{head}^{{tree}}")]).await? {
            // With no clock in it, the same state always has the same id, and is not reviewed twice.
            let timeless =
                git().by("Countersign").with("GIT_AUTHOR_DATE", "@0 +0000").with("GIT_COMMITTER_DATE", "@0 +0000");
            snapshot.commit =
                timeless.run(&["commit-tree", "-p", &head, "-m", "Uncommitted changes, for review", &tree]).await?;
            snapshot.is_head = false;
        }
        Ok(snapshot)
    }
}
