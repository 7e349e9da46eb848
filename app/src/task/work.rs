//! Taking a slot, and what its holder does with it.

use leptos::server_fn::codec::{MultipartData, MultipartFormData};

use super::TaskPage;
use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "claim_task")]
async fn claim_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let claim = Claim {
            confirm: post.checked("confirm").map(Into::into).collect(),
            seen_runs: super::data::seen_runs(&post)?,
        };
        post.board.claim(&post.caller, post.target()?, claim).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "submit_work", input = MultipartFormData)]
pub async fn submit_work(data: MultipartData) -> Sent {
    Post::handle_upload(data, |post, files| async move {
        let work = Submission {
            summary: post.text("summary"),
            revision: post.optional("revision"),
            artifacts: [post.artifacts(), files].concat(),
            ..Submission::default()
        };
        post.board.submit(&post.caller, Visit::id(&post.text("run"))?, work).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "checkpoint_run")]
async fn checkpoint_run(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.checkpoint(&post.caller, Visit::id(&post.text("run"))?, post.remark()).await?;
        Ok(Done::notice("The checkpoint is saved, and your lease is renewed."))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "release_run")]
async fn release_run(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.release(&post.caller, Visit::id(&post.text("run"))?, post.remark()).await.map(Done::after)
    })
    .await
}

/// The claim, with each capability put as a question.
#[component]
pub fn Start(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let (id, kind) = data.with_untracked(|data| (data.task().id, data.task().kind));
    let questions = part(data, |data| {
        let task = data.task();
        let asked = task.capabilities.iter().filter(|capability| task.you.confirm.contains(&capability.key));
        asked
            .map(|Capability { key, description }| {
                (key.clone(), if description.is_empty() { key } else { description }.clone())
            })
            .collect::<Options>()
    });
    let (can_claim, seen) =
        (part(data, |data| data.task().you.cannot_claim.is_none()), part(data, TaskPage::seen_runs));
    let why_not = part(data, move |data| {
        let task = data.task();
        let has_room = task.state == TaskState::Open
            && task.column != Column::Stalled
            && task.advisory.is_none()
            && (task.slot_holders().count() as u32) < task.total_run_limit;
        let holds_one = task.slot_holders().any(|run| page.is_me(&run.actor));
        task.you.cannot_claim.clone().filter(|_| has_room && !holds_one && page.has_role(Role::Member))
    });
    // What was confirmed about the other runs holds only if they are still the same.
    let ask = move || {
        let options = questions.get_untracked();
        (!options.is_empty()).then(|| view! { <Hidden name="seen_runs" value=seen /><Checks name="confirm" label="Confirm that this is true" options /> }).into_any()
    };
    let (label, invitation) = match kind {
        TaskKind::Review => (
            "Start review",
            "A slot of this review is free. While you review, the others' findings are hidden from you.",
        ),
        TaskKind::Work => ("Take this task", "A slot of this task is free."),
    };
    view! {
        <Show when=move || can_claim.get() fallback=move || why_not.get().map(|why| view! { <p class="box quiet">{why}</p> })>
            <Form action={to::<ClaimTask>()} target=id.to_string() class="box start">
                <p>{invitation}</p>
                {afresh(move || questions.get(), ask)}
                <Submit label />
            </Form>
        </Show>
    }
}

fn my_run(data: RwSignal<TaskPage>) -> Memo<String> {
    part(data, |data| listed(data.task().you.run))
}

/// Its draft belongs to the task and not to the run, so it outlives an expired lease.
#[component]
pub fn WorkForm(data: RwSignal<TaskPage>) -> impl IntoView {
    let (id, run) = (data.read_untracked().task().id, my_run(data));
    view! {
        <Show when=move || !run.read().is_empty()>
            <section>
                <h2>"Your run"</h2>
                <div class="box focus">
                    <Form action={upload_to::<SubmitWork>()} target=id.to_string() keep=true>
                        <Hidden name="run" value=run />
                        <TextArea name="summary" label="Summary" rows=4 hint="What you did, and how it can be checked. Markdown works." />
                        <Input name="revision" label="Revision" hint="Optional: a commit, say." />
                        <ArtifactRows />
                        <Files label="Or pick files, or drop them here" hint="Text files of up to 1 MiB. They become artifacts." />
                        <Submit label="Submit work" />
                    </Form>
                    <RunControls data />
                </div>
            </section>
        </Show>
    }
}

#[component]
pub fn RunControls(data: RwSignal<TaskPage>) -> impl IntoView {
    let (id, run) = (data.read_untracked().task().id, my_run(data));
    let lease =
        part(data, |data| data.task().runs.iter().find(|run| Some(run.id) == data.task().you.run)?.lease_expires_at);
    view! {
        <div class="buttons footer">
            <span class="quiet">{move || lease.get().map(|until| view! { <LeaseLeft until /> })}</span>
            <Panel label="Checkpoint">
                <Form action={to::<CheckpointRun>()} target=id.to_string() keep=true>
                    <Hidden name="run" value=run />
                    <TextArea name="note" label="How far you have got" hint="This also renews your lease." />
                    <Submit label="Save checkpoint" />
                </Form>
            </Panel>
            <Panel label="Give the slot back">
                <Form action={to::<ReleaseRun>()} target=id.to_string() keep=true>
                    <Hidden name="run" value=run />
                    <TextArea name="note" label="Note for whoever is next" hint="Optional. Your draft is kept." />
                    <Submit label="Yes, give it back" />
                </Form>
            </Panel>
        </div>
    }
}
