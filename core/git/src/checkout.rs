//! One commit's files for one reviewer, with nothing in them that could configure it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;
use walkdir::WalkDir;

use crate::Repository;
use crate::program::Git;

/// Harnesses load these from any directory that they read in, so each gets [`INERT`] added to its name.
const LOADED: [&str; 12] = [
    ".agents",
    ".claude",
    ".codex",
    ".mcp.json",
    ".opencode",
    "agents.md",
    "agents.override.md",
    "claude.local.md",
    "claude.md",
    "context.md",
    "opencode.json",
    "opencode.jsonc",
];
pub const INERT: &str = ".inert";

/// Deleted when dropped.
pub struct Checkout {
    directory: TempDir,
    pub commit: String,
}

impl Checkout {
    pub const FOLDER: &str = "checkout";

    /// Where to start the harness. The files are a level down, as runtimes read `.env` and the like from here.
    pub fn directory(&self) -> &Path {
        self.directory.path()
    }
}

impl Repository {
    /// Takes off what leads into a reviewer's checkout, unless the repository has a folder of that name itself.
    pub fn path_from_root<'a>(&self, path: &'a str) -> &'a str {
        match path.split_once(&format!("{}/", Checkout::FOLDER)) {
            Some(("" | "./", inner)) if !self.root.join(Checkout::FOLDER).exists() => inner,
            Some((outer, inner)) if outer.starts_with('/') && outer.ends_with('/') => inner,
            _ => path,
        }
    }

    pub async fn checkout(&self, commit: &str) -> Result<Checkout> {
        let (directory, scratch) = (
            tempfile::Builder::new().prefix("countersign-").permissions(Permissions::from_mode(0o700)).tempdir()?,
            tempfile::tempdir()?,
        );
        let files = directory.path().join(Checkout::FOLDER);
        fs::create_dir(&files)?;
        // An empty repository without anyone's settings: no filter that the branch names can run, or decrypt anything.
        let git = || {
            Git::inside(&files)
                .with("GIT_DIR", scratch.path())
                .with("GIT_CONFIG_GLOBAL", "/dev/null")
                .with("GIT_CONFIG_NOSYSTEM", "1")
        };
        let format = if commit.len() == 40 { "--object-format=sha1" } else { "--object-format=sha256" };
        git().run(&["init", "--bare", "--template=", format]).await?;
        // A link could lead to any of the user's files, so it becomes a file that holds its target.
        git().run(&["config", "core.symlinks", "false"]).await?;
        let reading = git().with("GIT_OBJECT_DIRECTORY", self.common.join("objects")).with("GIT_WORK_TREE", &files);
        reading.run(&["read-tree", "--reset", "-u", commit]).await?;
        tokio::task::spawn_blocking(move || make_inert(&files)).await??;
        Ok(Checkout { directory, commit: commit.into() })
    }
}

fn make_inert(files: &Path) -> Result<()> {
    for entry in WalkDir::new(files).contents_first(true).into_iter().collect::<Result<Vec<_>, _>>()? {
        if entry.file_type().is_file() {
            fs::set_permissions(entry.path(), Permissions::from_mode(0o444))?;
        }
        // Some file systems ignore letter case, and fold "ſ" to "s".
        if LOADED.contains(&entry.file_name().to_string_lossy().to_uppercase().to_lowercase().as_str()) {
            let mut renamed = entry.path().to_owned();
            while renamed.exists() {
                renamed.as_mut_os_string().push(INERT);
            }
            fs::rename(entry.path(), renamed)?;
        }
    }
    Ok(())
}
