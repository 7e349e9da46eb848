//! Writing for a terminal, and asking its user.

use std::io::{IsTerminal, Write};

use anyhow::{Context, Result};
use unicode_width::UnicodeWidthStr;

/// Other people's text must not move the cursor or retitle the window.
pub fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n' && c != '\t', "\u{fffd}")
}

/// Prints a line. A reader that has stopped listening, as `head` does, ends the program quietly.
pub fn say(text: impl AsRef<str>) {
    if writeln!(std::io::stdout(), "{}", plain(text.as_ref())).is_err() {
        std::process::exit(141);
    }
}

/// On standard error: it is for a person who is watching, and no part of the answer.
pub fn note(text: impl AsRef<str>) {
    let _ = writeln!(std::io::stderr(), "{}", plain(text.as_ref()));
}

/// Columns as wide as their content. The first row is the heading.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let one_line = |cell: String| cell.replace(['\n', '\r', '\t'], " ");
    let rows: Vec<[String; N]> =
        [heading.map(Into::into)].into_iter().chain(rows).map(|row| row.map(one_line)).collect();
    let widths: [usize; N] =
        std::array::from_fn(|column| rows.iter().map(|row| row[column].width()).max().unwrap_or_default());
    let line = |row: &[String; N]| {
        let cells: String = row
            .iter()
            .zip(widths)
            .map(|(cell, width)| format!("{cell}{}", " ".repeat(width - cell.width() + 2)))
            .collect();
        cells.trim_end().to_owned()
    };
    rows.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// A line from the user, or nothing once their input has ended.
pub fn ask(question: &str) -> Result<Option<String>> {
    eprint!("{} ", plain(question));
    let mut answer = String::new();
    let heard = std::io::stdin().read_line(&mut answer)? > 0;
    if !heard || !std::io::stdin().is_terminal() {
        eprintln!();
    }
    Ok(heard.then(|| answer.trim().to_owned()))
}

/// No is the default.
pub fn confirm(question: &str) -> Result<bool> {
    let answer = ask(&format!("{question} [y/N]"))?.context("there was no answer; pass --yes to agree in advance")?;
    Ok(matches!(answer.to_lowercase().as_str(), "y" | "yes"))
}
