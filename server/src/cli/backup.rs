//! `backup` and `restore`

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use countersign_board::Tally;
use countersign_protocol::text::count;
use countersign_store::Store;
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;

use super::options::StorageOptions;
use super::terminal::say;

#[derive(clap::Args)]
pub struct Options {
    file: PathBuf,
    #[command(flatten)]
    storage: StorageOptions,
}

/// Private, and gone unless it is persisted.
pub fn draft_beside(path: &Path) -> Result<NamedTempFile> {
    NamedTempFile::new_in(std::path::absolute(path)?.parent().context("a file has a directory")?)
        .with_context(|| format!("can't write {}", path.display()))
}

pub async fn back_up(Options { file, storage }: Options, json: bool) -> Result<()> {
    ensure!(!file.exists(), "{} exists already; name a new file", file.display());
    let location = storage.location()?;
    let store = Store::open_as_it_is(&location).await.with_context(|| format!("can't open {location}"))?;
    let (mut draft, bar) = (
        draft_beside(&file)?,
        ProgressBar::no_length().with_style(ProgressStyle::with_template("{spinner} {elapsed}  {bytes}")?),
    );
    let tally = countersign_board::back_up(&store, bar.wrap_write(&mut draft))
        .await
        .with_context(|| format!("can't back up {location}"))?;
    bar.finish_and_clear();
    draft.as_file().sync_all()?;
    draft.persist_noclobber(&file).with_context(|| format!("can't write {}", file.display()))?;
    tell(&tally, json, format!("Wrote {}, from {location}", file.display()));
    Ok(())
}

pub async fn restore(Options { file, storage }: Options, json: bool) -> Result<()> {
    let (location, source) =
        (storage.location()?, File::open(&file).with_context(|| format!("can't read {}", file.display()))?);
    let store = Store::open(&location).await.with_context(|| format!("can't open {location}"))?;
    let bar = ProgressBar::new(source.metadata()?.len());
    let restored = countersign_board::restore(&store, bar.wrap_read(source)).await;
    bar.finish_and_clear();
    store.close().await;
    tell(
        &restored.with_context(|| format!("nothing was restored from {}", file.display()))?,
        json,
        format!("Restored to {location}"),
    );
    Ok(())
}

fn tell(tally: &Tally, json: bool, what: String) {
    let counts = [("boards", "board"), ("tasks", "task"), ("events", "event"), ("actors", "account")]
        .map(|(table, noun)| count(tally[table], noun));
    say(if json { serde_json::json!(tally).to_string() } else { format!("{what}: {}.", counts.join(", ")) });
}
