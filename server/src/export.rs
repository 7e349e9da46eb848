//! Files to download, for the API and for pages.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};

use axum::body::Body;
use axum::http::header;
use axum::response::{IntoResponse, Response};
use countersign_board::{Board, Caller, Entry};
use countersign_exchange::{CsvWriter, report, sarif};
use countersign_protocol::text::{given, slug};
use countersign_protocol::{BoardKey, Code, ExportFormat, ExportOptions, Problem, TaskId};
use tokio_util::io::ReaderStream;

pub async fn of_board(
    board: &Board,
    caller: &Caller,
    key: BoardKey,
    options: ExportOptions,
) -> Result<Response, Problem> {
    board.board(caller, key).await?;
    let mut file = scratch_file()?;
    match (options.format, given(&options.revision)) {
        (Some(ExportFormat::Csv), None) => {
            let mut table = CsvWriter::new(&mut file).map_err(unwritable)?;
            board
                .export(
                    caller,
                    key,
                    false,
                    |entry| if let Entry::Task(task) = entry { table.add(&task) } else { Ok(()) },
                )
                .await?;
            table.finish().map_err(unwritable)?;
            spooled(format!("{key}.csv"), "text/csv; charset=utf-8", file)
        }
        (Some(ExportFormat::Jsonl), None) => {
            let line = |entry| {
                serde_json::to_writer(&mut file, &entry).map_err(io::Error::from).and_then(|()| file.write_all(b"\n"))
            };
            board.export(caller, key, true, line).await?;
            spooled(format!("{key}.jsonl"), "application/jsonl", file)
        }
        (Some(ExportFormat::Markdown), Some(revision)) => {
            let (verification, tasks) = board.revision_dossier(caller, key, revision).await?;
            let name = slug(revision).replace(|c: char| !c.is_ascii(), "");
            Ok(download(format!("{key}-{name:.12}.md"), MARKDOWN, report(Some(&verification), &tasks)))
        }
        _ => Err(Problem::invalid("format", "must be csv or jsonl for a board, or markdown with a revision")),
    }
}

pub async fn of_task(
    board: &Board,
    caller: &Caller,
    id: TaskId,
    options: ExportOptions,
    url: &str,
) -> Result<Response, Problem> {
    let tasks = board.dossier(caller, id).await?;
    match options.format {
        Some(ExportFormat::Markdown) => Ok(download(format!("{id}.md"), MARKDOWN, report(None, &tasks))),
        Some(ExportFormat::Sarif) => Ok(download(
            format!("{id}.sarif"),
            "application/sarif+json",
            format!("{:#}\n", sarif::write(&tasks[0], url)?),
        )),
        _ => Err(Problem::invalid("format", "must be markdown for a task, or sarif for a review")),
    }
}

pub async fn backup(board: &Board, caller: &Caller) -> Result<Response, Problem> {
    let mut file = scratch_file()?;
    board.back_up(caller, &mut file).await?;
    spooled(format!("countersign-{:.10}.backup.gz", board.now().await?.to_string()), "application/gzip", file)
}

const MARKDOWN: &str = "text/markdown; charset=utf-8";

/// Writing a large file first lets go of the database however slow its reader is, and turns a failure into an error and not a short file.
fn scratch_file() -> Result<BufWriter<File>, Problem> {
    Ok(BufWriter::with_capacity(1 << 16, tempfile::tempfile().map_err(unwritable)?))
}

fn unwritable(error: io::Error) -> Problem {
    Code::Unavailable.because(format!("The server could not write a temporary file: {}.", error.kind()))
}

fn spooled(name: String, content_type: &'static str, file: BufWriter<File>) -> Result<Response, Problem> {
    let mut file = file.into_inner().map_err(|error| unwritable(error.into()))?;
    let length = file.stream_position().and_then(|length| file.rewind().map(|()| length)).map_err(unwritable)?;
    let body = Body::from_stream(ReaderStream::with_capacity(tokio::fs::File::from_std(file), 1 << 16));
    Ok(download(name, content_type, ([(header::CONTENT_LENGTH, length)], body)))
}

fn download(name: String, content_type: &'static str, body: impl IntoResponse) -> Response {
    (
        [
            (header::CONTENT_TYPE, content_type.into()),
            (header::CONTENT_DISPOSITION, format!("attachment; filename=\"{name}\"")),
        ],
        body,
    )
        .into_response()
}
