//! Imports and exports. A file holds tasks or items, and never evidence for the gateway.

use axum::body::Body;
use axum::response::Response;
use futures_util::TryStreamExt;
use tokio_util::io::{StreamReader, SyncIoBridge};

use super::PublicUrl;
use super::prelude::*;
use crate::problem::Refusal;
use crate::{body, export};

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(import, import_progress))
        .routes(routes!(export_board))
        .routes(routes!(export_task))
}

/// For maintainers: bring in a file of tasks, up to 100 MB. All or none, and repeating it doubles nothing
#[utoipa::path(
    post, path = "/boards/{key}/import", tag = "transfer", params(("key" = BoardKey, Path), ImportOptions),
    request_body(content = String, content_type = "text/plain"), responses((status = OK, body = ImportReport)),
)]
async fn import(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(options): Query<ImportOptions>,
    file: Body,
) -> Answer<ImportReport> {
    let file = body::streamed(file, limits::STREAM_BYTES)?;
    board.check_importer(&caller, key).await?;
    let format = options.format.ok_or_else(|| Problem::invalid("format", "is required: beads or csv"))?;
    let (turn, file) = (
        board.turn_to_import().await?,
        SyncIoBridge::new(StreamReader::new(file.into_data_stream().map_err(std::io::Error::other))),
    );
    let read = tokio::task::spawn_blocking(move || countersign_exchange::read_backlog(format, file)).await;
    let backlog = read.map_err(|_| Problem::invalid("file", "could not be read"))??;
    Ok(Json(board.import(&caller, key, backlog, options.preview, turn).await?))
}

/// How far this server has got with writing an import. Zeros when it is writing none
#[utoipa::path(get, path = "/boards/{key}/import", tag = "transfer", params(("key" = BoardKey, Path)), responses((status = OK, body = ImportProgress)))]
async fn import_progress(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
) -> Answer<ImportProgress> {
    Ok(Json(board.import_progress(&caller, key)?))
}

/// A board's tasks as CSV, its whole record as JSON Lines, or a report on one revision
#[utoipa::path(
    get, path = "/boards/{key}/export", tag = "transfer", params(("key" = BoardKey, Path), ExportOptions),
    responses((status = OK, content((String = "text/csv"), (String = "application/jsonl"), (String = "text/markdown")))),
)]
async fn export_board(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(key): Id<BoardKey>,
    Query(options): Query<ExportOptions>,
) -> Result<Response, Refusal> {
    Ok(export::of_board(&board, &caller, key, options).await?)
}

/// A report on a task, or a review as SARIF
#[utoipa::path(
    get, path = "/tasks/{id}/export", tag = "transfer", params(("id" = TaskId, Path), ExportOptions),
    responses((status = OK, content((String = "text/markdown"), (Object = "application/sarif+json")))),
)]
async fn export_task(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Extension(PublicUrl(url)): Extension<PublicUrl>,
    Id(id): Id<TaskId>,
    Query(options): Query<ExportOptions>,
) -> Result<Response, Refusal> {
    Ok(export::of_task(&board, &caller, id, options, &url).await?)
}
