//! Which items may be one finding, filed twice. It only ever suggests.

use std::collections::BTreeSet;

use crate::{Item, Task};

/// The share of their words that two items must have in common.
const ALIKE_PERCENT: usize = 35;

/// Cut to five letters, so that "divides" meets "divided".
fn stems(item: &Item) -> BTreeSet<String> {
    let text = format!("{} {:.400} {:.200}", item.title, item.evidence, item.correction.as_deref().unwrap_or_default())
        .to_lowercase();
    let words = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| word.len() > 3 || word.starts_with(|c: char| c.is_ascii_digit()));
    words.map(|word| word.chars().take(5).collect()).collect()
}

impl Task {
    /// Other reviewers' items that could be this one's root cause, likeliest first.
    pub fn likely_duplicates(&self, item: &Item) -> Vec<&Item> {
        let own = stems(item);
        let likeness = |other: &Item| {
            let theirs = stems(other);
            let is_near = item.location.as_ref().zip(other.location.as_ref()).is_some_and(|(one, two)| {
                one.path == two.path && one.line.zip(two.line).is_some_and(|(one, two)| one.abs_diff(two) <= 3)
            });
            let same_condition =
                item.condition.is_some_and(|it| it != crate::Condition::Other) && item.condition == other.condition;
            200 * own.intersection(&theirs).count() / (own.len() + theirs.len()).max(1)
                + 25 * usize::from(is_near)
                + 35 * usize::from(same_condition)
        };
        let can_be_root = |other: &&Item| {
            other.run != item.run && other.disposition.as_ref().is_none_or(|it| it.duplicate_of.is_none())
        };
        let mut alike: Vec<(usize, &Item)> =
            self.items.iter().filter(can_be_root).map(|other| (likeness(other), other)).collect();
        alike.retain(|(likeness, _)| *likeness >= ALIKE_PERCENT && item.duplicates.is_empty());
        alike.sort_by_key(|(likeness, _)| std::cmp::Reverse(*likeness));
        alike.into_iter().take(2).map(|(_, other)| other).collect()
    }
}
