//! Your turn: what waits for a person, on every board.

use std::time::Duration;

use leptos::server_fn::codec::GetUrl;

use crate::board::ActOnTasks;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "load_inbox", input = GetUrl)]
async fn load_inbox(after: Option<String>) -> Loading<Inbox> {
    Visit::page("/inbox".into(), None, |Visit { board, caller }| async move {
        board.inbox(&caller, &InboxQuery { after, ..InboxQuery::default() }).await
    })
    .await
}

#[component]
pub fn InboxRoute() -> impl IntoView {
    let after = from_query("after");
    page(move || Some(after.get()).filter(|after| !after.is_empty()), load_inbox)
}

impl Page for Inbox {
    /// What anyone may claim on the other boards comes with no signal.
    const LOOK_AGAIN: Option<Duration> = Some(Duration::from_secs(15));

    fn view(data: RwSignal<Self>) -> AnyView {
        let page = expect_context::<PageState>();
        let turns = part(page.nav, |nav| nav.as_ref().map(|nav| nav.turns));
        Effect::watch(move || turns.get(), move |_, _, _| page.refresh(), false);
        let list = move |personal: bool, title: &'static str| {
            let entries = part(data, move |data| {
                data.items.iter().filter(|entry| entry.personal == personal).cloned().collect::<Vec<_>>()
            });
            view! {
                <section aria-label=title hidden=move || entries.read().is_empty()>
                    <h2>{title}</h2>
                    <ul class="box lines"><For each=move || entries.get() key=|entry| (entry.task, entry.detail.clone(), entry.since) children=entry /></ul>
                </section>
            }
        };
        view! {
            <header><Heading title="Your turn" /><LiveBadge /></header>
            <div class="stack">
                <Show when=move || data.read().items.iter().all(|entry| !entry.personal) && data.read().next.is_none()>
                    <p class="box empty">"Nothing waits for you. Submissions, findings and approvals will appear here."</p>
                </Show>
                {list(true, "Waiting for you")}
                {list(false, "Open to anyone")}
                {move || data.read().next.as_ref().map(|next| view! { <a class="more" href=with_query("/inbox", &[("after", next)])>"Next page"</a> })}
            </div>
        }
        .into_any()
    }
}

fn entry(entry: InboxEntry) -> impl IntoView {
    let (id, tone) = (
        entry.task,
        if entry.reason <= InboxReason::Stalled {
            "bad"
        } else if entry.personal {
            "warn"
        } else {
            "plain"
        },
    );
    let button = match (entry.reason, entry.kind) {
        (InboxReason::Claim, TaskKind::Review) => Some(("Start review", "take")),
        (InboxReason::Claim, _) => Some(("Take it", "take")),
        (InboxReason::Stalled, _) => Some(("Retry", "retry")),
        (InboxReason::Close, _) => Some(("Close it", "finish")),
        _ => None,
    };
    // Evidence has to be read before it is decided on, so those reasons lead to it.
    let act = match button.filter(|_| entry.is_one_step) {
        None => view! { <a class="button" href=id.page()>"Open"</a> }.into_any(),
        Some((label, command)) => view! {
            <Form action={to::<ActOnTasks>()} target=id.to_string()>
                <Hidden name="tasks.0" value=id.to_string() />
                {(command == "take").then(|| view! { <Hidden name="open" value="yes" /> })}
                {match command {
                    "finish" => view! { <Confirm label tone="" says=("command", command) question="Closing is final." /> }.into_any(),
                    _ => view! { <Submit label tone="" says=("command", command) /> }.into_any(),
                }}
            </Form>
        }
        .into_any(),
    };
    view! {
        <li class="turn">
            <span class="reason">{chip(tone, capitalized(entry.reason))}</span>
            <p>
                <a href=id.page()><span class="id">{id.to_string()}</span>" "{entry.title}</a>
                <span class="quiet">{entry.detail}" · "<Ago at=entry.since /></span>
            </p>
            {act}
        </li>
    }
}
