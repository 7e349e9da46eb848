//! What a browser talks to: pages, their server functions, their live stream and their assets.

mod assets;
mod example;

use axum::Router;
use axum::body::Body;
use axum::extract::{Path, Request, State};
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use countersign_app::{Assets, Site, UPLOADS, shell};
use countersign_board::Board;
use countersign_gateway::Gateway;
use countersign_protocol::{BoardKey, ExportOptions, Following, Problem, TaskId};
use leptos::prelude::provide_context;
use leptos::server_fn::axum::server_fn_paths;

use crate::api::{Id, Query};
use crate::body::{read_body, upload};
use crate::export;
use crate::problem::Refusal;

pub(crate) use assets::BUNDLED;

/// The routes that are neither API calls, server functions nor pages.
pub const PLAIN_ROUTES: [&str; 8] = [
    "/healthz",
    "/readyz",
    "/assets/{version}/{name}",
    "/live/{key}",
    "/artifacts/{id}/{sha256}",
    "/boards/{key}/export",
    "/tasks/{id}/export",
    "/backup",
];

pub(crate) fn router(board: Board, gateway: Gateway, public_url: &str, local_url: String) -> Router {
    // Only the first server in a process sets it.
    let _ = any_spawner::Executor::init_tokio();
    let site = Site::new(board.clone(), gateway, public_url, example::starter(board, local_url));
    let assets = Assets { path: format!("/assets/{}", assets::VERSION), bundled: BUNDLED };
    let context = site.clone();
    let pages = leptos_axum::render_app_async_with_context(
        move || provide_context(context.clone()),
        move || shell(assets.clone()),
    );

    let handlers = [
        get(async || "ok\n"),
        get(ready),
        get(assets::serve),
        get(live),
        get(artifact),
        get(export_board),
        get(export_task),
        get(backup),
    ];
    let router = PLAIN_ROUTES
        .into_iter()
        .zip(handlers)
        .fold(Router::new(), |router, (path, handler)| router.route(path, handler));
    router.route("/fn/{name}", get(server_function).post(server_function)).fallback(get(pages)).with_state(site)
}

async fn ready(State(site): State<Site>) -> Result<&'static str, Refusal> {
    site.board.now().await?;
    Ok("ready\n")
}

async fn server_function(State(site): State<Site>, request: Request) -> Result<Response, Refusal> {
    // A GET must never reach a function that changes something.
    if !server_fn_paths().any(|(path, method)| path == request.uri().path() && method == request.method()) {
        return Err(Problem::not_found("such form; reload the page").into());
    }
    let (parts, body) = request.into_parts();
    let body = if UPLOADS.contains(&parts.uri.path()) {
        upload(&parts.headers, body)?
    } else {
        Body::from(read_body(body).await?)
    };
    let request = Request::from_parts(parts, body);
    Ok(leptos_axum::handle_server_fns_with_context(move || provide_context(site.clone()), request)
        .await
        .into_response())
}

async fn live(
    State(site): State<Site>,
    Id(key): Id<BoardKey>,
    Query(query): Query<Following>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let caller = site.caller(&headers).await?;
    crate::stream::follow(
        &site.board,
        &caller,
        key,
        &query,
        &headers,
        crate::stream::turns(site.board.clone(), caller.clone()),
    )
    .await
}

/// Always plain text, whatever the artifact's name says.
async fn artifact(
    State(site): State<Site>,
    Id(id): Id<TaskId>,
    Path((_, sha256)): Path<(String, String)>,
    headers: HeaderMap,
) -> Result<String, Refusal> {
    Ok(site.board.artifact(&site.caller(&headers).await?, id, &sha256).await?)
}

async fn export_board(
    State(site): State<Site>,
    Id(key): Id<BoardKey>,
    Query(options): Query<ExportOptions>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Ok(export::of_board(&site.board, &site.caller(&headers).await?, key, options).await?)
}

async fn export_task(
    State(site): State<Site>,
    Id(id): Id<TaskId>,
    Query(options): Query<ExportOptions>,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    Ok(export::of_task(&site.board, &site.caller(&headers).await?, id, options, &site.public_url).await?)
}

async fn backup(State(site): State<Site>, headers: HeaderMap) -> Result<Response, Refusal> {
    Ok(export::backup(&site.board, &site.caller(&headers).await?).await?)
}
