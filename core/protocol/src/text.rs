//! Small pieces of English and of text handling, shared by rules and pages.

use std::fmt::Display;

/// `1 item`, `2,000 items`.
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    match number.try_into().unwrap_or_default() {
        1 => format!("1 {noun}"),
        number => format!("{} {noun}s", grouped(number)),
    }
}

/// `12,345`
pub fn grouped(number: u64) -> String {
    if number < 1000 { number.to_string() } else { format!("{},{:03}", grouped(number / 1000), number % 1000) }
}

/// `0.4 s`, `43 s`.
pub fn seconds(milliseconds: u64) -> String {
    match milliseconds {
        ..1_000 => format!("0.{:02} s", milliseconds / 10),
        1_000..10_000 => format!("{}.{} s", milliseconds / 1000, milliseconds % 1000 / 100),
        _ => format!("{} s", grouped(milliseconds / 1000)),
    }
}

/// Tenths of a percent, as `+2.5%` or `−39%`.
pub fn change(tenths: i64) -> String {
    let (sign, size) = (["−", "", "+"][(tenths.signum() + 1) as usize], tenths.unsigned_abs());
    if size.is_multiple_of(10) {
        format!("{sign}{}%", size / 10)
    } else {
        format!("{sign}{}.{}%", size / 10, size % 10)
    }
}

/// `a`, `a and b`, `a, b and c`; a long list ends in `and 7 more`.
pub fn listed(things: impl IntoIterator<Item = impl Display>) -> String {
    const SHOWN: usize = 8;
    let mut things = things.into_iter();
    let mut words: Vec<String> = things.by_ref().take(SHOWN).map(|thing| thing.to_string()).collect();
    match things.count() {
        0 => {}
        more => words.push(format!("{more} more")),
    }
    match words.split_last() {
        Some((last, rest @ [_, ..])) => format!("{} and {last}", rest.join(", ")),
        _ => words.concat(),
    }
}

/// The start of a text on one line, for cards and events.
pub fn excerpt(text: &str) -> String {
    const CHARS: usize = 160;
    let mut rest = text.trim().chars().map(|c| if c.is_whitespace() { ' ' } else { c });
    let mut start: String = rest.by_ref().take(CHARS).collect();
    if rest.next().is_some() {
        start.push('…');
    }
    start
}

/// `Claude Code` and `claude_code` both become `claude-code`.
pub fn slug(text: &str) -> String {
    let lower = text.to_lowercase();
    let words: Vec<&str> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("-")
}

/// One program that two people registered under two of its names is still one harness.
pub fn usual_harness_name(slug: &str) -> &str {
    match slug {
        "claude" | "claudecode" => "claude-code",
        "codex-cli" => "codex",
        "open-code" => "opencode",
        other => other,
    }
}

/// Starts the name under which a slot is kept for someone who has no account yet.
pub const GUEST: &str = "invited/";

pub fn shown_assignee(name: &str) -> &str {
    if name.starts_with(GUEST) { "an invitation that isn't accepted yet" } else { name }
}

pub fn sha256(bytes: impl AsRef<[u8]>) -> String {
    use sha2::Digest;
    hex::encode(sha2::Sha256::digest(bytes))
}

/// The text, unless it is missing or blank.
pub fn given(text: &Option<String>) -> Option<&str> {
    text.as_deref().filter(|text| !text.trim().is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_read_as_english() {
        assert_eq!(listed(["a"]), "a");
        assert_eq!(listed(["a", "b", "c"]), "a, b and c");
        assert_eq!(listed(1..=10), "1, 2, 3, 4, 5, 6, 7, 8 and 2 more");
    }

    #[test]
    fn harness_spellings_share_a_slug() {
        assert_eq!(slug(" Claude  Code "), "claude-code");
        assert_eq!(slug("claude_code"), "claude-code");
    }
}
