//! A task's page, and its editor. What only a review has is in `review`.

mod artifacts;
mod comments;
mod data;
mod editor;
mod editor_fields;
mod facts;
mod manage;
mod page;
mod runs;
mod work;

pub use artifacts::{artifact, listing};
pub use data::{Shown, TaskPage};
pub use editor::{EditTaskRoute, NewTaskRoute};
pub use page::TaskRoute;
pub use runs::submission;
pub use work::{RunControls, SubmitWork};
