//! Publishing a task, and editing one.

use leptos::server_fn::codec::GetUrl;

use super::editor_fields::{self, CUSTOM_REVIEW, TWO_REVIEWS, WORK, independence_options};
use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct NewTaskPage {
    key: BoardKey,
    /// The work that a review is asked for.
    subject: Option<Card>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct EditPage(Task);

#[server(prefix = "/fn", endpoint = "load_new_task", input = GetUrl)]
async fn load_new_task(key: String, review: Option<TaskId>) -> Loading<NewTaskPage> {
    let key = Visit::id(&key)?;
    Visit::page(
        with_query(&format!("/boards/{key}/new"), &[("review", &listed(review))]),
        Some(key),
        |Visit { board, caller }| async move {
            let numbers = Vec::from_iter(review.filter(|id| id.board == key).map(|id| id.number));
            Ok(NewTaskPage { key, subject: board.cards(&caller, key, &numbers).await?.pop() })
        },
    )
    .await
}

#[server(prefix = "/fn", endpoint = "load_edit_task", input = GetUrl)]
async fn load_edit_task(id: String) -> Loading<EditPage> {
    let id: TaskId = Visit::id(&id)?;
    Visit::page(format!("{}/edit", id.page()), Some(id.board), |Visit { board, caller }| async move {
        board.task(&caller, id).await.map(EditPage)
    })
    .await
}

#[server(prefix = "/fn", endpoint = "create_task")]
async fn create_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        Ok(Done::go_to(
            post.board.create_task(&post.caller, post.target()?, editor_fields::new_task(&post)?).await?.id.page(),
        ))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "edit_task")]
async fn edit_task(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let task = post.board.task(&post.caller, post.target()?).await?;
        Ok(Done::go_to(
            post.board.edit_task(&post.caller, task.id, editor_fields::edit(&post, &task)?).await?.id.page(),
        ))
    })
    .await
}

#[component]
pub fn NewTaskRoute() -> impl IntoView {
    let (key, review) = (from_path("key"), from_query("review"));
    page(move || (key.get(), review.get().parse().ok()), |(key, review)| load_new_task(key, review))
}

#[component]
pub fn EditTaskRoute() -> impl IntoView {
    let id = from_path("id");
    page(move || id.get(), load_edit_task)
}

impl Page for NewTaskPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        let Self { key, subject } = data.get_untracked();
        let (subject, title) = subject
            .map(|card| (card.id.to_string(), format!("Review: {}", text::excerpt(&card.title))))
            .unwrap_or_default();
        let shapes = || {
            [(WORK, "Work"), (TWO_REVIEWS, "Two independent reviews"), (CUSTOM_REVIEW, "Another kind of review")]
                .map(|(value, label)| (value.into(), label.into()))
                .into()
        };
        view! {
            <header><Heading title="New task" /></header>
            <Form action={to::<CreateTask>()} target=key.to_string() keep=true class="box wide chooser" initial=editor_fields::blank(&subject, &title)>
                <Choice name="shape" label="Kind" options=shapes() />
                <p class="when-two aside">"Two blind reviewers on different harnesses, neither of them an author or an owner."</p>
                <Basics />
                <div class="when-two when-custom"><SubjectFields /></div>
                <div class="when-custom"><Checks name="independence" label="Who may not review" options=independence_options() /></div>
                <div class="when-work when-custom"><SlotFields capabilities=true /></div>
                <Limits />
                <div class="buttons">
                    <Submit label="Publish" />
                    <Submit label="Save as a draft" tone="" says=("draft", "yes") />
                    <Submit label="Clear the form" tone="bare" says=(field::INTENT, "discard") />
                </div>
            </Form>
        }
        .into_any()
    }
}

