//! Who is calling, and the accounts behind that.

mod account;
mod activity;
mod agents;
mod caller;
mod credentials;
mod guesses;
mod invitations;
mod links;
mod lookup;
mod machine;
mod members;
mod passwords;
mod sessions;

pub(crate) use account::{Account, agents_on, directory};
pub use caller::Caller;
pub(crate) use guesses::Guesses;
pub(crate) use lookup::Lookup;
pub use machine::OperatorAccess;
pub use sessions::SESSION_DAYS;

/// Where a person does what a token can't.
pub(crate) const SETTINGS_PAGE: &str = "/settings";
