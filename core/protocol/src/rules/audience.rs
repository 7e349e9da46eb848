//! Tasks that are offered to exactly the same actors. A search can pass over all of them by looking at one.

use std::collections::BTreeSet;

use sha2::{Digest, Sha256};

use super::TaskRecord;

impl TaskRecord {
    /// A digest of everything in the task that a claim's rules compare with the claimant. Nothing without an open slot.
    pub fn audience(&self) -> Option<i64> {
        (self.open_slots() > 0).then(|| {
            let subjects = || self.subjects.values();
            let facts = (
                (self.kind, self.free_slots(), &self.independence),
                Vec::from_iter(self.capabilities.iter().map(|capability| &capability.key)),
                Vec::from_iter(self.slots().map(|run| (&run.actor, &run.harness))),
                (&self.assignees, &self.passes, &self.returned_to),
                BTreeSet::from_iter(
                    self.reviews
                        .values()
                        .filter(|it| !it.reviewers.is_empty())
                        .map(|it| (&it.independence, &it.reviewers)),
                ),
                BTreeSet::from_iter(subjects().flat_map(|subject| &subject.authors)),
                BTreeSet::from_iter(subjects().flat_map(|subject| &subject.owners)),
                BTreeSet::from_iter(self.owners().filter(|_| self.is_review())),
            );
            let digest = Sha256::digest(serde_json::to_vec(&facts).expect("names are plain data"));
            digest.iter().take(7).fold(0, |number, byte| (number << 8) | i64::from(*byte))
        })
    }
}
