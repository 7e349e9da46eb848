//! An artifact as HTML. Each line, row or block has its number, so that a finding can point at it.

use countersign_exchange::{TableReader, is_table};

use super::markdown;
use crate::widgets::escaped;

pub fn render(name: &str, text: &str) -> String {
    let extension = name.rsplit_once('.').map(|(_, extension)| extension.to_lowercase()).unwrap_or_default();
    let rows = match extension.as_str() {
        "md" | "markdown" => markdown::blocks(text)
            .into_iter()
            .map(|(line, html)| row("", "", Some(line), &format!(r#"<td class="markdown">{html}</td>"#)))
            .collect(),
        "diff" | "patch" => return diff(text),
        _ if text.starts_with("diff --git ") => return diff(text),
        _ => is_table(name).then(|| table(text)).flatten().unwrap_or_else(|| {
            (1..).zip(text.lines()).map(|(line, text)| row("", "", Some(line), &code(text))).collect()
        }),
    };
    format!("<table>{rows}</table>")
}

fn code(text: &str) -> String {
    format!(r#"<td class="code">{}</td>"#, escaped(text))
}

/// The number is drawn by the stylesheet, so copying the text leaves it out.
fn row(class: &str, path: &str, line: Option<u64>, cells: &str) -> String {
    let class = if class.is_empty() { String::new() } else { format!(r#" class="{class}""#) };
    let path = if path.is_empty() { String::new() } else { format!(r#" data-path="{}""#, escaped(path)) };
    let line = line.map(|line| format!(r#" data-line="{line}""#)).unwrap_or_default();
    format!("<tr{class}{path}><td{line}></td>{cells}</tr>")
}

/// Nothing, if it is not a well-formed one.
fn table(text: &str) -> Option<String> {
    let mut table = TableReader::new(text.as_bytes()).ok()?;
    let heading = |name: &String| format!(r#"<th scope="col">{}</th>"#, escaped(name));
    let mut html = row("", "", None, &table.header.iter().map(heading).collect::<String>());
    while let Some(record) = table.next_row().ok()? {
        html += &row("", "", Some(record.line), &record.cells().map(code).collect::<String>());
    }
    Some(html)
}

/// A unified diff. Its lines are numbered as in the new file, and a removed one by where it was.
pub fn diff(text: &str) -> String {
    let (mut html, mut path) = (String::new(), "");
    // The next new line, and how many old and new lines the hunk has left: `--- x` inside one is a removed line.
    let (mut line, mut left) = (0, [0_u64; 2]);
    for text in text.lines() {
        let takes = match text.bytes().next() {
            _ if left == [0, 0] => None,
            Some(b'+') => Some(("added", [0, 1])),
            Some(b'-') => Some(("removed", [1, 0])),
            Some(b' ') | None => Some(("", [1, 1])),
            Some(_) => None,
        };
        if let Some((class, [old, new])) = takes {
            html += &row(class, path, Some(line), &code(text));
            (line, left) = (line + new, [left[0].saturating_sub(old), left[1].saturating_sub(new)]);
            continue;
        }
        if let Some(ranges) = text.strip_prefix("@@ -") {
            let mut numbers = ranges.split([' ', '+']).filter(|range| !range.is_empty()).map(|range| {
                let (start, length) = range.split_once(',').unwrap_or((range, "1"));
                (start.parse::<u32>().unwrap_or(1).max(1), length.parse().unwrap_or_default())
            });
            let (old, new) = (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default());
            (line, left) = (new.0.into(), [old.1, new.1]);
        } else if let Some(name) =
            text.strip_prefix("+++ ").or(text.strip_prefix("--- ")).filter(|name| *name != "/dev/null")
        {
            let name = name.split('\t').next().unwrap_or_default().trim_matches('"');
            path = name.strip_prefix("b/").or(name.strip_prefix("a/")).unwrap_or(name);
        }
        html += &row(if text.starts_with("diff ") { "file" } else { "hunk" }, "", None, &code(text));
    }
    format!("<table>{html}</table>")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_diffs_lines_carry_their_file_and_their_new_number() {
        let html = render("x.diff", "--- a/q.sql\n+++ b/q.sql\n@@ -7,2 +9,2 @@ f\n--- a comment\n+<b>\n same\n");
        assert!(
            html.contains(
                r#"<tr class="removed" data-path="q.sql"><td data-line="9"></td><td class="code">--- a comment"#
            ),
            "{html}"
        );
        assert!(
            html.contains(r#"data-line="9"></td><td class="code">+&lt;b>"#)
                && html.contains(r#"data-line="10"></td><td class="code"> same"#)
        );
    }

    #[test]
    fn blocks_and_rows_have_the_lines_of_their_source() {
        assert!(
            render("a.md", "# T\n\n[one][r]\ntwo\n\n[r]: /x\n")
                .contains(r#"<td data-line="3"></td><td class="markdown"><p><a href="/x""#)
        );
        assert!(
            render("a.csv", "Title\n\na;b\n1;<\n2;3\n")
                .contains(r#"<td data-line="4"></td><td class="code">1</td><td class="code">&lt;</td>"#)
        );
    }
}
