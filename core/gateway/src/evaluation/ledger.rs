//! Every trial ever begun, in numbered lines that are only ever appended.

use std::fs::{File, OpenOptions};
use std::io::Write;
use std::path::{Path, PathBuf};

use countersign_qualification::{EvaluationRun, Sha, Uuid};
use serde::{Deserialize, Serialize};

use super::scoring::Measurements;
use crate::config::Stage;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    line: u64,
    /// Of the line before, so that renumbering can't hide a gap or an edit.
    previous: Option<Sha>,
    entry: Entry,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Entry {
    Started(Box<Started>),
    Finished { run_id: Uuid, measurements: Box<Measurements> },
}

/// Written before a trial makes any call. It is all that an interrupted one leaves.
#[derive(Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Started {
    pub stage: Stage,
    pub repeats: u64,
    /// `incomplete`, with no duration.
    pub run: EvaluationRun,
}

pub struct Ledger {
    pub path: PathBuf,
    pub trials: Vec<(Started, Option<Measurements>)>,
    pub lines: u64,
    pub last: Option<Sha>,
    /// Up to the end of the last whole line, without its line break.
    whole_bytes: u64,
}

/// Holds the ledger's lock.
pub struct Appender {
    file: File,
    lines: u64,
    last: Option<Sha>,
}

impl Ledger {
    /// Empty where there is no file yet.
    pub fn read(directory: &Path) -> Result<Self, String> {
        let mut ledger =
            Self { path: directory.join("ledger.jsonl"), trials: vec![], lines: 0, last: None, whole_bytes: 0 };
        let bytes = match std::fs::read(&ledger.path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(ledger),
            read => read.map_err(|error| format!("can't read {}: {error}", ledger.path.display()))?,
        };
        let mut offset = 0;
        for raw in bytes.split_inclusive(|byte| *byte == b'\n') {
            let text = raw.trim_ascii_end();
            match serde_json::from_slice(text) {
                Ok(line) => {
                    ledger.add(line).map_err(|fault| format!("{} can't be trusted: {fault}", ledger.path.display()))?;
                    (ledger.last, ledger.whole_bytes) = (Some(Sha::of(text)), offset + text.len() as u64);
                }
                // A crash can tear only the last line, and what that began never started.
                Err(_) if text.is_empty() || !raw.ends_with(b"\n") => {}
                Err(error) => {
                    return Err(format!(
                        "line {} of {} can't be read: {error}",
                        ledger.lines + 1,
                        ledger.path.display()
                    ));
                }
            }
            offset += raw.len() as u64;
        }
        Ok(ledger)
    }

    fn add(&mut self, Line { line, previous, entry }: Line) -> Result<(), String> {
        self.lines += 1;
        if line != self.lines {
            return Err(format!("line {} is missing, and line {line} stands in its place", self.lines));
        } else if previous != self.last {
            return Err(format!("a line before line {line} was changed or removed"));
        }
        match (entry, self.trials.last_mut()) {
            (Entry::Started(started), _) => self.trials.push((*started, None)),
            (Entry::Finished { run_id, measurements }, Some((started, result @ None)))
                if started.run.run_id == run_id =>
            {
                *result = Some(*measurements)
            }
            _ => return Err(format!("line {line} finishes a trial that was not under way")),
        }
        Ok(())
    }

    pub fn append_to(&self) -> Result<Appender, String> {
        let unwritable = |error| format!("can't write {}: {error}", self.path.display());
        let directory = self.path.parent().unwrap_or(&self.path);
        std::fs::create_dir_all(directory).map_err(unwritable)?;
        let mut file = OpenOptions::new().create(true).append(true).open(&self.path).map_err(unwritable)?;
        if file.try_lock().is_err() || Self::read(directory)?.last != self.last {
            return Err(format!("another evaluation is using {}", directory.display()));
        }
        file.set_len(self.whole_bytes).map_err(unwritable)?;
        if self.lines > 0 {
            file.write_all(b"\n").map_err(unwritable)?;
        }
        Ok(Appender { file, lines: self.lines, last: self.last.clone() })
    }
}

impl Appender {
    /// Durable when it returns.
    pub fn append(&mut self, entry: Entry) -> Result<(), String> {
        let text = serde_json::to_string(&Line { line: self.lines + 1, previous: self.last.clone(), entry })
            .map_err(|error| error.to_string())?;
        let written = self.file.write_all(format!("{text}\n").as_bytes()).and_then(|()| self.file.sync_data());
        written.map_err(|error| format!("can't write the ledger: {error}"))?;
        (self.lines, self.last) = (self.lines + 1, Some(Sha::of(text)));
        Ok(())
    }

    /// New for each pair, across resumed runs too.
    pub fn next_seed(&self) -> u64 {
        self.lines + 1
    }
}
