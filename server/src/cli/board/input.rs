//! Arguments that several commands share: words, long texts and files.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Context, Error, Result};
use clap::builder::{PossibleValuesParser, TypedValueParser};
use countersign_protocol::{NewArtifact, Remark, Validate, Word, limits};
use serde::de::DeserializeOwned;

/// Lists its values in the help and in completions.
pub fn word<T: Word + Send + Sync>() -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(T::ALL.iter().map(|word| word.as_str()))
        .try_map(|text| T::from_word(&text).ok_or("is not one of them"))
}

/// Also as it is shown: `P1`.
pub fn priority(text: &str) -> Result<i64, &'static str> {
    text.trim_start_matches(['P', 'p']).parse().map_err(|_| "give 0 to 4, or P0 to P4")
}

#[derive(clap::Args)]
pub struct Note {
    note: Option<String>,
    /// Read the note from a file, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "note")]
    note_file: Option<PathBuf>,
}

impl Note {
    pub fn remark(self) -> Result<Remark> {
        Ok(Remark { note: text(self.note, self.note_file)? })
    }
}

pub fn open(path: &Path) -> Result<Box<dyn Read>> {
    Ok(match path.to_str() {
        Some("-") => Box::new(std::io::stdin()),
        _ => Box::new(std::fs::File::open(path).with_context(|| format!("can't read {}", path.display()))?),
    })
}

fn read(path: &Path) -> Result<String> {
    let mut text = String::new();
    let mut source = countersign_exchange::decoded(open(path)?).take(limits::REQUEST_BYTES as u64 + 1);
    source.read_to_string(&mut text).with_context(|| format!("can't read {}", path.display()))?;
    anyhow::ensure!(text.len() <= limits::REQUEST_BYTES, "{} is over the limit of 8 MiB", path.display());
    Ok(text)
}

/// What was typed, or else what the file holds.
pub fn text(typed: Option<String>, file: Option<PathBuf>) -> Result<Option<String>> {
    Ok(typed.or(file.map(|path| read(&path)).transpose()?.map(|text| text.replace("\r\n", "\n"))))
}

/// A request's body. A bare list stands for `{"FIELD": [...]}`.
pub fn json<T: DeserializeOwned + Validate>(path: &Path, field: &str) -> Result<T> {
    let text = read(path)?;
    let body = if text.trim_start().starts_with('[') { format!("{{\"{field}\":{text}}}") } else { text };
    crate::api::body::parse(body.as_bytes())
        .map_err(|problem| Error::msg(problem.detail))
        .with_context(|| path.display().to_string())
}

pub fn artifacts(paths: &[PathBuf]) -> Result<Vec<NewArtifact>> {
    let artifact = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        countersign_exchange::attachment(&name, open(path)?)
            .map_err(|mut problem| Error::msg(problem.errors.remove(0).message))
    };
    paths.iter().map(artifact).collect()
}
