use super::prelude::*;

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(read_run))
        .routes(routes!(list_checkpoints))
        .routes(routes!(heartbeat))
        .routes(routes!(checkpoint))
        .routes(routes!(submit))
        .routes(routes!(release))
        .routes(routes!(fail))
        .routes(routes!(return_run))
        .routes(routes!(revoke))
}

/// A run
#[utoipa::path(get, path = "/runs/{id}", tag = "runs", params(("id" = RunId, Path)), responses((status = OK, body = Run)))]
async fn read_run(State(board): State<Board>, Extension(caller): Extension<Caller>, Id(id): Id<RunId>) -> Answer<Run> {
    Ok(Json(board.run(&caller, id).await?))
}

/// Every checkpoint, oldest first
#[utoipa::path(get, path = "/runs/{id}/checkpoints", tag = "runs", params(("id" = RunId, Path), Paging), responses((status = OK, body = List<Note>)))]
async fn list_checkpoints(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<RunId>,
    Query(paging): Query<Paging>,
) -> Answer<List<Note>> {
    Ok(Json(board.checkpoints(&caller, id, &paging).await?))
}

command! {
    /// Renew your lease. With a note, this is a checkpoint
    heartbeat("/runs/{id}/heartbeat", "id": RunId, Remark) -> Run, "runs"
}
command! {
    /// Note how far you have got, and renew your lease
    checkpoint("/runs/{id}/checkpoint", "id": RunId, Remark) -> Run, "runs"
}
command! {
    /// Hand in work, or a review's verdict and items
    submit("/runs/{id}/submit", "id": RunId, Submission) -> Run, "runs"
}
command! {
    /// Give your slot back
    release("/runs/{id}/release", "id": RunId, Remark) -> Run, "runs"
}
command! {
    /// Give up. This counts toward the task's attempt limit
    fail("/runs/{id}/fail", "id": RunId, Remark) -> Run, "runs"
}
command! {
    /// Send a submission back with feedback, or take your own work back
    return_run("/runs/{id}/return", "id": RunId, Remark) -> Run, "runs"
}
command! {
    /// End someone's active run, as the owner
    revoke("/runs/{id}/revoke", "id": RunId, Remark) -> Run, "runs"
}
