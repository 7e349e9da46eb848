use crate::account::SignOut;
use crate::dom;
use crate::prelude::*;

#[component]
pub fn Sidebar() -> impl IntoView {
    let page = expect_context::<PageState>();
    let link = move |path: String, label: AnyView| {
        let here = page.path.with_value(|current| *current == path).then_some("page");
        view! { <a href=path aria-current=here>{label}</a> }
    };
    let turns = part(page.nav, |nav| nav.as_ref().map_or(0, |nav| nav.turns));
    let turn = move || {
        let more = if turns.get() >= MOST_TURNS { "+" } else { "" };
        (turns.get() > 0).then(|| chip("accent", format!("{}{more}", turns.get())))
    };
    let boards = part(page.nav, |nav| {
        nav.as_ref().map(|nav| (nav.current.as_ref().map(|board| board.key), nav.boards.clone())).unwrap_or_default()
    });
    let board_links = move || {
        let (current, mut others) = boards.get();
        let current = others.iter().position(|(key, _)| Some(*key) == current).map(|index| others.remove(index));
        let current = current.map(|(key, name)| {
            view! {
                <h2>{name}</h2>
                {link(format!("/boards/{key}"), "Board".into_any())}
                {link(format!("/boards/{key}/graph"), "Graph".into_any())}
                {link(format!("/boards/{key}/reviews"), "Reviews".into_any())}
                {link(format!("/boards/{key}/activity"), "Activity".into_any())}
            }
        });
        view! {
            {current}
            <h2>"Boards"</h2>
            {others.into_iter().map(|(key, name)| link(format!("/boards/{key}"), name.into_any())).collect_view()}
        }
    };
    let name = page.nav.with_untracked(|nav| nav.as_ref().map(|nav| nav.me.name.clone()));
    let is_operator = page.nav.with_untracked(|nav| nav.as_ref().is_some_and(|nav| nav.me.operator));
    Effect::new(|| _ = scroll_to_current());
    view! {
        <a class="skip" href="#content">"Skip to the content"</a>
        <nav class="sidebar" aria-label="Main">
            <a class="brand" href="/">"Countersign"</a>
            {link("/inbox".into(), view! { "Your turn" {turn} }.into_any())}
            {board_links}
            {link("/new-board".into(), "New board".into_any())}
            <h2>"Operate"</h2>
            {link("/fleet".into(), "Fleet".into_any())}
            {is_operator.then(|| link("/gateway".into(), "Gateway".into_any()))}
            {link("/settings".into(), "Settings".into_any())}
            <p class="keys" hidden=move || !page.hydrated.get()>
                <button class="link" on:click=move |_| _ = super::keyboard::open("palette")>"Go anywhere "<kbd>"Ctrl K"</kbd></button>
                <button class="link" on:click=move |_| _ = super::keyboard::open("help")>"Shortcuts "<kbd>"?"</kbd></button>
            </p>
            <Form action={to::<SignOut>()} class="me">
                <span>{name.clone()}</span>
                <button class="link">"Sign out"</button>
            </Form>
        </nav>
    }
}

/// On a phone the sidebar is one row, which scrolls.
fn scroll_to_current() -> Option<()> {
    let (row, here) = (dom::first(".sidebar")?, dom::first(".sidebar [aria-current]")?);
    row.set_scroll_left(here.offset_left() - (row.client_width() - here.offset_width()) / 2);
    Some(())
}
