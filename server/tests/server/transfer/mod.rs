//! Imports, exports and backups.

mod backup;
mod reviews;
mod tasks;

use countersign_board::Entry;
use countersign_client::Client;
use countersign_protocol::{Event, ExportFormat, ExportOptions, Task};

pub async fn export(client: &Client, subject: &str, format: ExportFormat) -> String {
    let (mut bytes, options) = (Vec::new(), ExportOptions { format: Some(format), revision: None });
    let collect = |piece: &[u8]| {
        bytes.extend_from_slice(piece);
        anyhow::Ok(())
    };
    client.export(subject, &options, collect).await.unwrap();
    String::from_utf8(bytes).unwrap()
}

/// A board's whole record.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub seq: i64,
    pub tasks: Vec<Task>,
    pub artifacts: Vec<String>,
    pub events: Vec<Event>,
}

impl Record {
    pub async fn of(client: &Client, key: &str) -> Self {
        Self::parse(&export(client, &format!("/boards/{key}"), ExportFormat::Jsonl).await)
    }

    pub fn parse(lines: &str) -> Self {
        let mut record = Self::default();
        for line in lines.lines() {
            match serde_json::from_str(line).unwrap() {
                Entry::Board(board) => record.seq = board.seq,
                Entry::Task(task) => record.tasks.push(*task),
                Entry::Artifact { text, .. } => record.artifacts.push(text),
                Entry::Event(event) => record.events.push(event),
            }
        }
        record
    }
}
