//! Typed input from a request, with refusals in the API's own form.

use std::fmt::Display;
use std::str::FromStr;

use axum::extract::{FromRequest, FromRequestParts, RawPathParams, Request};
use axum::http::request::Parts;
use countersign_board::Caller;
use countersign_protocol::{Code, Problem, Validate};
use serde::de::DeserializeOwned;

use crate::problem::Refusal;

/// The first parameter of the path. One that can't be an id names nothing.
pub struct Id<T>(pub T);

pub struct Query<T>(pub T);

/// A caller, with its `Idempotency-Key`, and the body that it sent.
pub struct Write<T>(pub Caller, pub T);

impl<T: FromStr<Err: Display>, S: Send + Sync> FromRequestParts<S> for Id<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, Refusal> {
        let parameters =
            RawPathParams::from_request_parts(parts, state).await.map_err(|_| Problem::not_found("such path"))?;
        let (name, text) = parameters.iter().next().unwrap_or_default();
        Ok(Self(text.parse().map_err(|bad| Code::NotFound.because(format!("The {name} in the path {bad}.")))?))
    }
}

impl<T: DeserializeOwned, S: Send + Sync> FromRequestParts<S> for Query<T> {
    type Rejection = Refusal;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Refusal> {
        // `?column=&q=` asks for no filter.
        let given = url::form_urlencoded::parse(parts.uri.query().unwrap_or_default().as_bytes())
            .filter(|(_, value)| !value.is_empty());
        let query = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish();
        let parsed = serde_path_to_error::deserialize(serde_urlencoded::Deserializer::new(
            url::form_urlencoded::parse(query.as_bytes()),
        ));
        Ok(Self(
            parsed
                .map_err(|error| Problem::invalid(&error.path().to_string(), super::body::reworded(error.inner())))?,
        ))
    }
}

impl<T: DeserializeOwned + Validate, S: Send + Sync> FromRequest<S> for Write<T> {
    type Rejection = Refusal;

    async fn from_request(request: Request, _: &S) -> Result<Self, Refusal> {
        let (mut parts, body) = request.into_parts();
        let mut caller: Caller = parts.extensions.remove().expect("admission has authenticated the caller");
        let body = axum::body::to_bytes(body, usize::MAX).await.expect("admission has read the body");
        if let Some(key) = parts.headers.get("idempotency-key") {
            let request = [format!("{} {} ", parts.method, parts.uri.path()).as_bytes(), &body].concat();
            caller = caller.repeatable(&String::from_utf8_lossy(key.as_bytes()), &request)?;
        }
        Ok(Self(caller, super::body::parse(&body)?))
    }
}
