//! Forms that work before the WASM has loaded, and lose nothing that was typed.
//!
//! Each is a flat map of fields, posted to a server function that turns it into one typed command.
//! The same map is the form's draft: kept on the server, and used to fill the form in again.

mod draft;
mod form;
mod inputs;
mod outcome;
mod rows;

pub use form::{Confirm, Form, has_draft, to, typed_fields, upload_to};
pub use inputs::*;
pub use outcome::{Done, Failure, Outcome, Sent};
pub use rows::{Intent, PREVIEWING, Rows, row_count};

pub type Fields = std::collections::BTreeMap<String, String>;

/// The hidden fields of every form.
pub mod field {
    pub const PAGE: &str = "_page";
    pub const FORM: &str = "_form";
    pub const TARGET: &str = "_target";
    /// Where a plain post returns to.
    pub const BACK: &str = "_back";
    /// Present if what is typed should be kept as a draft.
    pub const KEEP: &str = "_keep";
    pub const INTENT: &str = "_intent";
}

pub fn fields<const N: usize>(pairs: [(&str, String); N]) -> Fields {
    pairs.into_iter().map(|(name, value)| (name.into(), value)).collect()
}

/// A field's name in the HTML: server functions take one argument, `form`.
pub fn html_name(name: &str) -> String {
    format!("form[{name}]")
}
