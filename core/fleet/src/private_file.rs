use std::fs::DirBuilder;
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::Path;

use anyhow::{Context, Result};

pub fn create_private_directory(path: &Path) -> Result<()> {
    DirBuilder::new()
        .recursive(true)
        .mode(0o700)
        .create(path)
        .with_context(|| format!("can't create {}", path.display()))
}

/// Atomically, and so that only its owner can ever have read it.
pub fn write_private(path: &Path, text: &str) -> Result<()> {
    let directory = std::path::absolute(path)?.parent().context("a file has a directory")?.to_owned();
    create_private_directory(&directory)?;
    let written = tempfile::NamedTempFile::new_in(directory).and_then(|mut draft| {
        draft.write_all(text.as_bytes())?;
        draft.as_file().sync_all()?;
        Ok(draft.persist(path)?)
    });
    written.map(drop).with_context(|| format!("can't write {}", path.display()))
}
