//! Artifacts' texts, and how they changed between two rounds of review.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use countersign_protocol::{Artifact, Difference, Problem, Run, Task, TaskId};
use countersign_store::values;

use crate::{Board, Caller, Stop, read, unavailable};

/// A subject's texts by name.
type Texts = BTreeMap<String, String>;

impl Board {
    /// Knowing a hash is not enough: the reader's own view of the task must list it.
    pub async fn artifact(&self, caller: &Caller, id: TaskId, sha256: &str) -> Result<String, Problem> {
        let task = self.task(caller, id).await?;
        let listed = task.artifacts().find(|artifact| artifact.sha256 == sha256);
        read(self.text_of(listed.ok_or_else(|| Problem::not_found(format_args!("such artifact on {id}")))?)).await
    }

    /// A task, and by hash the first lines of its artifacts, newest first: up to `each` bytes of one, and `total` of all.
    pub async fn task_with_artifacts(
        &self,
        caller: &Caller,
        id: TaskId,
        each: usize,
        mut total: usize,
    ) -> Result<(Task, BTreeMap<String, String>), Problem> {
        let task = self.task(caller, id).await?;
        let mut texts = BTreeMap::new();
        for artifact in task.artifacts() {
            if artifact.bytes.min(each) <= total && !texts.contains_key(&artifact.sha256) {
                total -= artifact.bytes.min(each);
                let text = read(self.text_of(artifact)).await?;
                texts.insert(artifact.sha256.clone(), first_lines(&text, each).into());
            }
        }
        Ok((task, texts))
    }

    /// A task, and by hash the text of every artifact of its current submissions.
    pub async fn task_with_work(
        &self,
        caller: &Caller,
        id: TaskId,
    ) -> Result<(Task, BTreeMap<String, String>), Problem> {
        let task = self.task(caller, id).await?;
        let mut texts = BTreeMap::new();
        for artifact in task.submissions().flat_map(|run| &run.artifacts).collect::<Vec<_>>() {
            texts.insert(artifact.sha256.clone(), read(self.text_of(artifact)).await?);
        }
        Ok((task, texts))
    }

    /// How a review's subjects differ from what its earlier round saw.
    pub async fn changes(&self, caller: &Caller, id: TaskId) -> Result<Vec<Difference>, Problem> {
        let Some(earlier) = self.task(caller, id).await?.earlier_round else { return Ok(vec![]) };
        let mut differences = Vec::new();
        for subject in earlier.reviewed.iter().map(|run| run.task).collect::<BTreeSet<_>>() {
            let task = self.task(caller, subject).await?;
            let before =
                read(self.texts(task.runs.iter().filter(|run| earlier.reviewed.contains(&run.id)).collect())).await?;
            let after = read(self.texts(task.submissions().collect())).await?;
            let compared = tokio::task::spawn_blocking(move || compare(subject, &before, &after));
            differences.extend(compared.await.map_err(|_| unavailable())?);
        }
        Ok(differences)
    }

    async fn texts(&self, runs: Vec<&Run>) -> Result<Texts, Stop> {
        let mut texts = Texts::new();
        for (slot, run) in (1..).zip(runs) {
            let name = |name: &str| if slot == 1 { name.into() } else { format!("{name} (slot {slot})") };
            texts.extend(run.summary.clone().map(|summary| (name("(summary)"), summary)));
            texts.extend(run.revision.clone().map(|revision| (name("(revision)"), revision)));
            for artifact in &run.artifacts {
                texts.insert(name(&artifact.name), self.text_of(artifact).await?);
            }
        }
        Ok(texts)
    }

    async fn text_of(&self, artifact: &Artifact) -> Result<String, Stop> {
        let row = self
            .store
            .reader()
            .one("SELECT text FROM artifacts WHERE sha256 = $1", values![artifact.sha256.as_str()])
            .await?;
        Ok(row.text(0)?.into())
    }
}

/// A line is cut only if it is the first.
fn first_lines(text: &str, bytes: usize) -> &str {
    let start = &text[..text.floor_char_boundary(bytes)];
    start.rfind('\n').filter(|_| text.len() > bytes).map_or(start, |end| &start[..=end])
}

fn compare(subject: TaskId, before: &Texts, after: &Texts) -> Vec<Difference> {
    let names: BTreeSet<&String> =
        before.keys().chain(after.keys()).filter(|name| before.get(*name) != after.get(*name)).collect();
    let difference = |name: &String| {
        let [old, new] = [before, after].map(|texts| texts.get(name).map_or("", String::as_str));
        // Past the time limit the diff is still right, only longer than it need be.
        let diff = similar::TextDiff::configure().timeout(Duration::from_millis(500)).diff_lines(old, new);
        Difference { subject, name: name.clone(), diff: diff.unified_diff().missing_newline_hint(false).to_string() }
    };
    names.into_iter().map(difference).collect()
}
