//! The words that a task is found by. They are split here, so both databases find the same tasks.

use std::collections::BTreeSet;

use countersign_protocol::rules::TaskRecord;
use countersign_store::{Value, values};

/// Longer words are cut, in the index and in queries alike.
const WORD_CHARS: usize = 48;

/// A search by prefix reads every task that matches, however few are wanted. So each stretch of this many has words of its own.
const STRETCH: i64 = 32_768;

pub const INDEX: &str = "WITH given (id, words) AS (VALUES ...) {index task_words}";

pub(super) fn first_row_id(board_ordinal: i64) -> i64 {
    board_ordinal << 32
}

/// The task's body must be loaded.
pub fn index_row(board_ordinal: i64, task: &TaskRecord) -> Vec<Value> {
    let text = [task.title.as_str(), &task.labels.join(" "), task.parts.body()].join(" ");
    let number = task.id.number.into();
    values![first_row_id(board_ordinal) + number, tagged(board_ordinal, number, &words(&text)).join(" ")]
}

/// As they stand in the index, for the stretch that has this task number.
pub(super) fn tagged(board_ordinal: i64, number: i64, words: &[String]) -> Vec<String> {
    let tag = format!("{board_ordinal}b{}s", number / STRETCH);
    words.iter().map(|word| format!("{tag}{word}")).collect()
}

pub(super) fn end_of_stretch(number: i64) -> i64 {
    (number / STRETCH + 1) * STRETCH - 1
}

/// In lower case, each once.
pub fn words(text: &str) -> Vec<String> {
    // Thai, kana and Chinese characters are written without spaces, so each counts as a word.
    let stands_alone =
        |c: char| matches!(c, '\u{0E00}'..='\u{0E7F}' | '\u{3040}'..='\u{30FF}' | '\u{3400}'..='\u{9FFF}');
    let mut spaced = String::with_capacity(text.len());
    for c in text.chars().flat_map(char::to_lowercase) {
        match c {
            c if !c.is_alphanumeric() => spaced.push(' '),
            c if stands_alone(c) => spaced.extend([' ', c, ' ']),
            c => spaced.push(c),
        }
    }
    let distinct: BTreeSet<String> =
        spaced.split_whitespace().map(|word| word.chars().take(WORD_CHARS).collect()).collect();
    distinct.into_iter().collect()
}
