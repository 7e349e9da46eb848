//! Refusals. One enum gives the codes for every interface.

use std::fmt;

use crate::Unmet;

words! {
    pub enum Code {
        Unauthenticated = "unauthenticated",
        NotFound = "not_found",
        Forbidden = "forbidden",
        InPersonRequired = "in_person_required",
        NoCapacity = "no_capacity",
        AlreadySubmitted = "already_submitted",
        NotClaimable = "not_claimable",
        CapabilityUnconfirmed = "capability_unconfirmed",
        RunsChanged = "runs_changed",
        NotIndependent = "not_independent",
        LeaseLost = "lease_lost",
        RunFinished = "run_finished",
        TaskFinished = "task_finished",
        CloseBlocked = "close_blocked",
        ApprovalRequired = "approval_required",
        VersionConflict = "version_conflict",
        DependencyCycle = "dependency_cycle",
        AlreadyExists = "already_exists",
        NotAdmitted = "not_admitted",
        MethodNotAllowed = "method_not_allowed",
        TooLarge = "too_large",
        Invalid = "invalid",
        RateLimited = "rate_limited",
        Unavailable = "unavailable",
    }
}

impl Code {
    pub fn status(self) -> u16 {
        match self {
            Self::Unauthenticated => 401,
            Self::Forbidden | Self::InPersonRequired => 403,
            Self::NotFound => 404,
            Self::MethodNotAllowed => 405,
            Self::TooLarge => 413,
            Self::Invalid => 422,
            Self::RateLimited => 429,
            Self::Unavailable => 503,
            _ => 409,
        }
    }

    /// Whether the same request may well succeed in a moment.
    pub fn may_pass(self) -> bool {
        matches!(self, Self::RateLimited | Self::Unavailable)
    }

    pub fn because(self, detail: impl Into<String>) -> Problem {
        Problem { code: self, detail: detail.into(), errors: vec![], unmet: vec![], cycle: vec![], page: None }
    }
}

answers! {
    /// Why a request was refused. Unless the code is `unavailable`, it changed nothing.
    pub struct Problem {
        pub code: Code,
        /// What went wrong, and what to do next.
        pub detail: String,
        /// With `invalid` and `too_large`: every bad field.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub errors: Vec<FieldError>,
        /// With `close_blocked`: what is still missing.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unmet: Vec<Unmet>,
        /// With `dependency_cycle`: the loop, each task waiting for the next.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub cycle: Vec<String>,
        /// With `in_person_required`: where a person can do it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        #[cfg_attr(feature = "schema", schema(value_type = Option<String>))]
        pub page: Option<Box<str>>,
    }

    pub struct FieldError {
        /// The path to the field: `items[2].evidence`.
        pub field: String,
        pub message: String,
    }
}

impl Problem {
    /// Also what a caller hears about things that exist but are not theirs to know of.
    pub fn not_found(what: impl fmt::Display) -> Self {
        Code::NotFound.because(format!("There is no {what} that you can see. Check the spelling, or ask for access."))
    }

    pub fn in_person(action: &str, page: impl Into<Box<str>>) -> Self {
        let detail = format!("{action} takes a person signed in through the browser; no token will do.");
        Self { page: Some(page.into()), ..Code::InPersonRequired.because(detail) }
    }

    pub fn invalid(field: &str, message: impl fmt::Display) -> Self {
        let mut faults = crate::Faults::default();
        faults.add(field, message);
        faults.into_problem()
    }
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.detail, self.code)
    }
}

impl std::error::Error for Problem {}
