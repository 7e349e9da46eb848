//! A working tree and a branch of its own, for one agent's work on one task.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tokio::sync::Mutex;

use crate::program::Git;
use crate::{Change, Repository};

/// `git worktree` fails when it meets another that is half made.
static ONE_AT_A_TIME: Mutex<()> = Mutex::const_new(());

pub struct Worktree {
    repository: Repository,
    pub path: PathBuf,
    pub branch: String,
    /// Found before the agent starts, which could rewrite the `.git` file that leads there.
    git_directory: PathBuf,
    base: String,
}

impl Repository {
    /// Carries on where an earlier one of this name left off. A new one starts at the user's HEAD.
    pub async fn worktree(&self, name: &str, path: &Path) -> Result<Worktree> {
        let (branch, base) = (format!("countersign/{name}"), format!("refs/countersign/base/{name}"));
        let _turn = ONE_AT_A_TIME.lock().await;
        if self.commit(&format!("refs/heads/{branch}")).await.is_none() {
            self.git().run(&["update-ref", &base, "HEAD"]).await?;
            self.git().run(&["branch", "--no-track", &branch, &base]).await?;
        }
        if !path.exists() {
            // Forced, as git still lists a worktree whose folder was deleted by hand.
            self.git().run(&["worktree", "add", "--force", &path.to_string_lossy(), &branch]).await?;
        }
        let git_directory =
            PathBuf::from(Git::inside(path).run(&["rev-parse", "--absolute-git-dir"]).await?).canonicalize()?;
        ensure!(
            git_directory.parent() == Some(&self.common.canonicalize()?.join("worktrees")),
            "{} is not a worktree of {}; move it away",
            path.display(),
            self.root.display()
        );
        let base = self
            .commit(&base)
            .await
            .with_context(|| format!("the branch {branch} is not one that a fleet made; rename it"))?;
        Ok(Worktree { repository: self.clone(), path: path.into(), branch, git_directory, base })
    }
}

impl Worktree {
    fn git(&self) -> Git {
        Git::inside(&self.path).with("GIT_DIR", &self.git_directory).with("GIT_WORK_TREE", &self.path)
    }

    /// Commits whatever has changed. Gives the commit and all that the branch changes, unless that is nothing.
    pub async fn commit(&self, author: &str, message: &str) -> Result<Option<(String, Change)>> {
        self.git().run(&["add", "--all"]).await?;
        if !self.git().run(&["diff-index", "--cached", "--name-only", "HEAD"]).await?.is_empty() {
            self.git().by(author).feed(&["commit", "--quiet", "--file", "-"], message.as_bytes()).await?;
        }
        let commit = self.git().run(&["rev-parse", "HEAD"]).await?;
        let change = self.repository.change(&self.base, &commit).await?;
        Ok((change.files > 0).then_some((commit, change)))
    }

    /// Removes it, if all that it holds is in one of the `submitted` commits. Says whether it did. A branch with commits stays.
    pub async fn remove_if_submitted(&self, submitted: &[String]) -> Result<bool> {
        let commit = self.git().run(&["rev-parse", "HEAD"]).await?;
        let unsaved = self
            .git()
            .run(&["status", "--porcelain", "--ignored", "--untracked-files=all", "--ignore-submodules=none"])
            .await?;
        if !unsaved.is_empty() || (commit != self.base && !submitted.contains(&commit)) {
            return Ok(false);
        }
        let _turn = ONE_AT_A_TIME.lock().await;
        self.repository.git().run(&["worktree", "remove", "--force", &self.path.to_string_lossy()]).await?;
        if commit == self.base {
            self.repository
                .git()
                .run(&["update-ref", "-d", &format!("refs/heads/{}", self.branch), &self.base])
                .await?;
            self.repository
                .git()
                .run(&["update-ref", "-d", &self.branch.replacen("countersign/", "refs/countersign/base/", 1)])
                .await?;
        }
        Ok(true)
    }
}
