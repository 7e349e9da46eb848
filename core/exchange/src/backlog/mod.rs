//! Another tracker's tasks, as a [`Backlog`].

mod beads;
mod columns;
mod csv_in;
mod csv_out;
mod words;

use std::collections::HashMap;
use std::fmt::Display;
use std::io::Read;

use countersign_protocol::{Backlog, Code, ForeignTask, ImportFormat, Problem, Validate, limits};

pub use csv_out::CsvWriter;

/// Refusals name the field `file`, and the line.
pub fn read_backlog(format: ImportFormat, source: impl Read) -> Result<Backlog, Problem> {
    let (mut source, mut reading) = (source.take(limits::STREAM_BYTES + 1), Reading::default());
    let outcome = match format {
        ImportFormat::Beads => beads::read(&mut source, &mut reading),
        ImportFormat::Csv => csv_in::read(&mut source, &mut reading),
    };
    if source.limit() == 0 {
        return Err(too_large("is over the limit of 100 MB; split it"));
    }
    outcome?;
    if reading.backlog.tasks.is_empty() && reading.backlog.omissions.0.is_empty() {
        return Err(Problem::invalid("file", "has no tasks in it"));
    }
    Ok(reading.backlog)
}

#[derive(Default)]
struct Reading {
    backlog: Backlog,
    lines_by_id: HashMap<String, u64>,
    /// Labels, links and comments, each of which takes far more memory than its few bytes.
    entries: usize,
    /// Each task has a copy of its columns' names, so this can pass the size of the file.
    named_bytes: usize,
}

impl Reading {
    fn add(&mut self, mut task: ForeignTask) -> Result<(), Problem> {
        task.validate().map_err(|problem| Problem {
            code: problem.code,
            ..at_line(task.line, format!("its {} {}", problem.errors[0].field, problem.errors[0].message))
        })?;
        if let Some(first) = self.lines_by_id.insert(task.id.clone(), task.line).filter(|_| !task.id.is_empty()) {
            return Err(at_line(task.line, format!("its id, {}, is on line {first} too", task.id)));
        }
        self.entries +=
            task.labels.len() + task.checks.len() + task.depends_on.len() + task.links.len() + task.comments.len();
        if self.backlog.tasks.len() == limits::IMPORTED_TASKS || self.entries > 5 * limits::IMPORTED_TASKS {
            return Err(too_large(
                "is over the limit of 200,000 tasks, or a million labels, links and comments; split it",
            ));
        }
        self.named_bytes += task.facts.len() + task.links.iter().map(|(kind, _)| kind.len()).sum::<usize>();
        if self.named_bytes as u64 > limits::STREAM_BYTES {
            return Err(too_large("has over 100 MB of other fields, with their names; split it"));
        }
        task.facts.shrink_to_fit();
        task.labels.shrink_to_fit();
        task.depends_on.shrink_to_fit();
        task.links.shrink_to_fit();
        task.comments.shrink_to_fit();
        self.backlog.tasks.push(task);
        Ok(())
    }

    fn omit(&mut self, what: &str, example: String) {
        self.backlog.omissions.add(what, example);
    }
}

fn at_line(line: u64, fault: impl Display) -> Problem {
    Problem::invalid("file", format!("has a fault on line {line}: {fault}"))
}

fn too_large(why: &str) -> Problem {
    Problem { code: Code::TooLarge, ..Problem::invalid("file", why) }
}

/// Keeps a field that has no place of its own.
fn add_fact(task: &mut ForeignTask, name: &str, value: &str) {
    if !value.trim().is_empty() {
        task.facts.extend([if task.facts.is_empty() { "" } else { "\n" }, name, ": ", value.trim()]);
    }
}
