//! A review's items. One is open at a time, so the page costs the same with a thousand.

use super::decisions::Decisions;
use super::item::{details, history, kind_chip, status_chip};
use crate::prelude::*;
use crate::task::TaskPage;

/// The first item that waits for this reader, or else for anyone.
pub fn first_waiting(task: &Task) -> Option<ItemId> {
    let urgency = |item: &Item| match item.status {
        ItemStatus::AwaitingApproval
            if item.approver.is_some_and(|approver| task.you.approve_as.contains(&approver)) =>
        {
            0
        }
        ItemStatus::Undecided => 1,
        ItemStatus::RecheckPending => 2,
        ItemStatus::AwaitingApproval => 3,
        ItemStatus::Settled | ItemStatus::Sealed => 4,
    };
    task.items.iter().min_by_key(|item| urgency(item)).map(|item| item.id)
}

#[component]
pub fn Workbench(data: RwSignal<TaskPage>) -> impl IntoView {
    let ids = part(data, |data| data.task().items.iter().map(|item| item.id).collect::<Vec<_>>());
    let asked = from_query("item");
    // Once chosen, it stays: another person's decision must not move the form from under this one.
    let selected = Memo::new(move |before: Option<&Option<ItemId>>| {
        let is_listed = |id: &ItemId| ids.read().contains(id);
        let kept = asked.get().parse().ok().filter(is_listed).or(before.copied().flatten().filter(is_listed));
        kept.or_else(|| ids.with(|_| first_waiting(data.read_untracked().task())))
    });
    let progress = part(data, |data| {
        let items = &data.task().items;
        let settled = items.iter().filter(|item| item.status == ItemStatus::Settled).count();
        if items.iter().any(|item| item.status == ItemStatus::Sealed) {
            "that you filed".into()
        } else {
            format!("{settled} of {} settled", items.len())
        }
    });
    let row = move |id: ItemId| {
        let item = part(data, move |data| {
            let items = &data.task().items;
            items.binary_search_by_key(&id, |item| item.id).ok().map(|index| items[index].clone())
        });
        let is_open = Memo::new(move |_| selected.get() == Some(id));
        view! {
            <li id=id.to_string() class="box item" class:focus=is_open>
                {move || item.get().map(|item| heading(&item))}
                <Show when=move || is_open.get()>
                    {move || item.get().map(|item| (details(&item), history(&data.read().shown, &item)))}
                    <Decisions data id item />
                </Show>
            </li>
        }
    };
    view! {
        <Show when=move || !ids.read().is_empty()>
            <section aria-label="Items">
                <h2>"Items "<span class="quiet">{progress}</span></h2>
                <ul><For each=move || ids.get() key=|id| *id children=row /></ul>
            </section>
        </Show>
    }
}

fn heading(item: &Item) -> AnyView {
    let found_twice = item.duplicates.iter().any(|twin| twin.run != item.run);
    view! {
        <a class="top" href=item.id.page()>
            {kind_chip(item)}
            <span class="title">{item.title.clone()}</span>
            {if found_twice { chip("accent", "Found by more than one") } else { view! { <span class="quiet">{item.reviewer.clone()}</span> }.into_any() }}
            {item.quote_found.map(|found| if found { chip("plain", "Quote found") } else { chip("bad", "Quote not found") })}
            {status_chip(item)}
        </a>
    }
    .into_any()
}
