use std::collections::BTreeSet;

use super::artifacts::AskedFor;
use super::comments::Comments;
use super::data::{TaskPage, load_task};
use super::facts::{Facts, StillUnmet};
use super::manage::Manage;
use super::runs::Runs;
use super::work::{Start, WorkForm};
use crate::gateway::{AskSpecialists, Specialists};
use crate::prelude::*;
use crate::review::{EarlierRound, ReviewForm, Reviewers, Subjects, SubmitReview, Workbench, pick_line};

#[component]
pub fn TaskRoute() -> impl IntoView {
    let id = from_path("id");
    page(move || id.get(), load_task)
}

impl Page for TaskPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        provide_context(AskedFor::default());
        let (id, is_review) = data.with_untracked(|data| (data.task().id, data.task().kind == TaskKind::Review));
        let is_reviewing = part(data, move |data| is_review && data.task().you.run.is_some());
        let (badges, banners) = (part(data, |data| badges(data.task())), part(data, banners));
        // Without the WASM, each step of the form loads the page anew.
        let has_begun = has_draft(to::<SubmitReview>(), &id.to_string());
        let reading = move || {
            view! {
                <div class="split">
                    <div>
                        <Specialists data />
                        <Start data />
                        {(!is_review).then(|| view! { <WorkForm data /> })}
                        {is_review.then(|| view! { <Workbench data /> })}
                        <Brief data />
                        {is_review.then(|| view! { <EarlierRound data /> })}
                        <Runs data />
                        {is_review.then(|| view! { <Subjects data /> })}
                        <Comments data />
                    </div>
                    <aside>
                        {(!is_review).then(|| view! { <AskSpecialists data /> })}
                        <StillUnmet data />
                        {is_review.then(|| view! { <Reviewers data /> })}
                        <Facts data />
                    </aside>
                </div>
            }
            .into_any()
        };
        view! {
            <header>
                <span class="id">{id.to_string()}</span>
                <Heading title=part(data, |data| data.task().title.clone()) />
                {move || column_chip(data.read().task().column)}
                {move || badges.get().into_iter().map(|(tone, text)| chip(tone, text)).collect_view()}
                <LiveBadge />
                <Manage data />
            </header>
            {move || banners.get().into_iter().map(|(tone, text)| view! { <p class=format!("banner {tone}")>{text}</p> }).collect_view()}
            <Show when=move || is_reviewing.get() fallback=reading>
                <div class="split even reviewing">
                    <fieldset class="choice tabs" aria-label="Show"><div>
                        <label><input type="radio" name="tab" value="subject" checked=!has_begun />"The work"</label>
                        <label><input type="radio" name="tab" value="form" checked=has_begun />"Your review"</label>
                    </div></fieldset>
                    <div class="beside" on:click=move |event| _ = pick_line(&event)><Brief data /><Subjects data /><EarlierRound data /></div>
                    <div><ReviewForm data /><Comments data /></div>
                </div>
            </Show>
        }
        .into_any()
    }

    async fn patch(data: RwSignal<Self>, _: PageState, changed: BTreeSet<TaskId>) -> bool {
        data.try_with_untracked(|data| !data.is_concerned_by(&changed)).unwrap_or(true)
    }
}

#[component]
fn Brief(data: RwSignal<TaskPage>) -> impl IntoView {
    let brief = part(data, |data| (data.shown.body.clone(), data.task().checks.clone()));
    move || {
        let (body, checks) = brief.get();
        let done_when = (!checks.is_empty()).then(|| {
            view! { <h3>"The owner will verify"</h3><ul class="plain">{checks.into_iter().map(|check| view! { <li>{check}</li> }).collect_view()}</ul> }
        });
        (body.is_some() || done_when.is_some()).then(
            || view! { <section><h2>"Brief"</h2><div class="box">{rendered(body.as_ref())}{done_when}</div></section> },
        )
    }
}

fn badges(task: &Task) -> Vec<(&'static str, String)> {
    let mut badges = Vec::new();
    if task.kind == TaskKind::Review {
        let submitted = task.submissions().count();
        let harnesses: BTreeSet<_> = task.submissions().map(|run| &run.harness).collect();
        let differ = if submitted > 1 && harnesses.len() == submitted { " · different harnesses" } else { "" };
        let tone = if submitted as u32 == task.total_run_limit { "good" } else { "accent" };
        badges.push((tone, format!("{submitted} of {} in{differ}", task.total_run_limit)));
    }
    badges.extend((task.round > 1).then(|| ("accent", format!("Round {}", task.round))));
    badges
}

fn banners(data: &TaskPage) -> Vec<(&'static str, String)> {
    let task = data.task();
    let waiver = task.waiver.as_ref().map(|waiver| {
        ("bad", format!("{} closed this without the review that it needed: {}", waiver.by, waiver.reason))
    });
    let stalled = task
        .blocked
        .as_ref()
        .filter(|_| task.column == Column::Stalled && task.advisory.is_none())
        .map(|why| ("warn", format!("Stalled. {why}.")));
    let next =
        if task.advisory.is_some() { "" } else { ", so it no longer counts. Its owner can ask for the next round" };
    let outdated = (task.outdated && !data.has_next_round())
        .then(|| ("warn", format!("The work has changed since this review began{next}.")));
    let no_agent = task.no_agent.clone().map(|why| ("plain", why));
    [waiver, stalled, outdated, no_agent].into_iter().flatten().collect()
}
