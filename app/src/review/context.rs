//! What a review is read against: its subjects, its reviewers and its earlier round.

use super::item::{details, kind_chip, status_chip};
use crate::prelude::*;
use crate::task::{Shown, TaskPage, listing, submission};

#[component]
pub fn Subjects(data: RwSignal<TaskPage>) -> impl IntoView {
    let subjects = part(data, |data| {
        (data.subjects.clone(), data.task().subjects.get(data.subjects.len()..).unwrap_or_default().to_vec())
    });
    move || {
        let (shown, others) = subjects.get();
        let others = (!others.is_empty())
            .then(|| view! { <p class="chips">"Also: "{others.into_iter().map(task_link).collect_view()}</p> });
        (!shown.is_empty()).then(|| view! { <section><h2>"The work under review"</h2>{shown.iter().map(subject).collect_view()}{others}</section> })
    }
}

fn subject(shown: &Shown) -> AnyView {
    let task = &shown.task;
    let work = |run: &Run| view! { <h3>{format!("Submitted by {}", run.actor)}</h3>{submission(shown, run)} };
    view! {
        <article class="box">
            <p>{task_link(task.id)}" "<strong>{task.title.clone()}</strong>" "{column_chip(task.column)}</p>
            {rendered(shown.body.as_ref())}
            {task.submissions().map(work).collect_view()}
        </article>
    }
    .into_any()
}

#[component]
pub fn Reviewers(data: RwSignal<TaskPage>) -> impl IntoView {
    move || {
        let data = data.read();
        let reviewer = |run: &Run| {
            let verdict = match run.verdict {
                Some(Verdict::RequestChanges) => chip("bad", "Request changes"),
                Some(verdict) => chip("good", capitalized(verdict)),
                None if run.state == RunState::Active => chip("accent", "Reviewing"),
                None if run.sealed => chip("plain", "Submitted, blind"),
                None => chip("warn", "Left out"),
            };
            let items = data.task().items.iter().filter(|item| item.run == run.id).count();
            let facts = [
                run.verdict.map(|_| count(items, "item")),
                run.finished_at.map(|at| duration(at.0 - run.claimed_at.0)),
                (!run.blind).then(|| "not blind".into()),
                run.outdated.then(|| "outdated".into()),
            ];
            let facts = facts.into_iter().flatten().collect::<Vec<_>>().join(" · ");
            view! { <li><p><strong>{run.actor.clone()}</strong>" "{harness_chip(&run.harness)}<br /><span class="quiet">{facts}</span></p>{verdict}</li> }
        };
        let reviewers: Vec<_> = data.task().slot_holders().map(reviewer).collect();
        (!reviewers.is_empty()).then(|| view! { <section aria-label="Reviewers"><h2>"Reviewers"</h2><ul class="box lines">{reviewers}</ul></section> })
    }
}

#[component]
pub fn EarlierRound(data: RwSignal<TaskPage>) -> impl IntoView {
    let earlier = part(data, |data| Some((data.task().earlier_round.clone()?, data.changes.clone())));
    move || {
        let (round, changes) = earlier.get()?;
        let item = |item: &Item| {
            let note = item.disposition.as_ref().and_then(|disposition| disposition.note.clone());
            view! {
                <details class="fold">
                    <summary>{kind_chip(item)}" "{item.title.clone()}" "{status_chip(item)}</summary>
                    {details(item)}
                    {note.map(|note| view! { <p class="aside">{typed(note)}</p> })}
                </details>
            }
        };
        Some(view! {
            <section>
                <h2>"The round before, "{task_link(round.review)}</h2>
                <div class="box">
                    {round.items.is_empty().then(|| view! { <p class="quiet">"It has no items that you can read."</p> })}
                    {round.items.iter().map(item).collect_view()}
                    <h3>"What has changed since"</h3>
                    {changes.is_empty().then(|| view! { <p class="quiet">"Nothing."</p> })}
                    {changes.into_iter().map(difference).collect_view()}
                </div>
            </section>
        })
    }
}

fn difference(Difference { subject, name, diff }: Difference) -> impl IntoView {
    view! {
        <details class="artifact" open>
            <summary>{format!("{subject} {name}")}</summary>
            {listing(name.clone(), diff)}
        </details>
    }
}
