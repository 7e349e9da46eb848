//! Runs: one actor's attempt at one of a task's slots.

use crate::text::given;
use crate::{Faults, ItemKind, NewItem, RunId, TaskId, Timestamp, Validate, Verdict, limits};

words! {
    /// Every state but `active` is final.
    pub enum RunState {
        Active = "active",
        Submitted = "submitted",
        Released = "released",
        Failed = "failed",
        Expired = "expired",
        Revoked = "revoked",
    }
}

impl RunState {
    pub fn holds_slot(self, returned: bool) -> bool {
        matches!(self, Self::Active | Self::Submitted) && !returned
    }
}

answers! {
    pub struct Run {
        pub id: RunId,
        pub task: TaskId,
        pub actor: String,
        pub harness: String,
        pub state: RunState,
        /// A returned run stays `submitted`, but has given its slot back.
        pub returned: bool,
        /// The task's capability keys, as confirmed at the claim.
        pub confirmed: Vec<String>,
        pub claimed_at: Timestamp,
        pub finished_at: Option<Timestamp>,
        /// Set while it is active.
        pub lease_expires_at: Option<Timestamp>,
        /// On a review: false if its claimant could already read another run.
        pub blind: bool,
        /// On a review: whether a subject has changed since the claim.
        pub outdated: bool,
        /// On a review: the subjects' submissions at the claim.
        pub reviewed: Vec<RunId>,
        /// True while the fields below are withheld from this reader.
        pub sealed: bool,
        /// The latest ones. `GET /runs/{id}/checkpoints` has them all.
        pub checkpoints: Vec<Note>,
        pub summary: Option<String>,
        pub revision: Option<String>,
        pub artifacts: Vec<Artifact>,
        pub verdict: Option<Verdict>,
        /// Why it was returned, released, failed or revoked.
        pub feedback: Option<Note>,
    }

    pub struct Note {
        pub by: String,
        pub at: Timestamp,
        pub note: String,
    }

    /// Its text is at `GET /tasks/{id}/artifacts/{sha256}`.
    pub struct Artifact {
        pub name: String,
        pub sha256: String,
        pub bytes: usize,
    }
}

impl Run {
    pub fn holds_slot(&self) -> bool {
        self.state.holds_slot(self.returned)
    }
}

inputs! {
    pub struct Claim {
        /// The task's capability keys that you have checked and meet.
        pub confirm: Vec<String>,
        /// The slot-holding runs that you checked against. If they have changed, the claim is refused.
        pub seen_runs: Option<Vec<RunId>>,
    }

    pub struct Submission {
        /// Markdown. Required for work.
        pub summary: String,
        /// What was produced: a commit, say.
        pub revision: Option<String>,
        pub artifacts: Vec<NewArtifact>,
        /// Required for a review.
        pub verdict: Option<Verdict>,
        /// Review only.
        pub items: Vec<NewItem>,
    }

    pub struct NewArtifact {
        pub name: String,
        pub text: String,
    }
}

impl Faults {
    pub(crate) fn artifacts(&mut self, artifacts: &[NewArtifact]) {
        let mut names = std::collections::BTreeSet::new();
        self.each("artifacts", artifacts, limits::ARTIFACTS, |faults, field, artifact| {
            faults.within(field, |faults| {
                faults.short("name", &artifact.name, limits::TITLE_CHARS);
                if !names.insert(artifact.name.trim().to_owned()) {
                    faults.add("name", "is used by another artifact");
                }
                faults.text_up_to("text", &artifact.text, limits::ARTIFACT_BYTES);
            });
        });
    }
}

impl Validate for Claim {
    fn find_faults(&self, faults: &mut Faults) {
        faults.tags("confirm", &self.confirm, limits::TAGS);
    }
}

impl Validate for Submission {
    fn find_faults(&self, faults: &mut Faults) {
        faults.text("summary", &self.summary);
        if let Some(revision) = given(&self.revision) {
            faults.tag("revision", revision);
        }
        faults.artifacts(&self.artifacts);
        faults.nested("items", &self.items, limits::ITEMS);
        let has_finding = self.items.iter().any(|item| item.kind == Some(ItemKind::Finding));
        if self.verdict == Some(Verdict::RequestChanges) && !has_finding {
            faults.add("verdict", "can be request_changes only with at least one finding");
        }
    }
}
