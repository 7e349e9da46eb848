//! A task's long texts and its history. They sit beside the record, so that its row stays small.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use super::TaskRecord;
use super::record::RunRecord;
use crate::{Artifact, Imported, ItemEntry, ItemId, NewItem, Note, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    Body(String),
    PastRun(RunRecord),
    Submission { summary: String, artifacts: Vec<Artifact>, verdict: Option<Verdict> },
    Item(NewItem),
    ItemEntry(ItemEntry),
    Note(Note),
    Imported(Imported),
}

/// Checkpoints and comments have no bound, so they are shelved apart and loaded latest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shelf {
    Main = 0,
    Checkpoints = 1,
    Comments = 2,
}

/// Sorted so that a run, or an item with its history, is one range.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PartKey {
    pub shelf: i64,
    /// 0 for the task's own parts.
    pub run: i64,
    pub number: i64,
}

/// An item's number goes above these bits, and its place in its history within them.
const ENTRY_BITS: u32 = 32;

impl PartKey {
    pub(super) const BODY: Self = Self { shelf: Shelf::Main as i64, run: 0, number: 0 };
    pub(super) const IMPORTED: Self = Self { number: 1, ..Self::BODY };

    pub(super) fn on(shelf: Shelf, run: u32, number: impl Into<i64>) -> Self {
        Self { shelf: shelf as i64, run: run.into(), number: number.into() }
    }

    pub(super) fn past_run(run: u32) -> Self {
        Self::on(Shelf::Main, run, 0)
    }

    pub(super) fn submission(run: u32) -> Self {
        Self::on(Shelf::Main, run, 1)
    }

    pub(super) fn feedback(run: u32) -> Self {
        Self::on(Shelf::Main, run, 2)
    }

    /// Entry 0 is the item as it was filed.
    pub(super) fn item(id: ItemId, entry: u32) -> Self {
        Self::on(Shelf::Main, id.run.number, (i64::from(id.number) << ENTRY_BITS) | i64::from(entry))
    }
}

/// How many checkpoints come with a run.
const FEW: u32 = 20;

impl TaskRecord {
    /// Whether loading all of them gives no more than any [`Scope`] would show.
    pub fn has_few_parts(&self) -> bool {
        let notes = self.comment_count + self.runs.iter().map(|run| run.checkpoint_count).sum::<u32>();
        self.runs.len() as u32 == self.run_count && self.items.is_empty() && notes <= FEW
    }

    pub fn has_run_parts(&self) -> bool {
        self.runs.len() as u32 != self.run_count
            || self.runs.iter().any(|run| !run.is_active() || run.checkpoint_count > 0)
    }
}

/// Which parts to load with a record.
pub struct Scope {
    pub runs: RangeInclusive<i64>,
    /// On the main shelf.
    pub numbers: RangeInclusive<i64>,
    pub checkpoints: i64,
    pub comments: i64,
}

impl Scope {
    pub const WHOLE_TASK: Self = Self { runs: 0..=i64::MAX, numbers: 0..=i64::MAX, checkpoints: 200, comments: 200 };

    pub const NOTHING: Self = Self { runs: -1..=-1, numbers: -1..=-1, checkpoints: 0, comments: 0 };
    pub const CHECKPOINTS: Self = Self { runs: 0..=i64::MAX, numbers: -1..=-1, checkpoints: FEW as i64, comments: 0 };

    pub fn run(run: u32) -> Self {
        let run = i64::from(run);
        Self { runs: run..=run, numbers: 0..=(1 << ENTRY_BITS) - 1, checkpoints: FEW as i64, comments: 0 }
    }

    /// Whether it leaves out the task's own parts: its brief and its comments.
    pub fn is_within_runs(&self) -> bool {
        self.comments == 0 && (*self.runs.start() != 0 || *self.numbers.end() < 0)
    }

    pub fn item(id: ItemId) -> Self {
        let (first, last) = (PartKey::item(id, 0), PartKey::item(id, u32::MAX));
        Self { runs: first.run..=last.run, numbers: first.number..=last.number, checkpoints: 0, comments: 0 }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parts {
    all: BTreeMap<PartKey, Part>,
    unsaved: Vec<PartKey>,
}

impl Parts {
    pub fn add_loaded(&mut self, key: PartKey, part: Part) {
        self.all.insert(key, part);
    }

    pub fn unsaved(&self) -> impl Iterator<Item = (PartKey, &Part)> {
        self.unsaved.iter().map(|key| (*key, &self.all[key]))
    }

    pub fn body(&self) -> &str {
        match self.all.get(&PartKey::BODY) {
            Some(Part::Body(body)) => body,
            _ => "",
        }
    }

    pub(super) fn imported(&self) -> Option<&Imported> {
        if let Some(Part::Imported(imported)) = self.all.get(&PartKey::IMPORTED) { Some(imported) } else { None }
    }

    pub(super) fn put(&mut self, key: PartKey, part: Part) {
        self.all.insert(key, part);
        self.unsaved.push(key);
    }

    pub(super) fn get(&self, key: PartKey) -> Option<&Part> {
        self.all.get(&key)
    }

    pub(super) fn past_runs(&self) -> impl Iterator<Item = &RunRecord> {
        self.all.values().filter_map(|part| if let Part::PastRun(run) = part { Some(run) } else { None })
    }

    pub(super) fn notes(&self, keys: RangeInclusive<PartKey>) -> impl Iterator<Item = Note> {
        self.all.range(keys).filter_map(|(_, part)| if let Part::Note(note) = part { Some(note.clone()) } else { None })
    }

    pub(super) fn shelved_notes(&self, shelf: Shelf, run: u32) -> Vec<Note> {
        self.notes(PartKey::on(shelf, run, 0)..=PartKey::on(shelf, run, i64::MAX)).collect()
    }

    pub(super) fn history(&self, id: ItemId) -> impl Iterator<Item = &ItemEntry> {
        let entries = self.all.range(PartKey::item(id, 1)..=PartKey::item(id, u32::MAX));
        entries.filter_map(|(_, part)| if let Part::ItemEntry(entry) = part { Some(entry) } else { None })
    }
}
