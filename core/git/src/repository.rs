use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow, bail};

use crate::program::Git;

/// Where a branch usually starts, likeliest first.
const BASES: [&str; 5] = ["origin/HEAD", "origin/main", "origin/master", "main", "master"];

#[derive(Clone)]
pub struct Repository {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The `.git` directory that all its worktrees share.
    pub common: PathBuf,
}

impl Repository {
    /// The one that `directory` is in.
    pub async fn around(directory: &Path) -> Result<Self> {
        let asked = ["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-common-dir"];
        let paths = Git::inside(directory).run(&asked).await.map_err(|error| {
            match error.to_string().contains("not a git repository") {
                true => anyhow!("{} is not in a git repository; run this inside one", directory.display()),
                false => error,
            }
        })?;
        let (root, common) = paths.split_once('\n').context("git named no directory")?;
        Ok(Self { root: root.into(), common: common.into() })
    }

    pub(crate) fn git(&self) -> Git {
        Git::inside(&self.root)
    }

    /// The full id of whatever `name` names, if that is a commit.
    pub async fn commit(&self, name: &str) -> Option<String> {
        self.git()
            .run(&["rev-parse", "--verify", "--quiet", "--end-of-options", &format!("{name}^{{commit}}")])
            .await
            .ok()
    }

    /// Nothing for a detached head.
    pub async fn branch(&self) -> Option<String> {
        Some(self.git().run(&["symbolic-ref", "--quiet", "HEAD"]).await.ok()?.strip_prefix("refs/heads/")?.into())
    }

    /// What the branch that is checked out was called before, latest first, apart from names that are in use again.
    pub async fn former_branch_names(&self) -> Vec<String> {
        let Some(branch) = self.branch().await else { return vec![] };
        let log =
            self.git().run(&["log", "--walk-reflogs", "--format=%gs", &format!("refs/heads/{branch}"), "--"]).await;
        let mut names = Vec::new();
        for line in log.unwrap_or_default().lines() {
            if let Some((former, _)) = line.strip_prefix("Branch: renamed ").and_then(|names| names.split_once(' '))
                && self.commit(former).await.is_none()
            {
                names.extend(former.strip_prefix("refs/heads/").map(String::from));
            }
        }
        names
    }

    pub async fn user_name(&self) -> Option<String> {
        self.git().run(&["config", "user.name"]).await.ok()
    }

    /// `owner/name` from the remote `origin`, so that every clone agrees. Its URL may hold a password, and is left out.
    pub async fn remote_name(&self) -> Option<String> {
        let url = self.git().run(&["config", "remote.origin.url"]).await.ok()?;
        let path = url.split(['?', '#']).next()?.rsplit('@').next()?.trim_end_matches('/').trim_end_matches(".git");
        let mut parts = path.rsplit(['/', ':']);
        let (name, owner) = (parts.next()?, parts.next()?);
        Some(format!("{owner}/{name}"))
    }

    /// The base's name, and the commit at which HEAD left it.
    pub async fn fork_point(&self, base: Option<&str>) -> Result<(String, String)> {
        self.commit("HEAD").await.context("this repository has no commit yet; make one to compare with")?;
        for name in base.as_ref().map_or(&BASES[..], std::slice::from_ref) {
            let Some(commit) = self.commit(name).await else { continue };
            if let Ok(fork) = self.git().run(&["merge-base", &commit, "HEAD"]).await {
                return Ok(((*name).into(), fork));
            } else if self.common.join("shallow").exists() {
                bail!("this clone is too shallow to show where HEAD left {name}; run git fetch --unshallow");
            }
            bail!("HEAD and {name} have no commit in common; name another base with --base");
        }
        let deeper = if self.common.join("shallow").exists() { " --unshallow" } else { "" };
        match base {
            Some(base) => {
                bail!("there is no branch or commit {base} here; check its spelling, or run git fetch{deeper}")
            }
            None => bail!("there is no main or master to compare with; name the base with --base"),
        }
    }
}
