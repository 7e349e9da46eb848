//! The board as MCP tools. It is stateless and answers plain JSON, so any server can take any request.

mod brief;
mod read;
mod schema;
mod stdio;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::http::request::Parts;
use axum::middleware::from_fn_with_state;
use countersign_board::{Board, Caller};
use countersign_gateway::Gateway;
use countersign_protocol::{Problem, limits};
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler};

pub use stdio::serve_stdio;
use tools::Session;

pub const PATH: &str = "/mcp";

#[derive(Clone)]
struct Endpoint {
    board: Board,
    gateway: Gateway,
}

pub(crate) fn router(board: Board, gateway: Gateway) -> Router {
    // The guard has checked `Host` already, and knows the public one.
    let config = StreamableHttpServerConfig::default()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .disable_allowed_hosts()
        .with_max_request_body_bytes(limits::REQUEST_BYTES);
    let endpoint = Endpoint { board: board.clone(), gateway };
    let service =
        StreamableHttpService::new(move || Ok(endpoint.clone()), Arc::new(NeverSessionManager::default()), config);
    // Only a bearer token gets in, so nothing here is ever done in person.
    Router::new().route_service(PATH, service).route_layer(from_fn_with_state(board, crate::admission::by_token))
}

fn introduction() -> ServerConfig {
    ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(Implementation::new("countersign", env!("CARGO_PKG_VERSION")))
        .with_instructions(include_str!("instructions.md").trim())
}

/// As a result and not a protocol error, so that the model reads what to do next.
fn refusal(problem: &Problem) -> CallToolResult {
    let next =
        problem.page.as_ref().map(|page| format!(" Leave it to a person, at the page {page}.")).unwrap_or_default();
    CallToolResult::error(vec![ContentBlock::text(format!("{}: {}{next}", problem.code, problem.detail))])
}

impl ServerHandler for Endpoint {
    fn get_info(&self) -> ServerConfig {
        introduction()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::LIST.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let caller = context.extensions.get::<Parts>().and_then(|request| request.extensions.get::<Caller>());
        let caller = caller.ok_or_else(|| ErrorData::internal_error("the request was not authenticated", None))?;
        let session = Session { board: &self.board, gateway: &self.gateway, caller };
        let result = match session.call(&call.name, call.arguments.unwrap_or_default()).await {
            // Text alone: some harnesses show only that, and the others would show it twice.
            Some(Ok(text)) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Some(Err(problem)) => refusal(&problem),
            None => return Err(ErrorData::invalid_params("There is no such tool. List the tools again.", None)),
        };
        Ok(result.into())
    }
}
