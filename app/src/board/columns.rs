//! The two ways to lay cards out: in their columns, or as one list.

use super::bulk::BULK_FORM;
use super::card::card;
use super::data::{BoardPage, COLUMNS};
use crate::prelude::*;

#[component]
pub fn Columns(data: RwSignal<BoardPage>) -> impl IntoView {
    let (path, paged) = data.with_untracked(|data| (format!("/boards/{}", data.board.key), data.paged));
    let column = move |column: Column| {
        let (total, next) =
            (part(data, move |data| data.board.count(column)), part(data, move |data| data.more.get(&column).cloned()));
        let first = (paged == Some(column))
            .then(|| view! { <a class="more" href=format!("{path}#{column}")>"Back to the first"</a> });
        let path = path.clone();
        let more = move || {
            next.get().map(|after| view! { <a class="more" href=with_query(&path, &[("paged", column.as_str()), ("after", &after)]) + "#" + column.as_str()>{format!("More {column}")}</a> })
        };
        view! {
            <section class="column" id=column.as_str() data-column=column.as_str() aria-label=capitalized(column)>
                <h2>{capitalized(column)}" "<span class="quiet">{move || grouped(total.get().into())}</span></h2>
                {first}
                {cards(data, part(data, move |data| data.column(column)))}
                {more}
            </section>
        }
    };
    view! { <div class="columns">{COLUMNS.map(column)}</div> }
}

#[component]
pub fn Results(data: RwSignal<BoardPage>) -> impl IntoView {
    let order = part(data, |data| data.list.as_ref().map(|list| list.order.clone()).unwrap_or_default());
    let next = part(data, |data| data.list.as_ref()?.next.clone());
    let (path, filters) = data.with_untracked(|data| {
        (format!("/boards/{}", data.board.key), data.list.clone().map(|list| list.filters).unwrap_or_default())
    });
    let address = move |without: &str, after: &str| {
        let kept =
            filters.iter().filter(|(name, _)| *name != without).map(|(name, value)| (name.as_str(), value.as_str()));
        with_query(&path, &kept.chain([("after", after)]).collect::<Vec<_>>())
    };
    let filter = |(name, value): (String, String)| {
        let text = if name == "q" { format!("“{value}”") } else { format!("{name}: {value}") };
        view! { <a class="chip accent" href=address(&name, "") aria-label=format!("Remove the filter {text}")>{format!("{text} ✕")}</a> }
    };
    let chips =
        data.with_untracked(|data| data.list.iter().flat_map(|list| list.filters.clone()).map(filter).collect_view());
    let target = |column: Column| view! { <p data-column=column.as_str()>{capitalized(column)}</p> };
    view! {
        <section class="results" aria-label="Results">
            <p class="chips">{chips}</p>
            <div class="targets" aria-hidden="true">{[Column::Ready, Column::Running, Column::Submitted, Column::Closed].map(target)}</div>
            <Show when=move || order.read().is_empty()><p class="box empty">"No task matches. Try fewer words, or remove a filter."</p></Show>
            {cards(data, order)}
            {move || next.get().map(|after| view! { <a class="more" href=address("", &after)>"Next page"</a> })}
        </section>
    }
}

/// Each card is drawn again only when its own task changes.
fn cards(data: RwSignal<BoardPage>, numbers: Memo<Vec<u32>>) -> impl IntoView {
    let (key, can_act) = data.with_untracked(|data| (data.board.key, data.board.role >= Role::Member));
    let one = move |number: u32| {
        let (shown, id) = (part(data, move |data| data.cards.get(&number).cloned()), key.task(number));
        let pick = can_act.then(|| view! { <input type="checkbox" class="pick" form=BULK_FORM name=html_name(&format!("tasks.{number}")) value=id.to_string() aria-label=format!("Select {id}") /> });
        view! { <li class="card" data-number=number draggable=can_act.to_string()>{pick}{move || shown.get().map(card)}</li> }
    };
    view! { <ul class="cards"><For each=move || numbers.get() key=|number| *number children=one /></ul> }
}
