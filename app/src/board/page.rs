use std::collections::BTreeSet;

use super::bulk::BulkBar;
use super::columns::{Columns, Results};
use super::data::{BoardPage, load_board};
use super::drag::Droppable;
use super::filter::Filter;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "try_example")]
async fn try_example(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.start_example(post.target()?).await?;
        Ok(Done::notice(
            "Five scripts are playing the example. It takes half a minute, and stops when it is your turn.",
        ))
    })
    .await
}

#[component]
pub fn BoardRoute() -> impl IntoView {
    let (key, query) = (from_path("key"), leptos_router::hooks::use_query_map());
    page(
        move || (key.get(), query.read().to_query_string()),
        |(key, query)| load_board(key, query.strip_prefix('?').map(Into::into)),
    )
}

impl Page for BoardPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        let page = expect_context::<PageState>();
        let (board, list) = (part(data, |data| data.board.clone()), data.read_untracked().list.clone());
        let key = board.read_untracked().key;
        let is_empty = part(data, |data| data.board.counts.is_empty());
        let given = list.as_ref().map(|list| list.filters.clone()).unwrap_or_default();
        let is_list = list.is_some();
        let has_gateway = page.nav.with_untracked(|nav| nav.as_ref().is_some_and(|nav| nav.has_gateway));
        view! {
            <header>
                <Heading title=part(data, |data| data.board.name.clone()) />
                <LiveBadge />
                <div class="actions">
                    {move || [Column::Draft, Column::Cancelled].map(|column| aside_link(&board.read(), column))}
                    <Filter key given />
                    <Show when=move || page.has_role(Role::Member)>
                        {has_gateway.then(|| view! { <a class="button" href=format!("/boards/{key}/new-analysis")>"New analysis"</a> })}
                        <a class="button primary" href=format!("/boards/{key}/new")>"New task"</a>
                    </Show>
                </div>
            </header>
            {move || notices(&board.read(), page)}
            <Show when=move || !is_empty.get() fallback=move || view! { <Empty key /> }>
                <Droppable data>{if is_list { view! { <Results data /> }.into_any() } else { view! { <Columns data /> }.into_any() }}</Droppable>
                <BulkBar />
            </Show>
        }
        .into_any()
    }

    async fn patch(data: RwSignal<Self>, page: PageState, changed: BTreeSet<TaskId>) -> bool {
        Self::patch_cards(data, page, changed).await
    }
}

fn aside_link(board: &BoardInfo, column: Column) -> Option<impl IntoView + use<>> {
    let tasks = Some(board.count(column)).filter(|tasks| *tasks > 0)?;
    let label = if column == Column::Draft { count(tasks, "draft") } else { format!("{tasks} {column}") };
    Some(view! { <a class="quiet" href=format!("/boards/{}?column={column}", board.key)>{label}</a> })
}

fn notices(board: &BoardInfo, page: PageState) -> impl IntoView + use<> {
    let stalled = Some(board.count(Column::Stalled)).filter(|tasks| *tasks > 0).map(|tasks| {
        let link = format!("/boards/{}?column=stalled", board.key);
        view! { <p class="banner warn"><strong>{format!("{tasks} stalled: ")}</strong>"nobody can claim it until its owner acts. "<a href=link>"See why"</a></p> }
    });
    let turns = page.nav.with(|nav| nav.as_ref().map(|nav| nav.turns)).filter(|turns| *turns > 0).map(|turns| {
        let waiting = if turns == 1 { "1 task waits".into() } else { format!("{turns} tasks wait") };
        view! { <p class="banner accent"><strong>"Your turn: "</strong>{waiting}" for you. "<a href="/inbox">"See what"</a></p> }
    });
    (stalled, turns)
}

#[component]
fn Empty(key: BoardKey) -> impl IntoView {
    let page = expect_context::<PageState>();
    view! {
        <section class="box empty">
            <h2>"No tasks yet"</h2>
            <Show when=move || page.has_role(Role::Member) fallback=|| view! { <p>"Tasks appear here as soon as a member publishes one."</p> }>
                <p>"Publish the first task, or watch scripts do a whole job: two analyses, a summary and two independent reviews."</p>
                <Form action={to::<TryExample>()} target=key.to_string() class="buttons">
                    <Submit label="Try the example" />
                    <a class="button" href=format!("/boards/{key}/new")>"Publish a task"</a>
                    <a class="button" href="/settings">"Import a backlog"</a>
                    <a class="button" href="/fleet">"Register an agent"</a>
                </Form>
            </Show>
        </section>
    }
}
