//! Columns are derived, so dropping a card means a command. The board says whether it is allowed.

use leptos::task::spawn_local;
use web_sys::DragEvent;

use super::bulk::act_on_tasks;
use super::data::BoardPage;
use crate::dom;
use crate::prelude::*;

/// The fields of the command that a drop means, nothing if the person thinks better of it, or why there is none.
fn meaning(card: &Card, onto: Option<&Card>, column: Column) -> Result<Option<Fields>, String> {
    let command = |word: &str| fields([("command", word.into())]);
    let id = card.id;
    Ok(match (card.column, column) {
        (from, to) if from == to => match onto.filter(|other| other.id != id) {
            Some(other) if other.priority == card.priority => {
                return Err(format!(
                    "{id} and {} are both P{}, and so stand in order of age.",
                    other.id, card.priority
                ));
            }
            other => other.map(|other| fields([("command", "edit".into()), ("priority", other.priority.to_string())])),
        },
        (Column::Draft, Column::Ready | Column::Waiting) => Some(command("publish")),
        (Column::Stalled, Column::Ready) => Some(command("retry")),
        (_, Column::Running) => Some(command("take")),
        (_, Column::Submitted) if card.kind == TaskKind::Review => {
            return Err(format!("A review needs a verdict. Open {id} to give one."));
        }
        (_, Column::Submitted) => {
            let summary = window().prompt_with_message(&format!("Submit {id}. What did you do?")).ok().flatten();
            summary.map(|summary| fields([("command", "submit".into()), ("summary", summary)]))
        }
        (_, Column::Closed) => (window().confirm_with_message(&format!("Close {id}? That is final.")) == Ok(true))
            .then(|| command("finish")),
        (_, Column::Waiting) => return Err(format!("A task waits only for its dependencies. Edit {id} to add one.")),
        (from, _) => {
            return Err(format!(
                "{id} is {from}, and no drop makes it ready. {}",
                card.blocked.as_deref().unwrap_or("Open it to see what can be done")
            ));
        }
    })
}

#[component]
pub fn Droppable(data: RwSignal<BoardPage>, children: Children) -> impl IntoView {
    let (page, dragged) = (expect_context::<PageState>(), RwSignal::new(None::<Card>));
    let card_at = move |event: &DragEvent| {
        data.read_untracked()
            .cards
            .get(&dom::around(event, ".card")?.get_attribute("data-number")?.parse().ok()?)
            .cloned()
    };
    let column_at =
        |event: &DragEvent| Column::from_word(&dom::around(event, "[data-column]")?.get_attribute("data-column")?);
    let start = move |event: DragEvent| {
        let card = card_at(&event);
        // Firefox starts no drag without data.
        let _ = event
            .data_transfer()
            .zip(card.as_ref())
            .map(|(transfer, card)| transfer.set_data("text/plain", &card.id.to_string()));
        dragged.set(card);
    };
    let over = move |event: DragEvent| {
        _ = (dragged.read_untracked().is_some() && column_at(&event).is_some()).then(|| event.prevent_default())
    };
    let release = move |event: DragEvent| {
        let (Some(card), Some(column)) = (dragged.try_update(Option::take).flatten(), column_at(&event)) else {
            return;
        };
        event.prevent_default();
        let meant = meaning(&card, card_at(&event).as_ref(), column);
        spawn_local(async move {
            let result = match meant {
                Ok(None) => return,
                Ok(Some(mut form)) => {
                    form.insert("tasks.0".into(), card.id.to_string());
                    act_on_tasks(form).await.map_err(|failure| failure.0)
                }
                Err(why) => Err(Code::Invalid.because(why)),
            };
            page.outcome.try_set(Some(Outcome { form: "drop".into(), result, name: None }));
        });
    };
    view! { <div class:dragging=move || dragged.read().is_some() on:dragstart=start on:dragover=over on:drop=release on:dragend=move |_| dragged.set(None)>{children()}</div> }
}
