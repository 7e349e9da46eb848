//! Nothing here, or anywhere else, takes evidence or a path to it.

use std::sync::Arc;

use countersign_gateway::Gateway;

use super::prelude::*;

/// A `POST` that hands a task's id and its body to the `Gateway` method of the same name.
macro_rules! direction {
    ($(#[$doc:meta])* $method:ident($path:literal, $body:ident) as $operation:literal) => {
        $(#[$doc])*
        #[utoipa::path(
            post, path = $path, tag = "gateway", operation_id = $operation, request_body = $body,
            params(("id" = TaskId, Path)), responses((status = OK, body = Task)),
        )]
        async fn $method(Extension(gateway): Extension<Arc<Gateway>>, Id(id): Id<TaskId>, Write(caller, body): Write<$body>) -> Answer<Task> {
            Ok(Json(gateway.$method(&caller, id, body).await?))
        }
    };
}

pub fn routes() -> OpenApiRouter<Board> {
    OpenApiRouter::new()
        .routes(routes!(gateway_status))
        .routes(routes!(preview_parallel_review))
        .routes(routes!(ask))
        .routes(routes!(approve))
        .routes(routes!(pause))
        .routes(routes!(cancel_calls))
        .routes(routes!(retry_calls))
}

/// For operators: whether reviews can run in parallel now, and why not
#[utoipa::path(get, path = "/gateway", tag = "gateway", responses((status = OK, body = GatewayStatus)))]
async fn gateway_status(
    Extension(gateway): Extension<Arc<Gateway>>,
    Extension(caller): Extension<Caller>,
) -> Answer<GatewayStatus> {
    Ok(Json(gateway.status(&caller).await?))
}

/// The parallel review on offer for an analysis, or each cause that there is none. It calls no model
#[utoipa::path(get, path = "/tasks/{id}/advisory/preview", tag = "gateway", params(("id" = TaskId, Path), ReviewScope), responses((status = OK, body = Preview)))]
async fn preview_parallel_review(
    Extension(gateway): Extension<Arc<Gateway>>,
    Extension(caller): Extension<Caller>,
    Id(id): Id<TaskId>,
    Query(scope): Query<ReviewScope>,
) -> Answer<Preview> {
    Ok(Json(gateway.preview(&caller, id, scope).await?))
}

direction! {
    /// Ask the specialists to review an analysis. The answer is the review, which awaits a person's approval
    ask("/tasks/{id}/advisory", AskForReview) as "ask_specialists"
}

direction! {
    /// Always `in_person_required`, with the page's address
    approve("/tasks/{id}/advisory/approve", Approval) as "approve_calls"
}

direction! {
    /// Let the calls under way finish, and start no other. A person resumes
    pause("/tasks/{id}/advisory/pause", Nothing) as "pause_calls"
}

direction! {
    /// End the calls that are left. Results that are in stay
    cancel_calls("/tasks/{id}/advisory/cancel", Nothing) as "cancel_calls"
}

direction! {
    /// Ask again for the specialists without a result. It needs a new approval
    retry_calls("/tasks/{id}/advisory/retry", Nothing) as "retry_calls"
}
