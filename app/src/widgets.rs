//! Small pieces that several pages show.

use std::fmt::Display;

use web_sys::js_sys::Date;

use crate::prelude::*;

/// `approve_with_notes` reads as "Approve with notes".
pub fn capitalized(word: impl Display) -> String {
    let text = word.to_string().replace('_', " ");
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// `tone` is `plain`, `accent`, `good`, `warn` or `bad`.
pub fn chip(tone: &'static str, text: impl Into<String>) -> AnyView {
    view! { <span class=format!("chip {tone}")>{text.into()}</span> }.into_any()
}

pub fn harness_chip(harness: &str) -> AnyView {
    chip("plain", if harness.starts_with("person:") { "person" } else { harness })
}

pub fn column_chip(column: Column) -> AnyView {
    let tone = match column {
        Column::Running | Column::Ready => "accent",
        Column::Submitted | Column::Stalled => "warn",
        Column::Closed => "good",
        Column::Draft | Column::Waiting | Column::Cancelled => "plain",
    };
    chip(tone, capitalized(column))
}

pub fn task_link(id: TaskId) -> AnyView {
    view! { <a class="id" href=id.page()>{id.to_string()}</a> }.into_any()
}

/// Text as it was typed, line breaks included.
pub fn typed(text: String) -> AnyView {
    view! { <span class="typed">{text}</span> }.into_any()
}

/// For HTML that is written by hand, and for a `<title>` or a `<textarea>`, whose content Leptos doesn't escape.
pub fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('"', "&quot;")
}

/// HTML that the server's Markdown renderer has made safe.
pub fn rendered(html: Option<&String>) -> AnyView {
    html.map(|html| view! { <div class="markdown" inner_html=html.clone()></div> }).into_any()
}

/// A button that opens a panel. It needs no script.
#[component]
pub fn Panel(
    label: &'static str,
    #[prop(optional)] tone: &'static str,
    #[prop(optional)] open: bool,
    children: Children,
) -> impl IntoView {
    view! {
        <details class="panel" name="panel" open=open>
            <summary class=format!("button {tone}")>{label}</summary>
            <div>{children()}</div>
        </details>
    }
}

pub fn duration(milliseconds: i64) -> String {
    match milliseconds.max(0) / 1000 {
        whole @ ..60 => format!("{whole} s"),
        whole @ ..3_600 => format!("{} min", whole / 60),
        whole @ ..172_800 => format!("{} h", whole / 3_600),
        whole => format!("{} days", whole / 86_400),
    }
}

/// How long ago, with the exact local time on hover.
#[component]
pub fn Ago(at: Timestamp) -> impl IntoView {
    let page = expect_context::<PageState>();
    let relative = move || match page.now.get().0 - at.0 {
        ..60_000 => "just now".into(),
        elapsed => format!("{} ago", duration(elapsed)),
    };
    // The server doesn't know the reader's time zone.
    let exact =
        move || if page.hydrated.get() { Date::new(&(at.0 as f64).into()).to_string().into() } else { at.to_string() };
    view! { <time datetime=at.to_string() title=exact>{relative}</time> }
}

#[component]
pub fn LeaseLeft(until: Timestamp) -> impl IntoView {
    let now = expect_context::<PageState>().now;
    move || format!("Lease: {} left", duration(until.0 - now.get().0))
}

#[component]
pub fn Copyable(text: String) -> impl IntoView {
    let (page, copied, kept) = (expect_context::<PageState>(), RwSignal::new(false), StoredValue::new(text.clone()));
    let copy = move |_| {
        let _ = window().navigator().clipboard().write_text(&kept.get_value());
        copied.set(true);
    };
    // Browsers offer no clipboard over plain HTTP, except on this machine.
    let can_copy = move || page.hydrated.get() && window().is_secure_context();
    view! {
        <p class="copyable">
            <code>{text}</code>
            <Show when=can_copy><button class="button" on:click=copy>{move || if copied.get() { "Copied" } else { "Copy" }}</button></Show>
        </p>
    }
}

/// A table that scrolls sideways on a phone.
pub fn table(label: &'static str, headings: &'static [&'static str], rows: Vec<Vec<AnyView>>) -> AnyView {
    let row = |cells: Vec<AnyView>| view! { <tr>{cells.into_iter().map(|cell| view! { <td>{cell}</td> }).collect_view()}</tr> };
    view! {
        <div class="table" tabindex="0" role="region" aria-label=label>
            <table>
                <thead><tr>{headings.iter().map(|heading| view! { <th scope="col">{*heading}</th> }).collect_view()}</tr></thead>
                <tbody>{rows.into_iter().map(row).collect_view()}</tbody>
            </table>
        </div>
    }
    .into_any()
}
