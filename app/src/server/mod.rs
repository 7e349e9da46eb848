//! The server's side of pages and forms.

pub mod artifact;
mod document;
pub mod markdown;
mod post;
mod site;
mod upload;
mod visit;

pub use document::{Assets, shell};
pub use post::{Post, Posted};
pub use site::{Site, StartExample};
pub use visit::Visit;
