//! The command palette: whatever the page's own links and buttons do, and any task on any board.

use leptos::server_fn::codec::GetUrl;
use leptos::task::spawn_local;
use leptos_router::hooks::use_navigate;
use web_sys::{HtmlDialogElement, KeyboardEvent};

use crate::dom;
use crate::prelude::*;

const COMMANDS: &str = "header .actions :is(a.button, summary.button, button.button):not(.panel > div *, :disabled), nav a:not(.brand), nav .me button";
const SHOWN: usize = 12;

#[server(prefix = "/fn", endpoint = "find_tasks", input = GetUrl)]
async fn find_tasks(q: String, first: Option<BoardKey>) -> Result<Vec<(TaskId, String)>, Failure> {
    Visit::answer(|Visit { board, caller }| async move {
        let (mut boards, mut found) = (board.boards(&caller).await?, Vec::new());
        boards.sort_by_key(|info| Some(info.key) != first);
        let query = TaskQuery { q: Some(q), limit: Some(SHOWN as i64), ..TaskQuery::default() };
        for info in boards {
            if found.len() < SHOWN {
                found.extend(
                    board
                        .tasks(&caller, info.key, &query)
                        .await?
                        .items
                        .into_iter()
                        .map(|card| (card.id, text::excerpt(&card.title))),
                );
            }
        }
        Ok(found)
    })
    .await
}

/// The text of a link or button, without the count that it may carry.
fn label(element: &web_sys::HtmlElement) -> String {
    element.inner_text().lines().next().unwrap_or_default().into()
}

#[component]
pub fn Palette() -> impl IntoView {
    let (page, dialog) = (expect_context::<PageState>(), NodeRef::<leptos::html::Dialog>::new());
    // Each line's text, and its task unless it is a command.
    let (lines, chosen, asked) =
        (RwSignal::new(Vec::<(String, Option<TaskId>)>::new()), RwSignal::new(0), StoredValue::new(String::new()));
    let search = move |words: String| {
        asked.set_value(words.clone());
        let commands = dom::all(COMMANDS)
            .iter()
            .map(label)
            .filter(|label| label.to_lowercase().contains(&words.trim().to_lowercase()))
            .map(|label| (label, None))
            .collect();
        lines.set(commands);
        chosen.set(0);
        let board = page.nav.with_untracked(|nav| Some(nav.as_ref()?.current.as_ref()?.key));
        spawn_local(async move {
            let tasks = if words.trim().is_empty() {
                vec![]
            } else {
                find_tasks(words.clone(), board).await.unwrap_or_default()
            };
            if asked.try_get_value() == Some(words) {
                lines.update(|lines| {
                    lines.retain(|(_, task)| task.is_none());
                    lines.extend(tasks.into_iter().map(|(id, title)| (format!("{id} {title}"), Some(id))));
                });
            }
        });
    };
    let navigate = StoredValue::new(use_navigate());
    let run = move |index: usize| {
        let (text, task) = lines.with_untracked(|lines| lines.get(index).cloned())?;
        HtmlDialogElement::close(&dialog.get_untracked()?);
        match task {
            Some(id) => navigate.with_value(|navigate| navigate(&id.page(), Default::default())),
            None => dom::all(COMMANDS)
                .into_iter()
                .find(|element| label(element) == text)
                .map(|element| (element.focus(), element.click()))
                .map(drop)?,
        }
        Some(())
    };
    let steer = move |event: KeyboardEvent| {
        let count = lines.read_untracked().len().clamp(1, SHOWN);
        match event.key().as_str() {
            "ArrowDown" => chosen.update(|chosen| *chosen = (*chosen + 1) % count),
            "ArrowUp" => chosen.update(|chosen| *chosen = (*chosen + count - 1) % count),
            "Enter" if !event.is_composing() => _ = run(chosen.get_untracked()),
            _ => return,
        }
        event.prevent_default();
    };
    let line = move |(index, (text, _)): (usize, (String, _))| {
        view! { <li role="option" id=format!("palette-{index}") aria-selected=move || (chosen.get() == index).to_string() on:click=move |_| _ = run(index)>{text}</li> }
    };
    view! {
        <dialog id="palette" aria-label="Command palette" node_ref=dialog>
            <input type="text" role="combobox" aria-label="Search, or go anywhere" placeholder="A task, a page or a command…" autocomplete="off"
                aria-expanded="true" aria-controls="palette-lines" aria-activedescendant=move || (!lines.read().is_empty()).then(|| format!("palette-{}", chosen.get()))
                on:focus=move |event| search(event_target_value(&event)) on:input=move |event| search(event_target_value(&event)) on:keydown=steer />
            <ul id="palette-lines" role="listbox" aria-label="Results">{move || lines.get().into_iter().take(SHOWN).enumerate().map(line).collect_view()}</ul>
            <p class="quiet" hidden=move || !lines.read().is_empty()>"Nothing matches."</p>
        </dialog>
    }
}
