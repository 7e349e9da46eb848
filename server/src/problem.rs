//! Refusals as RFC 9457 problem documents.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use countersign_protocol::{Code, Problem};
use serde::Serialize;
use utoipa::ToSchema;

/// A handler's error. The guard turns it into a document, since it knows the server's address.
pub struct Refusal(pub Problem);

pub type Answer<T> = Result<axum::Json<T>, Refusal>;

#[derive(Serialize, ToSchema)]
pub struct ProblemDocument {
    /// Always `about:blank`: `code` tells problems apart.
    r#type: &'static str,
    title: &'static str,
    status: u16,
    #[serde(flatten)]
    problem: Problem,
}

impl From<Problem> for Refusal {
    fn from(problem: Problem) -> Self {
        Self(problem)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (StatusCode::INTERNAL_SERVER_ERROR, axum::Extension(self.0)).into_response()
    }
}

pub fn document(mut problem: Problem, origin: &str) -> Response {
    if let Some(page) = &mut problem.page {
        *page = format!("{origin}{page}").into();
        problem.detail += &format!(" A person can do it at {page}");
    }
    let status = StatusCode::from_u16(problem.code.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    let hint = match problem.code {
        Code::Unauthenticated => Some([(header::WWW_AUTHENTICATE, "Bearer")]),
        code if code.may_pass() => Some([(header::RETRY_AFTER, "1")]),
        _ => None,
    };
    let title = status.canonical_reason().unwrap_or_default();
    let document = ProblemDocument { r#type: "about:blank", title, status: status.as_u16(), problem };
    (status, hint, [(header::CONTENT_TYPE, "application/problem+json")], axum::Json(document)).into_response()
}
