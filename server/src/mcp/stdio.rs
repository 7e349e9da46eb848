//! The same tools over standard input and output, relayed to a server.

use anyhow::Result;
use countersign_client::{Client, Error};
use countersign_protocol::Code;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::json;

struct Relay(Client);

#[derive(Deserialize)]
#[serde(untagged)]
enum Answer {
    Done { result: CallToolResult },
    Failed { error: ErrorData },
}

pub async fn serve_stdio(client: Client) -> Result<()> {
    Relay(client).serve(rmcp::transport::stdio()).await?.waiting().await?;
    Ok(())
}

impl ServerHandler for Relay {
    fn get_info(&self) -> ServerConfig {
        super::introduction()
    }

    /// Its own, so that a harness that starts before the server still has them.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(super::tools::LIST.clone()))
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let params = json!({"name": call.name, "arguments": call.arguments.unwrap_or_default()});
        match self.0.mcp(&json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})).await {
            // Made anew, in the protocol version that this client speaks.
            Ok(Answer::Done { result }) if result.is_error == Some(true) => {
                Ok(CallToolResult::error(result.content).into())
            }
            Ok(Answer::Done { result }) => Ok(CallToolResult::success(result.content).into()),
            Ok(Answer::Failed { error }) => Err(error),
            Err(Error::Refused(problem)) => Ok(super::refusal(&problem).into()),
            Err(silent) => {
                Ok(super::refusal(&Code::Unavailable.because(format!("Try again shortly: {silent}."))).into())
            }
        }
    }
}
