//! The board's log, as sentences.

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Activity {
    key: BoardKey,
    /// Latest first.
    events: Vec<Event>,
}

#[server(prefix = "/fn", endpoint = "load_activity", input = GetUrl)]
async fn load_activity(key: String, until: Option<i64>) -> Loading<Activity> {
    const SHOWN: i64 = 100;
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}/activity"), Some(key), |Visit { board, caller }| async move {
        let latest = board.board(&caller, key).await?.seq;
        let last = until.unwrap_or(latest).clamp(1, latest);
        let span =
            Following { after: Some((last - SHOWN).max(0).to_string()), limit: Some(last.min(SHOWN)), wait: None };
        Ok(Activity { key, events: board.events(&caller, key, &span).await?.items.into_iter().rev().collect() })
    })
    .await
}

#[component]
pub fn ActivityRoute() -> impl IntoView {
    let (key, until) = (from_path("key"), from_query("until"));
    page(move || (key.get(), until.get().parse().ok()), |(key, until)| load_activity(key, until))
}

impl Page for Activity {
    fn view(data: RwSignal<Self>) -> AnyView {
        let earlier = part(data, |data| {
            let before = data.events.last().map(|event| event.seq - 1).filter(|seq| *seq > 0)?;
            Some(format!("/boards/{}/activity?until={before}", data.key))
        });
        view! {
            <header><Heading title="Activity" /><LiveBadge /></header>
            <ol class="box lines"><For each=move || data.read().events.clone() key=|event| event.seq children=line /></ol>
            {move || earlier.get().map(|path| view! { <a class="more" href=path>"Earlier"</a> })}
        }
        .into_any()
    }
}

fn line(event: Event) -> impl IntoView {
    let (before, after) = sentence(&event);
    let task = event.task.map(|id| {
        let path = event.item.map_or(id.page(), ItemId::page);
        view! { <a href=path><span class="id">{id.to_string()}</span>{event.title.map(|title| format!(" {title}"))}</a> }
    });
    view! {
        <li>
            <p><strong>{event.actor}</strong>{format!(" {before} ")}{task}{after}</p>
            <span class="quiet"><Ago at=event.at /></span>
        </li>
    }
}

/// The words between the actor and the task, and those after the task.
fn sentence(event: &Event) -> (String, String) {
    use EventKind::*;
    let detail = event.detail.as_deref().unwrap_or_default();
    let quoted = if detail.is_empty() { String::new() } else { format!(": “{detail}”") };
    let verb = match event.kind {
        BoardCreated => return (format!("created the board {detail}"), String::new()),
        BoardEdited => return (format!("changed the board's settings: {detail}"), String::new()),
        MemberChanged => return (format!("changed who is on the board: {detail}"), String::new()),
        TaskMoved => return (String::new(), format!(" is now {}", listed(event.column))),
        TaskHandedOn => return (String::new(), format!(": {detail}")),
        RunRevoked if event.actor.is_none() => "A run was revoked on",
        TaskEdited => return (format!("changed the {} of", detail.replace('_', " ")), String::new()),
        ReviewRequired if event.actor.is_none() => {
            return (String::new(), format!(" now needs a review with {detail}"));
        }
        ReviewRequired => return ("made".into(), format!(" need a review with {detail}")),
        ItemDecided => return (format!("decided to {detail} an item of"), String::new()),
        ItemRechecked => return ("rechecked a fix in".into(), format!(", which {detail}")),
        NextRound => return ("asked for the next round of".into(), format!(", as {detail}")),
        AdvisoryAsked => return (format!("asked for a {detail} run of the specialists in"), String::new()),
        AdvisoryApproved => return ("approved the specialists' calls in".into(), String::new()),
        AdvisoryChanged if event.actor.is_none() => return (String::new(), format!(" is {detail}")),
        AdvisoryChanged if detail == AdvisoryState::Paused.as_str() => return ("paused".into(), String::new()),
        AdvisoryChanged => return ("resumed".into(), String::new()),
        TaskDrafted => "drafted",
        TaskPublished => "published",
        TaskRetried => "retried",
        TaskPassed => "passed on",
        TaskCommented => "commented on",
        TaskClosed => "closed",
        TaskCancelled => "cancelled",
        RunClaimed => "claimed",
        RunCheckpointed => "checkpointed",
        RunSubmitted => "submitted",
        RunReleased => "released a slot of",
        RunFailed => "gave up on",
        RunExpired => "A lease ran out on",
        RunRevoked => "revoked a run of",
        RunReturned => "returned a submission to",
        ItemApproved => "approved a decision in",
        ItemDeclined => "declined a decision in",
        ReviewUpdated => "worked on the blind review",
    };
    (verb.into(), quoted)
}
