//! Tasks from another tracker, and what came of bringing them in.

use crate::text::{count, grouped};
use crate::{Faults, NewTask, TaskId, TaskState, Timestamp, Validate, limits};

words! {
    pub enum ImportFormat {
        Beads = "beads",
        Csv = "csv",
    }
}

words! {
    pub enum ExportFormat {
        /// A board's tasks.
        Csv = "csv",
        /// A board's whole record.
        Jsonl = "jsonl",
        /// A report on a task, or on a board's `revision`.
        Markdown = "markdown",
        /// A review.
        Sarif = "sarif",
    }
}

/// What a file holds.
#[derive(Default)]
pub struct Backlog {
    pub tasks: Vec<ForeignTask>,
    pub omissions: Omissions,
}

pub struct ForeignTask {
    pub line: u64,
    /// What the file calls it. Empty if nothing.
    pub id: String,
    pub title: String,
    pub body: String,
    pub labels: Vec<String>,
    pub checks: Vec<String>,
    pub priority: Option<i64>,
    pub state: TaskState,
    pub created_at: Option<Timestamp>,
    pub finished_at: Option<Timestamp>,
    pub depends_on: Vec<String>,
    /// Links that block nothing: each is a kind and an id.
    pub links: Vec<(String, String)>,
    pub comments: Vec<ForeignComment>,
    /// Every other field, a line each.
    pub facts: String,
}

pub struct ForeignComment {
    pub by: String,
    pub at: Option<Timestamp>,
    pub text: String,
}

inputs! {
    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct ImportOptions {
        /// Required.
        pub format: Option<ImportFormat>,
        /// Say what would happen, and change nothing.
        pub preview: bool,
    }

    #[cfg_attr(feature = "schema", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
    pub struct ExportOptions {
        /// Required.
        pub format: Option<ExportFormat>,
        /// For a board's report: the commit that it is about.
        pub revision: Option<String>,
    }
}

answers! {
    /// Where a task came from. None of it is a run, a review or an approval.
    pub struct Imported {
        /// What its file called it.
        pub id: String,
        pub by: String,
        pub links: Vec<ImportedLink>,
        /// Its other fields, a line each.
        pub facts: String,
    }

    pub struct ImportedLink {
        pub kind: String,
        pub id: String,
        /// Null if that is not on this board.
        pub task: Option<TaskId>,
    }

    #[derive(Default)]
    pub struct ImportReport {
        pub preview: bool,
        pub tasks: u32,
        /// How many of them are closed or cancelled.
        pub finished: u32,
        pub dependencies: u32,
        pub links: u32,
        pub comments: u32,
        /// From an earlier import, and left as they are.
        pub already_there: u32,
        pub omissions: Omissions,
    }

    /// What could not be carried over.
    #[derive(Default)]
    pub struct Omissions(pub Vec<Omission>);

    pub struct Omission {
        pub what: String,
        pub count: u32,
        /// The first hundred.
        pub examples: Vec<String>,
    }

    #[derive(Copy, Default)]
    pub struct ImportProgress {
        pub written: u32,
        pub tasks: u32,
    }
}

impl ForeignTask {
    pub fn at(line: u64) -> Self {
        Self {
            line,
            id: String::new(),
            title: String::new(),
            body: String::new(),
            labels: vec![],
            checks: vec![],
            priority: None,
            state: TaskState::Open,
            created_at: None,
            finished_at: None,
            depends_on: vec![],
            links: vec![],
            comments: vec![],
            facts: String::new(),
        }
    }

    pub(crate) fn as_new(&self) -> NewTask {
        let Self { title, body, labels, checks, priority, .. } = self;
        NewTask {
            title: title.clone(),
            body: body.clone(),
            labels: labels.clone(),
            checks: checks.clone(),
            priority: *priority,
            ..NewTask::default()
        }
    }

    /// For a message.
    pub fn place(&self) -> String {
        if self.id.is_empty() { format!("line {}", self.line) } else { format!("{} (line {})", self.id, self.line) }
    }
}

impl Validate for ForeignTask {
    fn find_faults(&self, faults: &mut Faults) {
        self.as_new().find_faults(faults);
        faults.text_up_to("id", &self.id, limits::TAG_CHARS);
        faults.text("other fields", &self.facts);
        faults.tags("depends_on", &self.depends_on, limits::DEPENDENCIES);
        faults.each("links", &self.links, limits::DEPENDENCIES, |faults, field, (kind, id)| {
            [kind, id].iter().for_each(|text| faults.tag(field, text))
        });
        faults.each("comments", &self.comments, limits::IMPORTED_COMMENTS, |faults, field, comment| {
            faults.text(field, &comment.text);
            faults.text_up_to(field, &comment.by, limits::TAG_CHARS);
        });
    }
}

impl Omissions {
    pub fn add(&mut self, what: &str, example: String) {
        let index = self.0.iter().position(|it| it.what == what).unwrap_or_else(|| {
            self.0.push(Omission { what: what.into(), count: 0, examples: vec![] });
            self.0.len() - 1
        });
        let omission = &mut self.0[index];
        omission.count += 1;
        omission.examples.extend((omission.count <= 100).then(|| crate::text::excerpt(&example)));
    }

    /// A line for each kind, with this many examples.
    pub fn describe(&self, examples: usize) -> String {
        let line = |it: &Omission| {
            let more = if it.count as usize > examples { "; …" } else { "" };
            format!(
                "\n- {} ({}): {}{more}",
                it.what,
                grouped(it.count.into()),
                it.examples[..examples.min(it.examples.len())].join("; ")
            )
        };
        match self.0.is_empty() {
            true => "Nothing is left out.".into(),
            false => {
                self.0.iter().map(line).fold("Not carried over as it was:".into(), |all: String, line| all + &line)
            }
        }
    }
}

impl ImportReport {
    pub fn describe(&self, examples: usize) -> String {
        let Self { preview, tasks, finished, dependencies, links, comments, already_there, omissions } = self;
        let verb = if *preview { "This is a preview. It would import" } else { "Imported" };
        let known = if *already_there > 0 {
            format!(" Already on the board, and left unchanged: {already_there}.")
        } else {
            String::new()
        };
        let (tasks, links, comments) =
            (count(*tasks, "task"), count(*links, "other link"), count(*comments, "comment"));
        format!(
            "{verb} {tasks} ({finished} finished), with {dependencies} blocking and {links}, and {comments}.{known}\n{}",
            omissions.describe(examples)
        )
    }
}
