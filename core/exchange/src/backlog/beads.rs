//! Beads' `issues.jsonl`: one issue on each line.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read};

use countersign_protocol::{ForeignComment, ForeignTask, Problem, limits};
use serde::Deserialize;
use serde_json::value::RawValue;

use super::{Reading, add_fact, at_line};

/// Beads' own bookkeeping.
const INTERNAL: [&str; 7] = [
    "content_hash",
    "source_repo",
    "compaction_level",
    "original_size",
    "dependency_count",
    "dependent_count",
    "comment_count",
];

/// Each field is parsed when it is taken, so that what is left can be kept as facts.
struct Issue<'a>(BTreeMap<String, &'a RawValue>);

#[derive(Deserialize)]
struct Dependency {
    depends_on_id: String,
    #[serde(rename = "type", alias = "dep_type", default)]
    kind: String,
}

#[derive(Deserialize)]
struct Comment {
    author: Option<String>,
    #[serde(alias = "body", alias = "content")]
    text: String,
    created_at: Option<String>,
}

impl<'a> Issue<'a> {
    fn take<T: Deserialize<'a> + Default>(&mut self, field: &str) -> Result<T, String> {
        let parsed = self.0.remove(field).map(|raw| serde_json::from_str::<Option<T>>(raw.get())).transpose();
        Ok(parsed
            .map_err(|error| format!("its {field} is wrong: {}", without_position(&error)))?
            .flatten()
            .unwrap_or_default())
    }

    /// A string's own text, and anything else as JSON.
    fn take_text(&mut self, field: &str) -> String {
        let raw = self.0.remove(field).map_or("null", RawValue::get);
        serde_json::from_str::<Option<String>>(raw).map_or_else(|_| raw.into(), Option::unwrap_or_default)
    }
}

fn without_position(error: &serde_json::Error) -> String {
    error.to_string().split(" at line ").next().unwrap_or_default().chars().take(200).collect()
}

pub fn read(source: impl Read, reading: &mut Reading) -> Result<(), Problem> {
    let (mut source, mut text) = (BufReader::new(crate::decoded(source)), String::new());
    for line in 1.. {
        text.clear();
        match source
            .by_ref()
            .take(limits::REQUEST_BYTES as u64)
            .read_line(&mut text)
            .map_err(|error| at_line(line, error))?
        {
            0 => break,
            limits::REQUEST_BYTES => return Err(at_line(line, "it is over the limit of 8 MiB")),
            _ if text.trim().is_empty() => continue,
            _ if text.starts_with("<<<<<<<") => {
                return Err(at_line(line, "it has a merge conflict; resolve that first"));
            }
            _ => {}
        }
        let fields = serde_json::from_str(&text).map_err(|error| {
            at_line(line, format!("each line must be one JSON object ({})", without_position(&error)))
        })?;
        if let Some(task) = convert(Issue(fields), line, reading).map_err(|fault| at_line(line, fault))? {
            reading.add(task)?;
        }
    }
    Ok(())
}

fn convert(mut issue: Issue, line: u64, reading: &mut Reading) -> Result<Option<ForeignTask>, String> {
    let mut task = ForeignTask { id: issue.take_text("id"), title: issue.take("title")?, ..ForeignTask::at(line) };
    let (status, record) = (issue.take_text("status"), issue.take_text("_type"));
    let skipped = [
        ("Tombstones", status == "tombstone"),
        ("Ephemeral records", issue.take::<bool>("ephemeral")? | issue.take::<bool>("wisp")?),
        ("Records that are not issues", !["", "issue"].contains(&record.as_str()) || issue.0.contains_key("_schema")),
    ];
    if let Some((what, _)) = skipped.into_iter().find(|(_, holds)| *holds) {
        reading.omit(what, task.place());
        return Ok(None);
    }
    reading.set_state(&mut task, &status, None);
    reading.set_priority(&mut task, &issue.take_text("priority"));
    task.body = issue.take("description")?;
    for (heading, field) in [("Design", "design"), ("Acceptance criteria", "acceptance_criteria"), ("Notes", "notes")] {
        let text = issue.take_text(field);
        if !text.trim().is_empty() {
            task.body += &format!("{}## {heading}\n\n{text}", if task.body.is_empty() { "" } else { "\n\n" });
        }
    }
    task.labels = issue.take("labels")?;
    task.labels.retain(|label| !label.trim().is_empty());
    for Dependency { depends_on_id, kind } in issue.take::<Vec<_>>("dependencies")? {
        match kind.as_str() {
            "blocks" | "" => task.depends_on.push(depends_on_id),
            _ => task.links.push((kind, depends_on_id)),
        }
    }
    for Comment { author, text, created_at } in issue.take::<Vec<_>>("comments")? {
        task.comments.push(ForeignComment {
            by: author.unwrap_or_default(),
            at: created_at.and_then(|at| at.parse().ok()),
            text,
        });
    }
    add_fact(&mut task, "status", &status);
    for field in Vec::from_iter(issue.0.keys().filter(|field| !INTERNAL.contains(&field.as_str())).cloned()) {
        let text = issue.take_text(&field);
        match (field.as_str(), text.parse()) {
            ("created_at", Ok(at)) => task.created_at = Some(at),
            ("closed_at", Ok(at)) => task.finished_at = Some(at),
            _ => add_fact(&mut task, &field, &text),
        }
    }
    Ok(Some(task))
}
