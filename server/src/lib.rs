//! The `countersign` binary. Everything here translates to and from `Board`; no rule lives here.
#![recursion_limit = "256"]

mod admission;
mod api;
mod body;
pub mod cli;
mod connections;
mod export;
mod guard;
mod mcp;
mod observe;
mod problem;
mod server;
mod stream;
mod web;
mod webhooks;

pub use api::openapi;
pub use server::Server;
pub use web::PLAIN_ROUTES;
