use super::prelude::*;

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(me))
        .routes(routes!(inbox))
        .routes(routes!(list_agents, register_agent))
        .routes(routes!(read_agent, edit_agent, retire_agent))
        .routes(routes!(renew_agent_token, revoke_agent_token))
        .routes(routes!(list_wakes))
        .routes(routes!(record_wake))
}

/// Who your token says you are
#[utoipa::path(get, path = "/me", tag = "actors", responses((status = OK, body = Profile)))]
async fn me(Extension(caller): Extension<Caller>) -> Json<Profile> {
    Json(caller.profile())
}

/// What needs you now, on every board
#[utoipa::path(get, path = "/me/inbox", tag = "events", params(InboxQuery), responses((status = OK, body = Inbox)))]
async fn inbox(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Query(query): Query<InboxQuery>,
) -> Answer<Inbox> {
    Ok(Json(board.inbox(&caller, &query).await?))
}

/// The agents that you registered or share a board with
#[utoipa::path(get, path = "/agents", tag = "actors", params(Paging), responses((status = OK, body = List<Agent>)))]
async fn list_agents(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Query(paging): Query<Paging>,
) -> Answer<List<Agent>> {
    Ok(Json(paging.cut(board.agents(&caller).await?, |agent| name_key(&agent.name))?))
}

/// Register an agent. The answer has its token, this once
#[utoipa::path(post, path = "/agents", tag = "actors", request_body = NewAgent, responses((status = OK, body = Agent)))]
async fn register_agent(State(board): State<Board>, Write(caller, new): Write<NewAgent>) -> Answer<Agent> {
    Ok(Json(board.register_agent(&caller, new).await?))
}

/// An agent, with its harness and who registered it
#[utoipa::path(get, path = "/agents/{name}", tag = "actors", params(("name" = String, Path)), responses((status = OK, body = Agent)))]
async fn read_agent(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(name): Id<String>,
) -> Answer<Agent> {
    Ok(Json(board.agent(&caller, &name).await?))
}

/// Change an agent's boards or standing capabilities, or pause or drain it
#[utoipa::path(patch, path = "/agents/{name}", tag = "actors", params(("name" = String, Path)), request_body = AgentEdit, responses((status = OK, body = Agent)))]
async fn edit_agent(
    State(board): State<Board>,
    Id(name): Id<String>,
    Write(caller, edit): Write<AgentEdit>,
) -> Answer<Agent> {
    Ok(Json(board.edit_agent(&caller, &name, edit).await?))
}

/// Retire an agent: its token stops working, and its history stays
#[utoipa::path(delete, path = "/agents/{name}", tag = "actors", params(("name" = String, Path)), responses((status = OK, body = Agent)))]
async fn retire_agent(
    State(board): State<Board>,
    Id(name): Id<String>,
    Write(caller, Nothing {}): Write<Nothing>,
) -> Answer<Agent> {
    Ok(Json(board.retire_agent(&caller, &name).await?))
}

/// Revoke an agent's token, and get a new one
#[utoipa::path(post, path = "/agents/{name}/token", tag = "actors", params(("name" = String, Path)), responses((status = OK, body = Agent)))]
async fn renew_agent_token(
    State(board): State<Board>,
    Id(name): Id<String>,
    Write(caller, Nothing {}): Write<Nothing>,
) -> Answer<Agent> {
    Ok(Json(board.renew_agent_token(&caller, &name).await?))
}

/// Revoke an agent's token, and leave it without one
#[utoipa::path(delete, path = "/agents/{name}/token", tag = "actors", params(("name" = String, Path)), responses((status = OK, body = Agent)))]
async fn revoke_agent_token(
    State(board): State<Board>,
    Id(name): Id<String>,
    Write(caller, Nothing {}): Write<Nothing>,
) -> Answer<Agent> {
    Ok(Json(board.revoke_agent_token(&caller, &name).await?))
}

/// An agent's wakes of the last 90 days, latest first
#[utoipa::path(get, path = "/agents/{name}/wakes", tag = "actors", params(("name" = String, Path), Paging), responses((status = OK, body = List<Wake>)))]
async fn list_wakes(
    State(board): State<Board>,
    Extension(caller): Extension<Caller>,
    Id(name): Id<String>,
    Query(paging): Query<Paging>,
) -> Answer<List<Wake>> {
    Ok(Json(board.wakes(&caller, &name, &paging).await?))
}

/// For an agent: record one start of your harness, with what it used
#[utoipa::path(post, path = "/me/wakes", tag = "actors", request_body = NewWake, responses((status = OK, body = Wake)))]
async fn record_wake(State(board): State<Board>, Write(caller, wake): Write<NewWake>) -> Answer<Wake> {
    Ok(Json(board.record_wake(&caller, wake).await?))
}
