//! Identifiers. Each spells out its parents, so an id alone finds its board and task.

use std::fmt;
use std::str::FromStr;

use crate::limits;

/// The short name that starts every id on a board: `PEN`. Read in any letter case.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct BoardKey([u8; limits::BOARD_KEY_CHARS]);

/// `PEN-12`
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct TaskId {
    pub board: BoardKey,
    pub number: u32,
}

/// `PEN-12-r2`
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RunId {
    pub task: TaskId,
    pub number: u32,
}

/// `PEN-12-r2-i3`. Numbered within its run, so it says nothing about how much others found.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ItemId {
    pub run: RunId,
    pub number: u32,
}

impl BoardKey {
    pub fn as_str(&self) -> &str {
        str::from_utf8(&self.0).unwrap_or_default().trim_end_matches('\0')
    }

    pub fn task(self, number: u32) -> TaskId {
        TaskId { board: self, number }
    }
}

impl TaskId {
    pub fn run(self, number: u32) -> RunId {
        RunId { task: self, number }
    }

    /// The path of the task's page.
    pub fn page(self) -> String {
        format!("/tasks/{self}")
    }
}

impl RunId {
    pub fn item(self, number: u32) -> ItemId {
        ItemId { run: self, number }
    }
}

impl ItemId {
    pub fn review(self) -> TaskId {
        self.run.task
    }

    /// The path of the workbench, opened at this item.
    pub fn page(self) -> String {
        format!("{}?item={self}#{self}", self.review().page())
    }
}

/// Text that is not the id it should be. Holds what was expected.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BadId(&'static str);

impl fmt::Display for BadId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "must be {}", self.0)
    }
}

impl std::error::Error for BadId {}

impl FromStr for BoardKey {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let mut key = [0; limits::BOARD_KEY_CHARS];
        let well_formed = text.starts_with(|c: char| c.is_ascii_alphabetic())
            && text.len() <= key.len()
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric());
        if !well_formed {
            return Err(BadId("1 to 16 letters (A to Z) or digits, starting with a letter, like PEN"));
        }
        key[..text.len()].copy_from_slice(text.as_bytes());
        key.make_ascii_uppercase();
        Ok(Self(key))
    }
}

/// Splits `PARENT-{letter}NUMBER`.
fn numbered<Parent: FromStr>(text: &str, letter: &str) -> Option<(Parent, u32)> {
    let (parent, last) = text.trim().rsplit_once('-')?;
    let (prefix, digits) = last.split_at_checked(letter.len())?;
    if !prefix.eq_ignore_ascii_case(letter) || digits.starts_with('+') {
        return None;
    }
    Some((parent.parse().ok()?, digits.parse().ok().filter(|number| *number > 0)?))
}

impl FromStr for TaskId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (board, number) = numbered(text, "").ok_or(BadId("a task id, like PEN-12"))?;
        Ok(Self { board, number })
    }
}

impl FromStr for RunId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (task, number) = numbered(text, "r").ok_or(BadId("a run id, like PEN-12-r1"))?;
        Ok(Self { task, number })
    }
}

impl FromStr for ItemId {
    type Err = BadId;

    fn from_str(text: &str) -> Result<Self, BadId> {
        let (run, number) = numbered(text, "i").ok_or(BadId("an item id, like PEN-12-r1-i1"))?;
        Ok(Self { run, number })
    }
}

impl fmt::Display for BoardKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Display for TaskId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-{}", self.board, self.number)
    }
}

impl fmt::Display for RunId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-r{}", self.task, self.number)
    }
}

impl fmt::Display for ItemId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}-i{}", self.run, self.number)
    }
}

travels_as_text!(BoardKey, "PEN");
travels_as_text!(TaskId, "PEN-12");
travels_as_text!(RunId, "PEN-12-r1");
travels_as_text!(ItemId, "PEN-12-r1-i1");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_in_any_case_and_written_in_one() {
        let item: ItemId = "pen-12-R2-I3".parse().unwrap();
        assert_eq!(item.to_string(), "PEN-12-r2-i3");
        assert_eq!(item.review(), "Pen-12".parse().unwrap());
    }

    #[test]
    fn near_misses_are_not_ids() {
        for text in ["", "PEN", "PEN-", "PEN-0", "PEN-+1", "1PEN-1", "PEN-1-r1", "PÉN-1", "PEN-99999999999"] {
            assert!(text.parse::<TaskId>().is_err(), "{text}");
        }
        assert!("PEN-1-é".parse::<RunId>().is_err());
    }
}
