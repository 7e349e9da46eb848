//! The board's log, as sentences.

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Activity {
    key: BoardKey,
    filter: Filter,
    /// Latest first.
    events: Vec<Event>,
    earlier: Option<i64>,
}

/// The page's URL.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Filter {
    actor: String,
    task: String,
    kind: String,
    until: String,
}

/// Each is how the names of some kinds of event begin.
const KINDS: [(&str, &str); 7] = [
    ("", "Everything"),
    ("task.", "Tasks"),
    ("task.commented", "Comments"),
    ("run.", "Runs"),
    ("item.", "Decisions"),
    ("advisory.", "Specialists"),
    ("member.", "Members"),
];

#[server(prefix = "/fn", endpoint = "load_activity", input = GetUrl)]
async fn load_activity(key: String, #[server(default)] filter: Filter) -> Loading<Activity> {
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}/activity"), Some(key), |Visit { board, caller }| async move {
        let is = |wanted: &str, value: String| wanted.trim().is_empty() || name_key(wanted) == name_key(&value);
        let fits = |event: &Event| {
            is(&filter.actor, listed(&event.actor))
                && is(&filter.task, listed(event.task))
                && event.kind.as_str().starts_with(&filter.kind)
        };
        let (events, earlier) = board.earlier_events(&caller, key, filter.until.parse().ok(), 100, fits).await?;
        Ok(Activity { key, filter, events, earlier })
    })
    .await
}

#[component]
pub fn ActivityRoute() -> impl IntoView {
    let (key, [actor, task, kind, until]) = (from_path("key"), ["actor", "task", "kind", "until"].map(from_query));
    page(
        move || (key.get(), Filter { actor: actor.get(), task: task.get(), kind: kind.get(), until: until.get() }),
        |(key, filter)| load_activity(key, filter),
    )
}

impl Page for Activity {
    fn view(data: RwSignal<Self>) -> AnyView {
        let (path, Filter { actor, task, kind, .. }) =
            data.with_untracked(|data| (format!("/boards/{}/activity", data.key), data.filter.clone()));
        let earlier = part(data, |Activity { key, filter, earlier, .. }| {
            let query = [
                ("actor", &filter.actor),
                ("task", &filter.task),
                ("kind", &filter.kind),
                ("until", &(*earlier)?.to_string()),
            ];
            Some(with_query(&format!("/boards/{key}/activity"), &query.map(|(name, value)| (name, value.as_str()))))
        });
        view! {
            <header>
                <Heading title="Activity" />
                <LiveBadge />
                <form role="search" class="actions" action=path>
                    <input type="text" name="actor" value=actor placeholder="Who" aria-label="Who" />
                    <input type="text" name="task" value=task placeholder="Task" aria-label="Task" />
                    <select name="kind" aria-label="What">{KINDS.map(|(value, label)| view! { <option value=value selected=value == kind>{label}</option> })}</select>
                    <button class="button">"Filter"</button>
                </form>
            </header>
            <Show when=move || data.read().events.is_empty()><p class="box empty">"Nothing in this part of the log matches. Look earlier, or clear a filter."</p></Show>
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
        TaskImported => "imported",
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
