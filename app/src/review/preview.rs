//! A review as its owner will read it, before it is submitted.

use crate::prelude::*;

#[component]
pub fn Preview() -> impl IntoView {
    let draft = typed_fields();
    let text = |name: &str| draft.get(name).cloned().filter(|text| !text.trim().is_empty());
    let item = |index: usize| {
        let field = |name: &str| text(&format!("items.{index}.{name}"));
        let is_finding = field("kind").as_deref() == Some(ItemKind::Finding.as_str());
        let place = field("location.path")
            .map(|path| field("location.line").map_or(path.clone(), |line| format!("{path}, line {line}")));
        let required = [
            ("Affects", "affected"),
            ("Impact", "impact"),
            ("Smallest correction", "correction"),
            ("Acceptance check", "acceptance_check"),
        ];
        let rows = [("Evidence", "evidence")]
            .into_iter()
            .chain(required.into_iter().filter(|_| is_finding))
            .map(|(label, name)| (label, field(name)));
        let row = |(label, text): (&'static str, Option<String>)| view! { <dt>{label}</dt><dd>{text.map_or_else(|| chip("bad", "Missing"), typed)}</dd> };
        view! {
            <p>{field("kind").map_or_else(|| chip("bad", "No kind"), |kind| chip("warn", capitalized(kind)))}" "<strong>{field("title")}</strong></p>
            <dl class="facts">{rows.chain(place.map(|place| ("Where", Some(place)))).map(row).collect_view()}</dl>
        }
    };
    let verdict =
        text("verdict").map_or_else(|| chip("bad", "No verdict"), |verdict| chip("accent", capitalized(verdict)));
    draft.contains_key(PREVIEWING).then(|| {
        view! {
            <section class="box preview" aria-label="Preview" tabindex="-1">
                <h3>"Preview "{verdict}</h3>
                {text("summary").map(|summary| view! { <p>{typed(summary)}</p> })}
                {(0..row_count(&draft, "items")).map(item).collect_view()}
            </section>
        }
    })
}
