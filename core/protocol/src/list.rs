//! Lists, and the queries that page through them.

use crate::{Column, Faults, Problem, TaskKind, Validate, limits};

#[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(utoipa::ToSchema))]
pub struct List<T> {
    pub items: Vec<T>,
    /// Pass this as `after` to read on. Null on the last page.
    pub next: Option<String>,
}

impl<T> List<T> {
    pub fn whole(items: Vec<T>) -> Self {
        Self { items, next: None }
    }
}

inputs! {
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct Paging {
        /// 1 to 1,000; 100 when left out.
        pub limit: Option<i64>,
        /// The `next` of the page before. For events, any `seq`.
        pub after: Option<String>,
    }

    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct Waiting {
        /// Hold the request for up to this many seconds (at most 50) until there is something to say.
        pub wait: Option<i64>,
    }

    /// A page of a list that can be waited on.
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct Following {
        /// 1 to 1,000; 100 when left out.
        pub limit: Option<i64>,
        /// The `next` of the page before. For events, any `seq`.
        pub after: Option<String>,
        /// Hold the request for up to this many seconds (at most 50) until there is something to say.
        pub wait: Option<i64>,
    }

    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct TaskQuery {
        pub column: Option<Column>,
        /// A task's id, or words that must each start a word of the title, body or labels.
        pub q: Option<String>,
        pub kind: Option<TaskKind>,
        pub label: Option<String>,
        pub owner: Option<String>,
        pub priority: Option<i64>,
        /// Only tasks whose current submission names this revision.
        pub revision: Option<String>,
        /// 1 to 1,000; 100 when left out.
        pub limit: Option<i64>,
        /// The `next` of the page before.
        pub after: Option<String>,
    }
}

impl Paging {
    pub fn size(&self) -> usize {
        self.limit.map_or(100, |limit| limit as usize)
    }

    /// Makes a page from entries that were read one past its size, to learn whether more follow.
    pub fn page<T>(&self, mut entries: Vec<(impl ToString, T)>) -> List<T> {
        let more = entries.len() > self.size();
        entries.truncate(self.size());
        let next = entries.last().filter(|_| more).map(|(position, _)| position.to_string());
        List { items: entries.into_iter().map(|(_, entry)| entry).collect(), next }
    }

    /// Takes a page out of a whole list that is sorted by `key`.
    pub fn cut<T>(&self, all: Vec<T>, key: impl Fn(&T) -> String) -> Result<List<T>, Problem> {
        self.validate()?;
        let keyed = all.into_iter().map(|entry| (key(&entry), entry));
        Ok(self.page(keyed.filter(|(key, _)| self.after.as_ref().is_none_or(|after| key > after)).collect()))
    }
}

impl Following {
    pub fn paging(&self) -> Paging {
        Paging { limit: self.limit, after: self.after.clone() }
    }

    pub fn waiting(&self) -> Waiting {
        Waiting { wait: self.wait }
    }
}

impl TaskQuery {
    pub fn paging(&self) -> Paging {
        Paging { limit: self.limit, after: self.after.clone() }
    }
}

impl Validate for Paging {
    fn find_faults(&self, faults: &mut Faults) {
        faults.range("limit", self.limit, 1..=limits::PAGE as i64);
        faults.optional_text("after", &self.after);
    }
}

impl Validate for Waiting {
    fn find_faults(&self, faults: &mut Faults) {
        faults.range("wait", self.wait, 0..=limits::WAIT_SECONDS);
    }
}

impl Validate for Following {
    fn find_faults(&self, faults: &mut Faults) {
        self.paging().find_faults(faults);
        self.waiting().find_faults(faults);
    }
}

impl Validate for TaskQuery {
    fn find_faults(&self, faults: &mut Faults) {
        self.paging().find_faults(faults);
        faults.text_up_to("q", self.q.as_deref().unwrap_or_default(), limits::SENTENCE_CHARS);
        for (field, text) in [("revision", &self.revision), ("label", &self.label), ("owner", &self.owner)] {
            faults.optional_text(field, text);
        }
        faults.range("priority", self.priority, 0..=4);
    }
}