impl Page for EditPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        let (page, task) = (expect_context::<PageState>(), data.get_untracked().0);
        let (id, is_review, is_draft) = (task.id, task.kind == TaskKind::Review, task.draft);
        let version = part(data, |data| data.0.version);
        let conflicted = Memo::new(move |_| {
            page.outcome.with(|outcome| matches!(outcome, Some(Outcome { result: Err(problem), .. }) if problem.code == Code::VersionConflict))
        });
        let overwrite = move || {
            let version = version.get_untracked();
            view! {
                <div class="banner warn">
                    <p>"Someone else edited this task meanwhile. "<a href=id.page() target="_blank">"Read their version in a new tab."</a></p>
                    <Check name="overwrite" value=version.to_string() label=format!("Replace version {version} with mine") />
                </div>
            }
            .into_any()
        };
        view! {
            <header>{task_link(id)}<Heading title="Edit task" /></header>
            <Form action={to::<EditTask>()} target=id.to_string() keep=true class="box wide" initial=editor_fields::of_task(&task)>
                <Remembered name="version" />
                <Basics />
                <Input name="owner" label="Owner" hint="Change it to hand the task over." />
                {(is_review && is_draft).then(|| view! { <SubjectFields /><Checks name="independence" label="Who may not review" options=independence_options() /> })}
                <SlotFields capabilities=!is_review || is_draft />
                <Limits />
                {
                    let is_old_draft = typed_fields().get("version") != Some(&version.get_untracked().to_string());
                    view! { <Show when=move || is_old_draft || conflicted.get()>{afresh(move || version.get(), overwrite)}</Show> }
                }
                <div class="buttons">
                    <Submit label="Save changes" />
                    <Submit label="Undo my changes" tone="bare" says=(field::INTENT, "discard") />
                </div>
            </Form>
        }
        .into_any()
    }
}

#[component]
fn Basics() -> impl IntoView {
    let priorities = ["P0: first", "P1", "P2: normal", "P3", "P4: last"]
        .iter()
        .enumerate()
        .map(|(value, label)| (value.to_string(), (*label).into()))
        .collect();
    view! {
        <Input name="title" label="Title" example="Count rows by island" />
        <TextArea name="body" label="Brief" rows=5 hint="Markdown works." />
        <TextArea name="checks" label="Checks" example="The counts sum to 344" hint="One on each line. The owner verifies them before closing." />
        <div class="side-by-side">
            <Input name="depends_on" label="Depends on" example="PEN-1, PEN-2" hint="These must be closed first." />
            <Input name="labels" label="Labels" example="python, data" />
            <Select name="priority" label="Priority" options=priorities />
        </div>
    }
}

#[component]
fn SubjectFields() -> impl IntoView {
    view! {
        <Input name="subjects" label="Tasks under review" example="PEN-3" />
        <Check name="blocks_close" label="They can't close until they have passed this review" />
    }
}

#[component]
fn SlotFields(capabilities: bool) -> impl IntoView {
    let row = |row: &str| {
        let (key, description) = (format!("{row}key"), format!("{row}description"));
        view! { <Input name=key label="Key" example="has:gpu" /><Input name=description label="What a claimant confirms" example="I can run CUDA code." /> }.into_any()
    };
    view! {
        <Input name="total_run_limit" label="Run slots" kind="number" example="1" hint="How many must each submit, from 1 to 64." />
        {capabilities.then(|| view! { <Rows group="capabilities" noun="Capability" row /> })}
    }
}

#[component]
fn Limits() -> impl IntoView {
    view! {
        <details class="fold">
            <summary>"Assignees, leases and limits"</summary>
            <Input name="assignees" label="Assignees" hint="Names, with commas between them. Each has a slot kept." />
            <div class="side-by-side">
                <Input name="lease_seconds" label="Lease, in seconds" kind="number" hint="900 for an agent, a day for a person." />
                <Input name="attempt_limit" label="Lost runs until it stalls" kind="number" example="3" />
                <Input name="concurrent_run_limit" label="Most runs at once" kind="number" example="No limit" />
            </div>
        </details>
    }
}
