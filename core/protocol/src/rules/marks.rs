//! The keys under which storage finds a task.

use std::collections::BTreeSet;
use std::fmt;

use super::TaskRecord;
use crate::text::given;
use crate::{AdvisoryState, TaskKind, TaskQuery, TaskState, name_key};

#[derive(Clone, Copy)]
pub enum Mark<'a> {
    Approval,
    Review,
    /// Every advisory review.
    Advisory,
    /// An advisory review that is running or paused.
    Dispatched,
    For(&'a str),
    /// Submitted at any time.
    Revision(&'a str),
    Label(&'a str),
    Owner(&'a str),
    Source(&'a str),
}

impl fmt::Display for Mark<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Approval => f.write_str("approval"),
            Self::Review => f.write_str("review"),
            Self::Advisory => f.write_str("advisory"),
            Self::Dispatched => f.write_str("dispatched"),
            Self::For(name) => write!(f, "for:{name}"),
            Self::Revision(revision) => write!(f, "revision:{}", revision.trim()),
            Self::Label(label) => write!(f, "label:{}", name_key(label)),
            Self::Source(source) => write!(f, "source:{source}"),
            Self::Owner(name) => write!(f, "owner:{}", name_key(name)),
        }
    }
}

impl TaskQuery {
    /// Those that a task must have, the likeliest to be rare first.
    pub fn marks(&self) -> impl Iterator<Item = Mark<'_>> {
        let review = (self.kind == Some(TaskKind::Review)).then_some(Mark::Review);
        [
            given(&self.revision).map(Mark::Revision),
            given(&self.label).map(Mark::Label),
            review,
            given(&self.owner).map(Mark::Owner),
        ]
        .into_iter()
        .flatten()
    }
}

impl TaskRecord {
    pub fn marks(&self) -> BTreeSet<String> {
        // A review run's revision is its reviewer's text, and so is not searchable.
        let revisions = self.submissions().filter(|_| !self.is_review()).filter_map(|run| run.revision.as_deref());
        let revisions = revisions.chain(self.past_revisions.values().map(String::as_str));
        let mut marks: Vec<Mark> = revisions.map(Mark::Revision).chain([Mark::Owner(&self.owner)]).collect();
        marks.extend(self.source.as_deref().map(Mark::Source));
        marks.extend(self.source.as_deref().and_then(super::bare_number).map(Mark::Source));
        marks.extend(self.labels.iter().map(|label| Mark::Label(label)));
        let kinds = [
            (Mark::Review, self.is_review()),
            (Mark::Advisory, self.advisory.is_some()),
            (Mark::Dispatched, self.is_dispatched()),
        ];
        marks.extend(kinds.into_iter().filter_map(|(mark, holds)| holds.then_some(mark)));
        let (fixers, _) = self.fixes_asked();
        if self.state == TaskState::Open {
            let awaits = self.advisory_is(AdvisoryState::AwaitingApproval)
                || self.item_standings().values().any(|item| item.approver.is_some());
            marks.extend(awaits.then_some(Mark::Approval));
            marks.extend(
                fixers
                    .iter()
                    .map(String::as_str)
                    .chain(self.expected_claimants())
                    .chain(self.expected_approvers())
                    .map(Mark::For),
            );
        }
        marks.iter().map(Mark::to_string).collect()
    }

    /// Its words aside.
    pub fn fits(&self, query: &TaskQuery) -> bool {
        query.column.is_none_or(|column| column == self.column())
            && query.kind.is_none_or(|kind| kind == self.kind)
            && query.priority.is_none_or(|priority| priority == i64::from(self.priority))
            && given(&query.revision).is_none_or(|revision| self.is_at(revision.trim()))
            && query.marks().all(|mark| self.marks().contains(&mark.to_string()))
    }
}
