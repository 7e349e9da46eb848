//! A task's fields as flags.

use std::path::PathBuf;

use anyhow::Result;
use countersign_protocol::{Capability, Independence, NewTask, TaskEdit, TaskKind};

use super::input::{priority, text, word};

/// In an edit, a list replaces the task's own, and a flag without values empties it.
#[derive(clap::Args)]
pub struct Fields {
    /// The brief, in Markdown
    #[arg(long)]
    body: Option<String>,
    /// Read the brief from a file, or from standard input with -
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    body_file: Option<PathBuf>,
    /// 0 (first) to 4 [default: 2]
    #[arg(long, short, value_parser = priority)]
    priority: Option<i64>,
    /// A word to filter by
    #[arg(long = "label", value_name = "LABEL", value_delimiter = ',', num_args = 0..=1)]
    labels: Option<Vec<String>>,
    /// Tasks that must be closed first
    #[arg(long, value_name = "TASK", value_delimiter = ',', num_args = 0..=1)]
    depends_on: Option<Vec<String>>,
    /// A sentence that the owner verifies before closing
    #[arg(long = "check", value_name = "SENTENCE", num_args = 0..=1)]
    checks: Option<Vec<String>>,
    /// Keep a slot for someone
    #[arg(long = "assignee", value_name = "NAME", value_delimiter = ',', num_args = 0..=1)]
    assignees: Option<Vec<String>>,
    /// Something that a claimant confirms
    #[arg(long = "capability", value_name = "KEY[=DESCRIPTION]", num_args = 0..=1)]
    capabilities: Option<Vec<String>>,
    /// Run slots, 1 to 64 [default: 1]
    #[arg(long, visible_alias = "slots", value_name = "N")]
    total_run_limit: Option<i64>,
    /// Most runs active at once
    #[arg(long, value_name = "N")]
    concurrent_run_limit: Option<i64>,
    /// Lost runs until it stalls [default: 3]
    #[arg(long, value_name = "N")]
    attempt_limit: Option<i64>,
    /// How long a silent worker keeps its slot
    #[arg(long, value_name = "SECONDS")]
    lease_seconds: Option<i64>,
    /// Make it a review of these tasks
    #[arg(long = "subject", value_name = "TASK", value_delimiter = ',')]
    subjects: Option<Vec<String>>,
    /// For a review: its subjects need it to close
    #[arg(long)]
    blocks_close: bool,
    /// For a review: who is barred [default: not_author]
    #[arg(long, value_name = "RULE", value_delimiter = ',', value_parser = word::<Independence>())]
    independence: Option<Vec<Independence>>,
}

impl Fields {
    pub fn edit(self) -> Result<TaskEdit> {
        let capability = |text: &String| {
            let (key, description) = text.split_once('=').unwrap_or((text, ""));
            Capability { key: key.into(), description: description.into() }
        };
        Ok(TaskEdit {
            body: text(self.body, self.body_file)?,
            labels: self.labels,
            priority: self.priority,
            depends_on: self.depends_on,
            total_run_limit: self.total_run_limit,
            concurrent_run_limit: self.concurrent_run_limit.map(Some),
            attempt_limit: self.attempt_limit,
            lease_seconds: self.lease_seconds.map(Some),
            capabilities: self.capabilities.map(|list| list.iter().map(capability).collect()),
            checks: self.checks,
            assignees: self.assignees,
            subjects: self.subjects,
            blocks_close: self.blocks_close.then_some(true),
            independence: self.independence.map(FromIterator::from_iter),
            ..TaskEdit::default()
        })
    }

    /// What is not given comes from `preset`.
    pub fn new_task(self, preset: NewTask) -> Result<NewTask> {
        let given = self.edit()?;
        Ok(NewTask {
            kind: if given.subjects.is_some() { TaskKind::Review } else { preset.kind },
            body: given.body.unwrap_or_default(),
            labels: given.labels.unwrap_or_default(),
            priority: given.priority,
            depends_on: given.depends_on.unwrap_or_default(),
            total_run_limit: given.total_run_limit.or(preset.total_run_limit),
            concurrent_run_limit: given.concurrent_run_limit.flatten(),
            attempt_limit: given.attempt_limit,
            lease_seconds: given.lease_seconds.flatten(),
            capabilities: [preset.capabilities, given.capabilities.unwrap_or_default()].concat(),
            checks: given.checks.unwrap_or_default(),
            assignees: given.assignees.unwrap_or_default(),
            subjects: given.subjects.unwrap_or_default(),
            blocks_close: given.blocks_close.is_some(),
            independence: given.independence.or(preset.independence),
            ..preset
        })
    }
}
