//! The two ways to lay cards out: in their columns, or as one list.

use super::card::card;
use super::data::{BoardPage, CARDS_IN_COLUMN, COLUMNS};
use crate::prelude::*;

#[component]
pub fn Columns(data: RwSignal<BoardPage>) -> impl IntoView {
    let column = move |column: Column| {
        let total = part(data, move |data| data.board.count(column));
        let all = format!("/boards/{}?column={column}", data.read_untracked().board.key);
        let more = move || {
            (total.get() as usize > CARDS_IN_COLUMN)
                .then(|| view! { <a class="more" href=all.clone()>{format!("See all {}", total.get())}</a> })
        };
        view! {
            <section class="column" aria-label=capitalized(column)>
                <h2>{capitalized(column)}" "<span class="quiet">{total}</span></h2>
                {cards(data, part(data, move |data| data.column(column)))}
                {more}
            </section>
        }
    };
    view! { <div class="columns">{COLUMNS.map(column)}</div> }
}

#[component]
pub fn Results(data: RwSignal<BoardPage>) -> impl IntoView {
    let (order, next) = (
        part(data, |data| data.list.as_ref().map(|list| list.order.clone()).unwrap_or_default()),
        part(data, |data| data.list.as_ref()?.next.clone()),
    );
    let (path, query) = data.with_untracked(|data| {
        (format!("/boards/{}", data.board.key), data.list.clone().map(|list| list.query).unwrap_or_default())
    });
    let (search, column) = (query.q.unwrap_or_default(), query.column.map_or("", Word::as_str));
    let title = match (search.as_str(), column) {
        ("", column) => capitalized(column),
        (search, _) => format!("Tasks that match “{search}”"),
    };
    let back = path.clone();
    let more = move || {
        let next = with_query(&path, &[("q", &search), ("column", column), ("after", &next.get()?)]);
        Some(view! { <a class="more" href=next>"Next page"</a> })
    };
    view! {
        <section class="results">
            <h2>{title}" "<a class="quiet" href=back>"Back to the board"</a></h2>
            <Show when=move || order.read().is_empty()><p class="box empty">"There are none. Try fewer words, or go back to the board."</p></Show>
            {cards(data, order)}
            {more}
        </section>
    }
}

/// Each card is drawn again only when its own task changes.
fn cards(data: RwSignal<BoardPage>, numbers: Memo<Vec<u32>>) -> impl IntoView {
    let one = move |number: u32| {
        let shown = part(data, move |data| data.cards.get(&number).cloned());
        view! { <li class="card">{move || shown.get().map(card)}</li> }
    };
    view! { <ul class="cards"><For each=move || numbers.get() key=|number| *number children=one /></ul> }
}
