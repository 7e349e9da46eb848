//! The side of a task's page: what keeps it from closing, its links and its settings.

use super::TaskPage;
use crate::prelude::*;

#[component]
pub fn StillUnmet(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let lines = part(data, move |data| {
        let task = data.task();
        let is_mine = page.is_me(&task.owner);
        let addressed = |detail: &str| match detail.strip_prefix(&format!("{} must", task.owner)) {
            Some(rest) if is_mine => format!("You must{rest}"),
            _ => detail.to_owned(),
        };
        let all_in = (task.column == Column::Submitted).then(|| (true, "Every slot is submitted.".to_owned()));
        let clear = task.unmet.is_empty().then(|| (true, "Nothing else: it can close.".to_owned()));
        let lines =
            all_in.into_iter().chain(task.unmet.iter().map(|unmet| (false, addressed(&unmet.detail)))).chain(clear);
        (task.state == TaskState::Open).then(|| lines.collect::<Vec<_>>())
    });
    move || {
        let lines = lines.get()?.into_iter().map(|(met, text)| view! { <li class:met=met>{text}</li> }).collect_view();
        Some(
            view! { <section aria-labelledby="unmet"><h2 id="unmet">"Before this can close"</h2><ul class="box unmet">{lines}</ul></section> },
        )
    }
}

#[component]
pub fn Facts(data: RwSignal<TaskPage>) -> impl IntoView {
    move || {
        let data = data.read();
        let task = data.task();
        let links = [
            ("Under review", task.subjects.clone()),
            ("Depends on", task.depends_on.clone()),
            ("Reviews", task.reviews.clone()),
            ("Follows up", task.follow_up_of.iter().map(|item| item.review()).collect()),
            ("Earlier round", task.earlier_round.iter().map(|earlier| earlier.review).collect()),
            ("Next round", task.next_round.into_iter().collect()),
        ];
        let link = |id: &TaskId| {
            let card = data.linked.get(id).map(|card| (card.title.clone(), column_chip(card.column)));
            let (title, column) = card.unzip();
            view! { <li><p><a href=id.page()><span class="id">{id.to_string()}</span>" "{title}</a></p>{column}</li> }
        };
        let group = |(title, ids): (&'static str, Vec<TaskId>)| {
            (!ids.is_empty()).then(|| view! { <section><h2>{title}</h2><ul class="box lines">{ids.iter().map(link).collect_view()}</ul></section> })
        };
        let settings = settings(task)
            .into_iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(name, value)| view! { <dt>{name}</dt><dd>{value}</dd> });
        view! {
            {links.map(group)}
            <section><h2>"Details"</h2><dl class="box facts">{settings.collect_view()}<dt>"Created"</dt><dd><Ago at=task.created_at /></dd></dl></section>
            {(task.you.manage && task.assignees.iter().any(|name| name.starts_with(text::GUEST)))
                .then(|| view! { <p class="quiet">"To free that slot, withdraw the invitation under "<a href="/settings">"Settings"</a>"."</p> })}
            {task.imported.as_deref().map(imported)}
            <p class="buttons downloads">
                <a class="button" download href=format!("{}/export?format=markdown", task.id.page())>"Report"</a>
                {(task.kind == TaskKind::Review).then(|| view! { <a class="button" download href=format!("{}/export?format=sarif", task.id.page())>"SARIF"</a> })}
            </p>
        }
    }
}

fn imported(it: &Imported) -> AnyView {
    let link = |link: &ImportedLink| view! { <dt>{capitalized(&link.kind)}</dt><dd>{link.task.map(task_link)}" "{link.id.clone()}</dd> };
    view! {
        <section aria-label="Imported">
            <h2>"Imported"</h2>
            <div class="box">
                <p>{format!("{} brought it in{}. Its history there is no run, review or approval.", it.by, if it.id.is_empty() { String::new() } else { format!(", from {}", it.id) })}</p>
                <dl class="facts">{it.links.iter().map(link).collect_view()}</dl>
                <p class="quiet">{typed(it.facts.clone())}</p>
            </div>
        </section>
    }
    .into_any()
}

fn settings(task: &Task) -> [(&'static str, String); 9] {
    let at_once = task.concurrent_run_limit.map(|limit| format!(", {limit} at once")).unwrap_or_default();
    [
        ("Owner", task.owner.clone()),
        ("Priority", format!("P{}", task.priority)),
        ("Labels", task.labels.join(", ")),
        ("Slots", format!("{}{at_once}", task.total_run_limit)),
        ("Kept for", listed(task.assignees.iter().map(|name| text::shown_assignee(name)))),
        ("Lease", task.lease_seconds.map(|seconds| duration(i64::from(seconds) * 1000)).unwrap_or_default()),
        ("Confirms", listed(task.capabilities.iter().map(|capability| &capability.key))),
        ("Enforces", listed(&task.independence)),
        ("Needs review", task.needs_review.as_ref().map(ReviewNeed::describe).unwrap_or_default()),
    ]
}
