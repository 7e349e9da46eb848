//! The merge gate's question, and its answer.

use crate::{Faults, TaskId, Validate};

inputs! {
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct OfRevision {
        /// Exactly as it was submitted: a commit's full id, say.
        pub revision: String,
    }
}

answers! {
    pub struct Verification {
        pub revision: String,
        pub verified: bool,
        /// The work that has it as its current submission.
        pub task: Option<TaskId>,
        /// What must still happen.
        pub missing: Vec<String>,
    }
}

impl Validate for OfRevision {
    fn find_faults(&self, faults: &mut Faults) {
        faults.tag("revision", &self.revision);
    }
}
