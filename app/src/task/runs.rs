//! Every run of a task, latest first.

use super::{Shown, TaskPage, artifact};
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "return_run")]
async fn return_run(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.return_run(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "revoke_run")]
async fn revoke_run(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.revoke(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize)]
enum Offer {
    Return,
    TakeBack,
    Revoke,
}

#[component]
pub fn Runs(data: RwSignal<TaskPage>) -> impl IntoView {
    let ids = part(data, |data| data.task().runs.iter().rev().map(|run| run.id).collect::<Vec<_>>());
    view! {
        <Show when=move || !ids.read().is_empty()>
            <section><h2>"Runs"</h2><For each=move || ids.get() key=|id| *id children=move |id| view! { <OneRun data id /> } /></section>
        </Show>
    }
}

#[component]
fn OneRun(data: RwSignal<TaskPage>, id: RunId) -> impl IntoView {
    let page = expect_context::<PageState>();
    let run = part(data, move |data| data.task().runs.iter().find(|run| run.id == id).cloned());
    let offer = part(data, move |data| {
        let task = data.task();
        let run =
            task.slot_holders().find(|run| run.id == id && task.state == TaskState::Open && task.advisory.is_none())?;
        match (run.state, page.is_me(&run.actor)) {
            (RunState::Active, false) if task.you.manage => Some(Offer::Revoke),
            (RunState::Submitted, true) if task.kind == TaskKind::Work => Some(Offer::TakeBack),
            (RunState::Submitted, _) if task.you.manage => Some(Offer::Return),
            _ => None,
        }
    });
    let act = move || {
        let (action, label, field, button) = match offer.get_untracked()? {
            Offer::Return => (to::<ReturnRun>(), "Return", "What must change", "Return it"),
            Offer::TakeBack => (to::<ReturnRun>(), "Take back", "Why (optional)", "Take it back"),
            Offer::Revoke => (to::<RevokeRun>(), "Revoke", "Why (optional)", "Revoke it"),
        };
        Some(view! {
            <Panel label>
                <Form action target=id.to_string() keep=true>
                    <TextArea name="note" label=field hint="Its slot becomes free for a new run." />
                    <Submit label=button />
                </Form>
            </Panel>
        })
    };
    view! {
        <article class="box run" aria-label=id.to_string()>
            <div class="top">{move || run.get().map(heading)}{afresh(move || offer.get(), move || act().into_any())}</div>
            {move || run.get().map(|run| data.with_untracked(|data| contents(&data.shown, run)))}
        </article>
    }
}

fn heading(run: Run) -> impl IntoView {
    let state = match run.state {
        _ if run.returned => chip("warn", "Returned"),
        RunState::Active => chip("accent", "Active"),
        RunState::Submitted => chip("good", "Submitted"),
        ended => chip("plain", capitalized(ended)),
    };
    let time = match run.lease_expires_at {
        Some(until) => view! { <LeaseLeft until /> }.into_any(),
        None => view! { <Ago at=run.finished_at.unwrap_or(run.claimed_at) /> }.into_any(),
    };
    view! { <p><strong>{run.actor}</strong>" "{harness_chip(&run.harness)}" "{state}" "<span class="quiet">{time}</span></p> }
}

fn contents(shown: &Shown, run: Run) -> AnyView {
    if run.sealed {
        return view! { <p class="quiet">"Blind until every reviewer has submitted."</p> }.into_any();
    }
    let checkpoint =
        |note: &Note| view! { <li>{typed(note.note.clone())}" "<span class="quiet"><Ago at=note.at /></span></li> };
    let feedback = run
        .feedback
        .clone()
        .map(|note| view! { <p class="aside"><strong>{note.by}": "</strong>{typed(note.note)}</p> });
    view! {
        {(!run.checkpoints.is_empty()).then(|| view! { <ol class="checkpoints" aria-label="Checkpoints">{run.checkpoints.iter().map(checkpoint).collect_view()}</ol> })}
        {submission(shown, &run)}
        {feedback}
    }
    .into_any()
}

/// What a run handed in.
pub fn submission(shown: &Shown, run: &Run) -> AnyView {
    view! {
        {rendered(shown.summaries.get(&run.id))}
        {run.revision.clone().map(|revision| view! { <p class="quiet">"Revision "<code>{revision}</code></p> })}
        {run.artifacts.iter().map(|file| artifact(shown, file, run.holds_slot())).collect_view()}
    }
    .into_any()
}
