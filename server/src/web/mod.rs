//! What a browser talks to: pages, their server functions, their live stream and their assets.

mod assets;
mod example;

use axum::extract::{Path, Request, State};
use axum::http::HeaderMap;
use axum::middleware::from_fn_with_state;
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum::{Extension, Router};
use countersign_app::{Assets, Site, UPLOADS, shell};
use countersign_board::{Board, Caller};
use countersign_gateway::Gateway;
use countersign_protocol::{BoardKey, ExportOptions, Following, Problem, TaskId};
use leptos::prelude::{Owner, provide_context};
use leptos::reactive::computed::ScopedFuture;
use leptos::server_fn::axum::server_fn_paths;

use crate::api::{Id, Query};
use crate::body::upload;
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

    let [health, readiness, asset, for_people @ ..] = PLAIN_ROUTES;
    let handlers = [get(live), get(artifact), get(export_board), get(export_task), get(backup)];
    for_people
        .into_iter()
        .zip(handlers)
        .fold(Router::new(), |router, (path, handler)| router.route(path, handler))
        .route("/fn/{name}", get(server_function).post(server_function))
        .fallback(get(pages))
        .layer(from_fn_with_state(site.clone(), crate::admission::by_session))
        .route(health, get(async || "ok\n"))
        .route(readiness, get(ready))
        .route(asset, get(assets::serve))
        .with_state(site)
}

/// The person, or why there is none.
type Session = Extension<Result<Caller, Problem>>;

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
    let body = if UPLOADS.contains(&parts.uri.path()) { upload(&parts.headers, body)? } else { body };
    let request = Request::from_parts(parts, body);
    let answer = leptos_axum::handle_server_fns_with_context(move || provide_context(site.clone()), request);
    // Without a root of its own, it would belong to whichever page this thread began last.
    Ok(Owner::new_root(None).with(|| ScopedFuture::new(answer)).await.into_response())
}

async fn live(
    State(site): State<Site>,
    Id(key): Id<BoardKey>,
    Query(query): Query<Following>,
    Extension(caller): Session,
    headers: HeaderMap,
) -> Result<Response, Refusal> {
    let caller = caller?;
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
    Extension(caller): Session,
) -> Result<String, Refusal> {
    Ok(site.board.artifact(&caller?, id, &sha256).await?)
}

async fn export_board(
    State(site): State<Site>,
    Id(key): Id<BoardKey>,
    Query(options): Query<ExportOptions>,
    Extension(caller): Session,
) -> Result<Response, Refusal> {
    Ok(export::of_board(&site.board, &caller?, key, options).await?)
}

async fn export_task(
    State(site): State<Site>,
    Id(id): Id<TaskId>,
    Query(options): Query<ExportOptions>,
    Extension(caller): Session,
) -> Result<Response, Refusal> {
    Ok(export::of_task(&site.board, &caller?, id, options, &site.public_url).await?)
}

async fn backup(State(site): State<Site>, Extension(caller): Session) -> Result<Response, Refusal> {
    Ok(export::backup(&site.board, &caller?).await?)
}
