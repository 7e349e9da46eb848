//! A board's tasks as a table that a spreadsheet opens as text, and that an import reads back.

use std::borrow::Cow;
use std::io::{self, Write};

use countersign_protocol::text::listed;
use countersign_protocol::{Task, TaskId};

const HEADER: [&str; 12] = [
    "ID",
    "Title",
    "Description",
    "Status",
    "Priority",
    "Labels",
    "Depends on",
    "Checks",
    "Kind",
    "Owner",
    "Created",
    "Finished",
];

pub struct CsvWriter<W: Write>(csv::Writer<W>);

/// A spreadsheet would run it as a formula, or an import would drop its start.
fn needs_guard(text: &str) -> bool {
    text.starts_with(|first: char| "=+-@＝＋－＠'".contains(first) || first.is_whitespace())
}

fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|rest| needs_guard(rest)).unwrap_or(cell)
}

impl<W: Write> CsvWriter<W> {
    pub fn new(mut file: W) -> io::Result<Self> {
        // Without this mark, Excel reads it in the machine's own code page.
        file.write_all("\u{feff}".as_bytes())?;
        let mut writer = csv::WriterBuilder::new()
            .quote_style(csv::QuoteStyle::Always)
            .terminator(csv::Terminator::CRLF)
            .from_writer(file);
        writer.write_record(HEADER)?;
        Ok(Self(writer))
    }

    pub fn add(&mut self, task: &Task) -> io::Result<()> {
        let label = |label: &String| {
            if label.contains([',', '"', '\n']) { format!("\"{}\"", label.replace('"', "\"\"")) } else { label.clone() }
        };
        let cells = [
            &task.id.to_string(),
            &task.title,
            &task.body,
            &task.column.to_string(),
            &task.priority.to_string(),
            &task.labels.iter().map(label).collect::<Vec<_>>().join(","),
            &task.depends_on.iter().map(TaskId::to_string).collect::<Vec<_>>().join(", "),
            &task.checks.join("\n"),
            &task.kind.to_string(),
            &task.owner,
            &task.created_at.to_string(),
            &listed(task.finished_at),
        ];
        Ok(self.0.write_record(cells.map(|cell| guarded(cell)).iter().map(|cell| cell.as_bytes()))?)
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}
