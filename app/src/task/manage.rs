//! The owner's buttons, at the top of a task's page.

use super::TaskPage;
use crate::prelude::*;
use crate::settings::Invite;

#[server(prefix = "/fn", endpoint = "close_task")]
async fn close_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let verified = post.checked("verified").filter_map(|index| index.parse().ok()).collect();
        let close =
            Close { verified, waive: post.optional("waive"), note: None, seen_runs: super::data::seen_runs(&post)? };
        post.board.close(&post.caller, post.target()?, close).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "finish_task")]
async fn finish_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.finish(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "cancel_task")]
async fn cancel_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.cancel(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "publish_task")]
async fn publish_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.publish(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "retry_task")]
async fn retry_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.retry(&post.caller, post.target()?, post.remark()).await.map(Done::after)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "next_round")]
async fn next_round(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        Ok(Done::go_to(post.board.next_round(&post.caller, post.target()?, post.remark()).await?.id.page()))
    })
    .await
}

#[component]
pub fn Manage(data: RwSignal<TaskPage>) -> impl IntoView {
    let page = expect_context::<PageState>();
    let (id, kind) = data.with_untracked(|data| (data.task().id, data.task().kind));
    let when = move |holds: fn(&Task) -> bool| {
        let holds = part(data, move |data| data.task().you.manage && holds(data.task()));
        move || holds.get()
    };
    let reviewable = part(data, move |data| {
        kind == TaskKind::Work && !matches!(data.task().state, TaskState::Draft | TaskState::Cancelled)
    });
    let wants_round = part(data, |data| {
        data.task().you.manage && data.task().advisory.is_none() && data.task().outdated && !data.has_next_round()
    });
    view! {
        <div class="actions">
            <Show when=move || reviewable.get() && page.has_role(Role::Member)>
                <a class="button" href=format!("/boards/{}/new?review={id}", id.board)>"Ask for a review"</a>
            </Show>
            <Show when=move || wants_round.get()>
                <Panel label="Next round">
                    <Form action={to::<NextRound>()} target=id.to_string() keep=true>
                        <TextArea name="note" label="Note for the reviewers" hint="Optional. They also see this round's items, and what has changed." />
                        <Submit label="Publish the next round" />
                    </Form>
                </Panel>
            </Show>
            <Show when=when(|task| !task.state.is_final())>
                <a class="button" href=format!("{}/edit", id.page())>"Edit"</a>
                <Panel label="Cancel…">
                    <Form action={to::<CancelTask>()} target=id.to_string() keep=true>
                        <TextArea name="note" label="Why" hint="Cancelling is final. It revokes active runs, and stalls what depends on this." />
                        <Submit label="Yes, cancel it" tone="danger" />
                    </Form>
                </Panel>
            </Show>
            <Show when=when(|task| task.you.invite)>
                <Form action={to::<Invite>()} target=id.to_string()><Hidden name="review" value=id.to_string() /><Submit label="Invite a reviewer" tone="" /></Form>
            </Show>
            <Show when=when(|task| task.you.finish)>
                <Panel label="Mark done">
                    <Form action={to::<FinishTask>()} target=id.to_string() keep=true>
                        <TextArea name="note" label="What you did" hint="Optional. This takes, submits and closes it, which is final." />
                        <Submit label="Yes, it is done" />
                    </Form>
                </Panel>
            </Show>
            <Show when=when(|task| task.draft)>
                <Form action={to::<PublishTask>()} target=id.to_string()><Submit label="Publish" /></Form>
            </Show>
            <Show when=when(|task| task.you.retry)>
                <Form action={to::<RetryTask>()} target=id.to_string()><Submit label="Retry" /></Form>
            </Show>
            <Show when=when(|task| task.state == TaskState::Open && !task.you.finish)><Closing data /></Show>
        </div>
    }
}

#[component]
fn Closing(data: RwSignal<TaskPage>) -> impl IntoView {
    let (id, kind) = data.with_untracked(|data| (data.task().id, data.task().kind));
    let label = if kind == TaskKind::Review { "Close review" } else { "Close task" };
    // These two are met in the form itself.
    let is_blocked = part(data, |data| {
        data.task()
            .unmet
            .iter()
            .any(|unmet| !matches!(unmet.code, UnmetCode::ChecksUnverified | UnmetCode::ReviewNeeded))
    });
    let needs_waiver = part(data, |data| data.task().unmet.iter().any(|unmet| unmet.code == UnmetCode::ReviewNeeded));
    let (checks, seen) = (part(data, |data| data.task().checks.clone()), part(data, TaskPage::seen_runs));
    let why_not =
        move || data.read().task().unmet.iter().map(|unmet| unmet.detail.as_str()).collect::<Vec<_>>().join(" ");
    let verify = move || {
        let options: Options =
            checks.get_untracked().into_iter().enumerate().map(|(index, check)| (index.to_string(), check)).collect();
        (!options.is_empty()).then(|| view! { <Checks name="verified" label="I have verified" options /> }).into_any()
    };
    view! {
        <Show when=move || !is_blocked.get() fallback=move || view! { <button class="button primary" disabled title=why_not>{label}</button> }>
            <Panel label tone="primary">
                <Form action={to::<CloseTask>()} target=id.to_string() keep=true>
                    <Hidden name="seen_runs" value=seen />
                    {afresh(move || checks.get(), verify)}
                    <Show when=move || needs_waiver.get()>
                        <TextArea name="waive" label="Reason to waive the review" hint="This work has not had the review that it needs. The task will show your reason for good." />
                    </Show>
                    <p class="quiet">"Closing is final."</p>
                    <Submit label="Yes, close it" />
                </Form>
            </Panel>
        </Show>
    }
}
