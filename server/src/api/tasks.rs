use axum::extract::Path;

use super::prelude::*;
use crate::problem::Refusal;

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(read_task, edit_task))
        .routes(routes!(list_comments, comment))
        .routes(routes!(read_artifact))
        .routes(routes!(list_changes))
        .routes(routes!(claim))
        .routes(routes!(close))
        .routes(routes!(finish))
        .routes(routes!(cancel))
        .routes(routes!(publish))
        .routes(routes!(retry))
        .routes(routes!(pass))
        .routes(routes!(next_round))
}

/// A task, with its runs, its items and what keeps it from closing
#[utoipa::path(get, path = "/tasks/{id}", tag = "tasks", params(("id" = TaskId, Path)), responses((status = OK, body = Task)))]
async fn read_task(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<TaskId>,
) -> Answer<Task> {
    Ok(Json(board.task(&caller, id).await?))
}

/// Edit a task, from the version that you read
#[utoipa::path(patch, path = "/tasks/{id}", tag = "tasks", params(("id" = TaskId, Path)), request_body = TaskEdit, responses((status = OK, body = Task)))]
async fn edit_task(
    State(board): State<Board>,
    Id(id): Id<TaskId>,
    Write(caller, edit): Write<TaskEdit>,
) -> Answer<Task> {
    Ok(Json(board.edit_task(&caller, id, edit).await?))
}

/// Every comment, oldest first
#[utoipa::path(get, path = "/tasks/{id}/comments", tag = "tasks", params(("id" = TaskId, Path), Paging), responses((status = OK, body = List<Note>)))]
async fn list_comments(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<TaskId>,
    Query(paging): Query<Paging>,
) -> Answer<List<Note>> {
    Ok(Json(board.comments(&caller, id, &paging).await?))
}

/// The text of an artifact that the task lists
#[utoipa::path(
    get, path = "/tasks/{id}/artifacts/{sha256}", tag = "tasks", params(("id" = TaskId, Path), ("sha256" = String, Path)),
    responses((status = OK, body = String, content_type = "text/plain")),
)]
async fn read_artifact(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<TaskId>,
    Path((_, sha256)): Path<(String, String)>,
) -> Result<String, Refusal> {
    Ok(board.artifact(&caller, id, &sha256).await?)
}

/// For a next round: how the subjects differ from what the round before reviewed
#[utoipa::path(get, path = "/tasks/{id}/changes", tag = "reviews", params(("id" = TaskId, Path)), responses((status = OK, body = List<Difference>)))]
async fn list_changes(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<TaskId>,
) -> Answer<List<Difference>> {
    Ok(Json(List::whole(board.changes(&caller, id).await?)))
}

command! {
    /// Take a slot. Claiming again while active gives the same run
    claim("/tasks/{id}/claim", "id": TaskId, Claim) -> Run, "runs"
}
command! {
    /// Close a task, listing the checks that you verified
    close("/tasks/{id}/close", "id": TaskId, Close) -> Task, "tasks"
}
command! {
    /// Cancel a task, revoking its active runs
    cancel("/tasks/{id}/cancel", "id": TaskId, Remark) -> Task, "tasks"
}
command! {
    /// Open a draft
    publish("/tasks/{id}/publish", "id": TaskId, Remark) -> Task, "tasks"
}
command! {
    /// Forget a stalled task's lost runs
    retry("/tasks/{id}/retry", "id": TaskId, Remark) -> Task, "tasks"
}
command! {
    /// Say that a task is not for you, and why
    pass("/tasks/{id}/pass", "id": TaskId, Remark) -> Task, "tasks"
}
command! {
    /// Add a comment. Comments are never blind
    comment("/tasks/{id}/comments", "id": TaskId, Remark) -> Task, "tasks"
}
command! {
    /// Publish the next round of a review
    next_round("/tasks/{id}/next-round", "id": TaskId, Remark) -> Task, "reviews"
}

command! {
    /// Claim, submit and close a simple task of your own: all three, or none
    finish("/tasks/{id}/finish", "id": TaskId, Remark) -> Task, "tasks"
}
