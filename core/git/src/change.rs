//! The difference between two commits, as a submission. Whatever it leaves out, it lists.

use anyhow::{Result, ensure};
use countersign_protocol::text::{count, grouped};
use countersign_protocol::{NewArtifact, limits};

use crate::Repository;

/// A longer diff of one file is nearly always generated, and would crowd the rest out of a model's context.
const FILE_BYTES: usize = 256 << 10;
/// Few enough to fit into one request, however JSON escapes them.
const PIECES: usize = 2;

#[derive(Default)]
pub struct Change {
    pub files: usize,
    pub added: usize,
    pub removed: usize,
    /// Each is a path and the reason.
    pub left_out: Vec<String>,
    pieces: Vec<String>,
}

impl Repository {
    pub async fn change(&self, base: &str, commit: &str) -> Result<Change> {
        // Unlike `git diff`, this runs no driver and follows none of the user's display settings.
        let asked = ["diff-tree", "-r", "--patch", "--find-renames", "--ignore-submodules=none", base, commit];
        let patch = self.git().feed(&asked, b"").await?;
        let (mut change, mut section) = (Change::default(), Vec::new());
        // No line of content can begin like this, as each has a sign or a space before it.
        for line in patch.split_inclusive(|byte| *byte == b'\n') {
            if line.starts_with(b"diff --git ") {
                change.add_file(&std::mem::take(&mut section));
            }
            section.extend_from_slice(line);
        }
        change.add_file(&section);
        Ok(change)
    }
}

impl Change {
    fn add_file(&mut self, section: &[u8]) {
        let text = String::from_utf8_lossy(section).replace('\0', "\u{fffd}");
        let (header, hunks) = text.split_at(text.find("\n@@ ").map_or(text.len(), |end| end + 1));
        let Some(path) = path_in(header) else { return };
        self.files += 1;
        self.added += hunks.matches("\n+").count();
        self.removed += hunks.matches("\n-").count();

        let (kept, why) = if text.len() > FILE_BYTES {
            (header, Some(format!("its diff is {} KB", grouped(text.len() as u64 / 1000))))
        } else if header.contains("\nBinary files ") {
            (header, Some("binary".into()))
        } else if header.contains(" 160000\n") {
            (text.as_str(), Some("a submodule, of which only the commit is shown".into()))
        } else {
            (text.as_str(), (text.as_bytes() != section).then(|| "the bytes in it that are not UTF-8 text".into()))
        };
        let is_full = self.pieces.len() == PIECES;
        match self.pieces.iter_mut().find(|piece| piece.len() + kept.len() <= limits::ARTIFACT_BYTES) {
            Some(piece) => piece.push_str(kept),
            None if is_full => return self.left_out.push(format!("{path}: the diff is full, at {PIECES} MiB")),
            None => self.pieces.push(kept.into()),
        }
        self.left_out.extend(why.map(|why| format!("{path}: {why}")));
    }

    /// `3 files, +40 −2`
    pub fn size(&self) -> String {
        format!("{}, +{} −{}", count(self.files, "file"), grouped(self.added as u64), grouped(self.removed as u64))
    }

    /// For a submission's summary.
    pub fn summary(&self) -> String {
        match self.left_out.len() {
            0 => format!("{}.", self.size()),
            some => format!(
                "{}. The diff leaves out some or all of {}: see `left-out.txt`.",
                self.size(),
                count(some, "file")
            ),
        }
    }

    pub fn artifacts(&self) -> Result<Vec<NewArtifact>> {
        let list = self.left_out.join("\n");
        ensure!(
            list.len() < limits::ARTIFACT_BYTES,
            "a change of {} is too large even to list; review less at once",
            self.size()
        );
        let name = |number| if number == 1 { "change.diff".into() } else { format!("change-{number}.diff") };
        let diffs =
            (1..).zip(&self.pieces).map(|(number, text)| NewArtifact { name: name(number), text: text.clone() });
        Ok(diffs
            .chain((!list.is_empty()).then(|| NewArtifact { name: "left-out.txt".into(), text: list + "\n" }))
            .collect())
    }
}

/// Unless a file was renamed, its first line has the same path twice.
fn path_in(header: &str) -> Option<String> {
    let both = header.lines().next()?.strip_prefix("diff --git ")?;
    let renamed = header.lines().find_map(|line| line.strip_prefix("rename to ")).map(Into::into);
    Some(renamed.unwrap_or_else(|| both.get(both.len() / 2 + 1..).unwrap_or(both).replacen("b/", "", 1)))
}
