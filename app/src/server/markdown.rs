//! Markdown to HTML that is safe to show. It runs on the server, which keeps the bundle small.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

static SANITIZER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut sanitizer = ammonia::Builder::default();
    // `external` keeps the router from taking a link to an artifact for a page.
    sanitizer.link_rel(Some("noopener noreferrer nofollow external"));
    sanitizer
});

const OPTIONS: Options = Options::ENABLE_TABLES.union(Options::ENABLE_STRIKETHROUGH);

pub fn render(markdown: &str) -> String {
    to_html(Parser::new_ext(markdown, OPTIONS))
}

/// Each outermost block, with the line that it starts on.
pub fn blocks(markdown: &str) -> Vec<(u64, String)> {
    let (mut blocks, mut events, mut depth) = (Vec::new(), Vec::new(), 0);
    let (mut line, mut counted) = (1, 0);
    for (event, range) in Parser::new_ext(markdown, OPTIONS).into_offset_iter() {
        if depth == 0 && range.start > counted {
            (line, counted) = (line + markdown[counted..range.start].matches('\n').count() as u64, range.start);
        }
        depth += i32::from(matches!(event, Event::Start(_))) - i32::from(matches!(event, Event::End(_)));
        events.push(event);
        if depth == 0 {
            blocks.push((line, to_html(events.drain(..))));
        }
    }
    blocks
}

fn to_html<'a>(events: impl Iterator<Item = Event<'a>>) -> String {
    // A text's headings sit below the page's own two levels.
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let events = events.map(|event| match event {
        // What looks like HTML is shown, not dropped: reviews quote it.
        Event::Html(html) | Event::InlineHtml(html) => Event::Text(html),
        Event::Start(Tag::HtmlBlock) => Event::Start(Tag::CodeBlock(pulldown_cmark::CodeBlockKind::Indented)),
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        // Loading an image would tell its host who is reading.
        Event::Start(Tag::Image { link_type, dest_url, title, id }) => {
            Event::Start(Tag::Link { link_type, dest_url, title, id })
        }
        Event::End(TagEnd::Image) => Event::End(TagEnd::Link),
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            Event::Start(Tag::Heading { level: lower(level), id, classes, attrs })
        }
        Event::End(TagEnd::Heading(level)) => Event::End(TagEnd::Heading(lower(level))),
        other => other,
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    SANITIZER.clean(&html).to_string()
}

#[cfg(test)]
mod tests {
    use super::render;

    #[test]
    fn html_stays_text_and_nothing_loads_or_runs() {
        assert_eq!(render("a <b onclick=x>**b**"), "<p>a &lt;b onclick=x&gt;<strong>b</strong></p>\n");
        assert_eq!(render("<script>x</script>"), "<pre><code>&lt;script&gt;x&lt;/script&gt;</code></pre>\n");
        assert!(!render("[a](javascript:alert(1))").contains("javascript"));
        assert!(render("![plot](https://example.com/p.png)").starts_with("<p><a href=\"https://example.com/p.png\""));
    }
}
