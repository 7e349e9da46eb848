//! An analysis as its specialists read it.

use std::collections::BTreeMap;

use countersign_exchange::{is_table, profile};
use countersign_protocol::text::sha256;
use countersign_protocol::{Cause, SnapshotPart, Task};

/// Shorter text turns up anywhere, and so is no evidence.
const SHORTEST_QUOTE: usize = 10;

pub struct Snapshot {
    pub contents: Vec<SnapshotPart>,
    /// What is sent for each of `contents`.
    texts: Vec<String>,
    pub text: String,
}

impl Snapshot {
    /// `artifacts` has the text of each current artifact, by hash.
    pub fn take(task: &Task, artifacts: &BTreeMap<String, String>, send_rows: bool) -> Result<Self, Cause> {
        let mut snapshot = Self { contents: vec![], texts: vec![], text: String::new() };
        let checks: String = task.checks.iter().map(|check| format!("\nTo be verified: {check}")).collect();
        snapshot.add("task".into(), format!("{}\n\n{}{checks}", task.title, task.body), None);
        for (slot, run) in (1..).zip(task.submissions()) {
            let name = |name: &str| if slot == 1 { name.into() } else { format!("{name} (slot {slot})") };
            let revision = run.revision.as_ref().map(|revision| format!("\n\nRevision: {revision}"));
            snapshot.add(
                name("summary"),
                run.summary.clone().unwrap_or_default() + &revision.unwrap_or_default(),
                None,
            );
            for artifact in &run.artifacts {
                let text = &artifacts[&artifact.sha256];
                if !is_table(&artifact.name) {
                    snapshot.add(name(&artifact.name), text.clone(), None);
                    continue;
                }
                let unreadable =
                    |fault| Cause::new("table_unreadable", format!("{} can't be profiled: {fault}.", artifact.name));
                let described = profile(text.as_bytes()).map_err(unreadable)?;
                let rows = if send_rows { format!("\nIts rows:\n{text}") } else { String::new() };
                snapshot.add(name(&artifact.name), described + &rows, Some((artifact.sha256.clone(), !send_rows)));
            }
        }
        Ok(snapshot)
    }

    fn add(&mut self, name: String, text: String, table: Option<(String, bool)>) {
        self.text += &format!("=== {name} ===\n{}\n\n", text.trim_end());
        let (sha256, profile_only) = table.unwrap_or_else(|| (sha256(&text), false));
        self.contents.push(SnapshotPart { name, sha256, profile_only });
        self.texts.push(text);
    }

    /// Changes with a table's rows too, even where its profile doesn't.
    pub fn digest(&self) -> String {
        countersign_qualification::fingerprint(&(&self.text, &self.contents)).to_string()
    }

    /// The part that holds a quote, trying the named one first, and its line where that is the artifact's own.
    pub fn find(&self, named: &str, quote: &str) -> Option<(&str, Option<i64>)> {
        // Models rewrap lines, and drop or add Markdown's marks and quotation marks.
        let bare = |text: &str| text.replace(|c: char| c.is_whitespace() || "`*\"'“”‘’".contains(c), "");
        let quote = Some(bare(quote)).filter(|quote| quote.chars().count() >= SHORTEST_QUOTE)?;
        let mut parts: Vec<_> = self.contents.iter().zip(&self.texts).collect();
        parts.sort_by_key(|(part, _)| part.name != named.trim());
        parts.into_iter().find_map(|(part, text)| {
            let lines: Vec<String> = text.lines().map(bare).collect();
            let mut offset = lines.concat().find(&quote)?;
            let before =
                lines.iter().take_while(|line| offset.checked_sub(line.len()).inspect(|rest| offset = *rest).is_some());
            let line = before.count() as i64 + 1;
            Some((part.name.as_str(), (!is_table(&part.name)).then_some(line)))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_quote_is_found_across_lines_and_an_invented_one_is_not() {
        let mut snapshot = Snapshot { contents: vec![], texts: vec![], text: String::new() };
        snapshot.add("plan.md".into(), "# Plan\n\nDivide `positives` by\nall 120 people.".into(), None);
        assert_eq!(snapshot.find("other.md", "“Divide positives by all 120”"), Some(("plan.md", Some(3))));
        assert_eq!(snapshot.find("plan.md", "Divide positives by all 80"), None);
        assert_eq!(snapshot.find("plan.md", "by"), None);
    }
}
