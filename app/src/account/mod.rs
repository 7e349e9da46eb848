//! The pages that come before signing in.

mod join;
mod sign_in;

pub use join::JoinRoute;
pub use sign_in::{SignInRoute, SignOut};
