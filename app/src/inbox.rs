//! Your turn: what waits for a person, on every board.

use leptos::server_fn::codec::GetUrl;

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
    fn view(data: RwSignal<Self>) -> AnyView {
        let entries = move || {
            let Inbox { items, next, .. } = data.get();
            if items.is_empty() {
                return view! { <p class="box empty">"Nothing waits for you. Submissions, findings, approvals and work that you can claim will appear here."</p> }.into_any();
            }
            view! {
                <ul class="box lines">{items.into_iter().map(entry).collect_view()}</ul>
                {next.map(|next| view! { <a class="more" href=with_query("/inbox", &[("after", &next)])>"Next page"</a> })}
            }
            .into_any()
        };
        view! { <header><Heading title="Your turn" /></header>{entries} }.into_any()
    }
}

fn entry(entry: InboxEntry) -> impl IntoView {
    let tone = match entry.reason {
        InboxReason::Approve | InboxReason::Stalled => "bad",
        InboxReason::Claim => "plain",
        _ => "warn",
    };
    view! {
        <li>
            <span class="reason">{chip(tone, capitalized(entry.reason))}</span>
            <p>
                <a href=entry.task.page()><span class="id">{entry.task.to_string()}</span>" "{entry.title}</a>
                <br />
                <span class="quiet">{entry.detail}</span>
            </p>
            <span class="quiet"><Ago at=entry.since /></span>
        </li>
    }
}
