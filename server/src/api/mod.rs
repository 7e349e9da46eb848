//! The HTTP API. One registration gives both the routes and the OpenAPI document.

/// A `POST` that hands its path's id and its body to the `Board` method of the same name.
macro_rules! command {
    ($(#[$doc:meta])* $method:ident($path:literal, $parameter:literal: $id:ident, $body:ident) -> $answer:ident, $tag:literal) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = $tag, request_body = $body, params(($parameter = $id, Path)),
            responses((status = OK, body = $answer)),
        )]
        pub async fn $method(State(board): State<Board>, Id(id): Id<$id>, Write(caller, body): Write<$body>) -> Answer<$answer> {
            Ok(Json(board.$method(&caller, id, body).await?))
        }
    };
}

mod agents;
mod boards;
pub(crate) mod body;
mod document;
mod extract;
mod gateway;
mod items;
mod runs;
mod tasks;
mod transfer;

use std::sync::Arc;

use axum::middleware::from_fn_with_state;
use axum::routing::get;
use axum::{Extension, Json, Router};
use countersign_board::Board;
use countersign_gateway::Gateway;
use countersign_protocol::{Code, Problem};
use utoipa_axum::router::OpenApiRouter;

use crate::problem::Refusal;

pub(crate) use extract::{Id, Query};

/// What every file of handlers needs.
mod prelude {
    pub use axum::extract::State;
    pub use axum::{Extension, Json};
    pub use countersign_board::{Board, Caller};
    pub use countersign_protocol::*;
    pub use utoipa_axum::router::OpenApiRouter;
    pub use utoipa_axum::routes;

    pub use super::extract::{Id, Query, Write};
    pub use crate::problem::Answer;
}

#[derive(Clone)]
struct PublicUrl(Arc<str>);

fn routes() -> OpenApiRouter<Board> {
    let routes = [
        boards::routes(),
        agents::routes(),
        tasks::routes(),
        runs::routes(),
        items::routes(),
        gateway::routes(),
        transfer::routes(),
    ];
    OpenApiRouter::new().nest("/api/v1", routes.into_iter().fold(OpenApiRouter::new(), OpenApiRouter::merge))
}

pub fn openapi() -> utoipa::openapi::OpenApi {
    document::complete(routes().into_openapi())
}

pub(crate) fn router(board: Board, gateway: Gateway, public_url: &str) -> Router {
    let no_route = async || Refusal(Problem::not_found("such route (they are listed at /api/v1/openapi.json)"));
    let wrong_method =
        async || Refusal(Code::MethodNotAllowed.because("This route takes another method. See /api/v1/openapi.json."));
    Router::from(routes())
        .route("/api/v1/openapi.json", get(async || Json(openapi())))
        .route("/api/{*rest}", axum::routing::any(no_route))
        .method_not_allowed_fallback(wrong_method)
        .layer((
            Extension(Arc::new(gateway)),
            Extension(PublicUrl(public_url.into())),
            from_fn_with_state(board.clone(), crate::admission::by_token),
        ))
        .with_state(board)
}
