//! The files that the build embedded. Their path holds their hash, so browsers keep them for good.

use axum::extract::Path;
use axum::http::{HeaderMap, header};
use axum::response::{IntoResponse, Response};
use countersign_protocol::Problem;

use crate::problem::Refusal;

struct Asset {
    name: &'static str,
    content_type: &'static str,
    plain: &'static [u8],
    gzip: &'static [u8],
    brotli: &'static [u8],
}

include!(concat!(env!("OUT_DIR"), "/assets.rs"));

pub async fn serve(Path((version, name)): Path<(String, String)>, headers: HeaderMap) -> Result<Response, Refusal> {
    let asset = ASSETS
        .iter()
        .find(|asset| asset.name == name && version == VERSION)
        .ok_or_else(|| Problem::not_found("such asset"))?;
    let accepted = headers.get(header::ACCEPT_ENCODING).and_then(|accepted| accepted.to_str().ok()).unwrap_or_default();
    let packed = [("br", asset.brotli), ("gzip", asset.gzip)]
        .into_iter()
        .find(|(name, _)| accepted.split(',').any(|each| each.trim() == *name));
    let headers = [
        (header::CONTENT_TYPE, asset.content_type),
        (header::CACHE_CONTROL, "public, max-age=31536000, immutable"),
        (header::VARY, "accept-encoding"),
    ];
    let encoding = packed.map(|(name, _)| [(header::CONTENT_ENCODING, name)]);
    Ok((headers, encoding, packed.map_or(asset.plain, |(_, bytes)| bytes)).into_response())
}
