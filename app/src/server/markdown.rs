//! Markdown to HTML that is safe to show. It runs on the server, which keeps the bundle small.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};

static SANITIZER: LazyLock<ammonia::Builder> = LazyLock::new(|| {
    let mut sanitizer = ammonia::Builder::default();
    // `external` keeps the router from taking a link to an artifact for a page.
    sanitizer.link_rel(Some("noopener noreferrer nofollow external"));
    sanitizer
});

pub fn render(markdown: &str) -> String {
    // A text's headings sit below the page's own two levels.
    let lower = |level: HeadingLevel| HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6);
    let events =
        Parser::new_ext(markdown, Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH).map(|event| match event {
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
