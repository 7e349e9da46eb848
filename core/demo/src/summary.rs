//! The files that the scripts hand each other: writing them, and reading the figures back.

use crate::table::{SEX, Table};

pub const SUMMARY_FILE: &str = "summary.md";

pub fn counts_file(column: &str, counts: &[(String, usize)]) -> String {
    counts.iter().fold(format!("Rows by {column}\n"), |text, (value, rows)| format!("{text}- {value}: {rows}\n"))
}

/// The sum of every `- value: rows` line.
pub fn total(text: &str) -> usize {
    text.lines().filter_map(|line| line.strip_prefix("- ")?.rsplit_once(": ")?.1.parse::<usize>().ok()).sum()
}

pub fn percent(part: usize, whole: usize) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole.max(1) as f64)
}

/// The summary's last two lines, when the females are taken as a share of `whole`.
pub fn shares(females: usize, whole: usize) -> String {
    let line = |sex: &str, part: usize| format!("{} are {sex} ({part} of {whole}).\n", percent(part, whole));
    line("female", females) + &line("male", whole - females)
}

/// What a summary says about one sex.
pub struct Share {
    pub line: usize,
    pub sentence: String,
    pub part: usize,
    pub whole: usize,
}

impl Share {
    pub fn find(summary: &str, sex: &str) -> Option<Self> {
        summary.lines().zip(1..).filter(|(sentence, _)| !sentence.starts_with("- ")).find_map(|(sentence, line)| {
            let (part, whole) =
                sentence.split_once(&format!(" are {sex} ("))?.1.strip_suffix(").")?.split_once(" of ")?;
            Some(Self { line, sentence: sentence.into(), part: part.parse().ok()?, whole: whole.parse().ok()? })
        })
    }

    /// The same figures, from the table: among the rows whose sex is known.
    pub fn expected(table: &Table, sex: &str) -> (usize, usize) {
        (table.rows_with(SEX, sex), table.rows_with(SEX, "female") + table.rows_with(SEX, "male"))
    }

    pub fn is_right(&self, table: &Table, sex: &str) -> bool {
        (self.part, self.whole) == Self::expected(table, sex)
    }
}
