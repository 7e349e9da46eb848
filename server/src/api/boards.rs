use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};

use super::prelude::*;
use crate::problem::Refusal;

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(list_boards, create_board))
        .routes(routes!(read_board, edit_board))
        .routes(routes!(list_members))
        .routes(routes!(list_tasks, create_task))
        .routes(routes!(create_tasks))
        .routes(routes!(claim_next))
        .routes(routes!(list_events))
        .routes(routes!(verify))
}

/// The boards that you are on
#[utoipa::path(get, path = "/boards", tag = "boards", params(Paging), responses((status = OK, body = List<BoardInfo>)))]
async fn list_boards(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Query(paging): Query<Paging>,
) -> Answer<List<BoardInfo>> {
    Ok(Json(paging.cut(board.boards(&caller).await?, |board| board.key.to_string())?))
}

/// Start a board, as its maintainer
#[utoipa::path(post, path = "/boards", tag = "boards", request_body = NewBoard, responses((status = OK, body = BoardInfo)))]
async fn create_board(State(board): State<Board>, Write(caller, new): Write<NewBoard>) -> Answer<BoardInfo> {
    Ok(Json(board.create_board(&caller, new).await?))
}

/// A board, with the size of each column
#[utoipa::path(get, path = "/boards/{key}", tag = "boards", params(("key" = BoardKey, Path)), responses((status = OK, body = BoardInfo)))]
async fn read_board(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
) -> Answer<BoardInfo> {
    Ok(Json(board.board(&caller, key).await?))
}

/// Always `in_person_required`, with the page's address
#[utoipa::path(patch, path = "/boards/{key}", tag = "boards", params(("key" = BoardKey, Path)), request_body = BoardEdit)]
async fn edit_board(
    State(board): State<Board>,
    Id(key): Id<BoardKey>,
    Write(caller, edit): Write<BoardEdit>,
) -> Answer<BoardInfo> {
    Ok(Json(board.edit_board(&caller, key, edit).await?))
}

/// The people and agents on a board
#[utoipa::path(get, path = "/boards/{key}/members", tag = "boards", params(("key" = BoardKey, Path), Paging), responses((status = OK, body = List<Profile>)))]
async fn list_members(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(paging): Query<Paging>,
) -> Answer<List<Profile>> {
    Ok(Json(paging.cut(board.members(&caller, key).await?, |member| name_key(&member.name))?))
}

/// Tasks in short: oldest first, or in a column's own order
#[utoipa::path(get, path = "/boards/{key}/tasks", tag = "tasks", params(("key" = BoardKey, Path), TaskQuery), responses((status = OK, body = List<Card>)))]
async fn list_tasks(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(query): Query<TaskQuery>,
) -> Answer<List<Card>> {
    Ok(Json(board.tasks(&caller, key, &query).await?))
}

command! {
    /// Publish a task, as its owner
    create_task("/boards/{key}/tasks", "key": BoardKey, NewTask) -> Task, "tasks"
}

/// Publish up to 1,000 tasks that may refer to each other: all or none
#[utoipa::path(post, path = "/boards/{key}/tasks/batch", tag = "tasks", params(("key" = BoardKey, Path)), request_body = NewTasks, responses((status = OK, body = List<Task>)))]
async fn create_tasks(
    State(board): State<Board>,
    Id(key): Id<BoardKey>,
    Write(caller, batch): Write<NewTasks>,
) -> Answer<List<Task>> {
    Ok(Json(board.create_tasks(&caller, key, batch).await?))
}

/// Claim the best task that needs no confirming, by priority then age
#[utoipa::path(
    post, path = "/boards/{key}/claim", tag = "runs", params(("key" = BoardKey, Path), Waiting),
    responses((status = OK, body = Run), (status = NO_CONTENT, description = "There is nothing for you.")),
)]
async fn claim_next(
    State(board): State<Board>,
    Id(key): Id<BoardKey>,
    Query(waiting): Query<Waiting>,
    Write(caller, Nothing {}): Write<Nothing>,
) -> Result<Response, Refusal> {
    let run = board.claim_next(&caller, key, waiting).await?;
    Ok(run.map_or(StatusCode::NO_CONTENT.into_response(), |run| Json(run).into_response()))
}

/// The log after any `seq`; with `Accept: text/event-stream`, a stream of it
#[utoipa::path(
    get, path = "/boards/{key}/events", tag = "events", params(("key" = BoardKey, Path), Following),
    responses((status = OK, content((List<Event> = "application/json"), (String = "text/event-stream")))),
)]
async fn list_events(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(query): Query<Following>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    if headers
        .get(header::ACCEPT)
        .and_then(|accept| accept.to_str().ok())
        .is_some_and(|accept| accept.contains("text/event-stream"))
    {
        return crate::stream::follow(&board, &caller, key, &query, &headers, futures_util::stream::empty()).await;
    }
    Ok(Json(board.events(&caller, key, &query).await?).into_response())
}

/// The merge gate: whether a revision is current, and has been through an independent review
#[utoipa::path(get, path = "/boards/{key}/verification", tag = "reviews", params(("key" = BoardKey, Path), OfRevision), responses((status = OK, body = Verification)))]
async fn verify(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(asked): Query<OfRevision>,
) -> Answer<Verification> {
    Ok(Json(board.verify(&caller, key, &asked).await?))
}
