//! One command on several tasks. A dropped card and a button in the inbox send the same form.

use crate::prelude::*;

pub const BULK_FORM: &str = "bulk";

#[cfg(feature = "ssr")]
async fn act(post: &Post, id: TaskId) -> Result<(), Problem> {
    let (board, caller) = (&post.board, &post.caller);
    let edit = async |change: &(dyn Fn(Task) -> TaskEdit + Sync)| {
        let task = board.task(caller, id).await?;
        board.edit_task(caller, id, TaskEdit { version: Some(task.version.into()), ..change(task) }).await.map(drop)
    };
    match post.text("command").as_str() {
        "publish" => board.publish(caller, id, Remark::default()).await.map(drop),
        "retry" => board.retry(caller, id, Remark::default()).await.map(drop),
        "cancel" => board.cancel(caller, id, Remark::default()).await.map(drop),
        "finish" => board.finish(caller, id, Remark::default()).await.map(drop),
        "take" => board.claim(caller, id, Claim::default()).await.map(drop),
        "submit" => {
            let unheld = || Code::Forbidden.because("You hold no run on it. Take it first.");
            let run = board.task(caller, id).await?.you.run.ok_or_else(unheld)?;
            board
                .submit(caller, run, Submission { summary: post.text("summary"), ..Submission::default() })
                .await
                .map(drop)
        }
        "edit" => {
            let (priority, labels, owner) =
                (post.number("priority")?, post.list("labels", &[',']), post.optional("owner"));
            edit(&|task| TaskEdit {
                priority,
                labels: Some([task.labels, labels.clone()].concat()),
                owner: owner.clone(),
                ..TaskEdit::default()
            })
            .await
        }
        _ => Err(Problem::invalid("command", "is not one of this page's buttons")),
    }
}

/// Each task stands alone: those that can take the command do.
#[server(prefix = "/fn", endpoint = "act_on_tasks")]
pub async fn act_on_tasks(form: Fields) -> Sent {
    const EXPLAINED: usize = 4;
    Post::handle(form, |post| async move {
        let ids: Vec<TaskId> = post.checked("tasks").take(limits::BATCH).map(Visit::id).collect::<Result<_, _>>()?;
        let outcomes = futures_util::future::join_all(ids.iter().map(|id| act(&post, *id))).await;
        let mut refused: Vec<(&TaskId, Problem)> =
            ids.iter().zip(outcomes).filter_map(|(id, outcome)| Some((id, outcome.err()?))).collect();
        match (&ids[..], refused.len()) {
            ([], _) => Err(Problem::invalid("tasks", "must be selected first")),
            ([id], 0) if post.is_checked("open") => Ok(Done::go_to(id.page())),
            ([_], 0) => Ok(Done::default()),
            ([_], _) => Err(refused.swap_remove(0).1),
            (_, 0) => Ok(Done::notice(format!("Done for {}.", count(ids.len(), "task")))),
            (_, failures) => {
                let reasons: String =
                    refused.iter().take(EXPLAINED).map(|(id, why)| format!(" {id}: {}", why.detail)).collect();
                let (names, done) = (listed(refused.iter().map(|(id, _)| id)), ids.len() - failures);
                Err(refused[0].1.code.because(match done {
                    0 => format!("Nothing was done for {names}.{reasons}"),
                    _ => format!("Done for {done} of {}, but not for {names}.{reasons}", ids.len()),
                }))
            }
        }
    })
    .await
}

/// The stylesheet shows it while a card is selected.
#[component]
pub fn BulkBar() -> impl IntoView {
    let page = expect_context::<PageState>();
    let clear = || crate::dom::all(".pick:checked").iter().for_each(|pick| pick.click());
    Effect::new(move || {
        if page.outcome.with(|outcome| outcome.as_ref().is_some_and(|outcome| outcome.result.is_ok())) {
            clear();
        }
    });
    let priorities = || {
        [(String::new(), "Leave it".into())]
            .into_iter()
            .chain((0..5).map(|level| (level.to_string(), format!("P{level}"))))
            .collect()
    };
    view! {
        <Form action={to::<ActOnTasks>()} html_id=BULK_FORM class="buttons bulk">
            <strong class="selected">" selected"</strong>
            <Panel label="Edit…">
                <Select name="priority" label="New priority" options=priorities() />
                <Input name="labels" label="Add labels" example="python, data" />
                <Input name="owner" label="Hand over to" />
                <Submit label="Apply" says=("command", "edit") />
            </Panel>
            <Submit label="Take" tone="" says=("command", "take") />
            <Submit label="Publish" tone="" says=("command", "publish") />
            <Submit label="Retry" tone="" says=("command", "retry") />
            <Confirm label="Close them" tone="" says=("command", "finish") question="Closing is final. Your own simple tasks are marked done; any with checks are refused." />
            <Confirm label="Cancel them" tone="danger" says=("command", "cancel") question="Cancelling is final, and revokes active runs." />
            <button type="button" class="link" hidden=move || !page.hydrated.get() on:click=move |_| clear()>"Clear"</button>
        </Form>
    }
}
