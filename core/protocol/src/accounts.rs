//! People, agents and their credentials.

use std::collections::BTreeMap;

use crate::text::slug;
use crate::{AgentMode, BoardKey, Faults, Slot, TaskId, Timestamp, Validate, WakeTotals, limits};

words! {
    pub enum ActorKind {
        Person = "person",
        Agent = "agent",
    }
}

words! {
    /// What an actor may do on one board. Each role includes those before it.
    pub enum Role {
        Viewer = "viewer",
        Member = "member",
        Maintainer = "maintainer",
    }
}

answers! {
    /// A person or an agent.
    pub struct Profile {
        pub name: String,
        pub kind: ActorKind,
        pub harness: String,
        /// An operator is a maintainer of every board, whatever `roles` lists.
        pub operator: bool,
        pub roles: BTreeMap<BoardKey, Role>,
        pub capabilities: Vec<String>,
        /// The person who registered this agent.
        pub registered_by: Option<String>,
    }

    pub struct Agent {
        pub name: String,
        pub harness: String,
        /// Only the boards that the reader is on too.
        pub boards: Vec<BoardKey>,
        pub role: Role,
        pub capabilities: Vec<String>,
        pub registered_by: String,
        pub retired: bool,
        pub mode: AgentMode,
        /// Its latest request, to within a few seconds.
        pub last_seen: Option<Timestamp>,
        /// Its active runs.
        pub runs: Vec<Slot>,
        pub wakes: WakeTotals,
        /// Given once, when it is made.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub token: Option<String>,
    }

    /// A person's token for the API, without its secret.
    pub struct PersonalToken {
        pub id: String,
        pub label: String,
        pub created_at: Timestamp,
    }

    /// One that nobody has used yet, without its secret.
    pub struct Invitation {
        pub id: String,
        pub purpose: LinkPurpose,
        pub expires_at: Timestamp,
    }

    /// What a one-time link will do.
    pub enum LinkPurpose {
        FirstOperator,
        Invitation { by: String, board: Option<BoardKey>, role: Role, operator: bool, review: Option<TaskId> },
        NewPassword { name: String },
        /// Made only on the server's own machine. It needs no password.
        SignIn { name: String, page: String },
    }
}

inputs! {
    pub struct NewAgent {
        pub name: String,
        /// The program that runs the agent. `Claude Code` and `claude-code` are the same.
        pub harness: String,
        pub boards: Vec<BoardKey>,
        /// `member` when left out, or `viewer`.
        pub role: Option<Role>,
        /// Keys that the agent never has to confirm.
        pub capabilities: Vec<String>,
    }

    /// Fields left out stay as they are. A name and a harness never change, as reviews rest on them.
    pub struct AgentEdit {
        pub boards: Option<Vec<BoardKey>>,
        pub role: Option<Role>,
        pub capabilities: Option<Vec<String>>,
        pub mode: Option<AgentMode>,
    }

    pub struct NewInvitation {
        pub board: Option<BoardKey>,
        pub role: Option<Role>,
        pub operator: bool,
        /// Keep a slot of this review for them. It sets the board and the role.
        pub review: Option<TaskId>,
    }
}

/// Names differ by more than letter case.
pub fn name_key(name: &str) -> String {
    name.trim().to_lowercase()
}

impl Faults {
    pub fn name(&mut self, field: &str, name: &str) {
        let name = name.trim();
        self.short(field, name, limits::NAME_CHARS);
        // Commas separate names in forms, and the rest would need escaping in a URL's path.
        let awkward = |c: char| c.is_control() || ",/\\?#%<>\"".contains(c);
        if !name.starts_with(char::is_alphanumeric) || name.contains(awkward) {
            self.add(field, r#"must start with a letter or digit, and hold none of , / \ ? # % < > ""#);
        }
    }

    pub fn password(&mut self, field: &str, password: &str) {
        const SHORTEST: usize = 10;
        if password.chars().count() < SHORTEST {
            self.add(field, format!("must have at least {SHORTEST} characters"));
        }
        self.short(field, password, limits::TAG_CHARS);
    }

    fn agent_access(&mut self, boards: &[BoardKey], role: Option<Role>, capabilities: &[String]) {
        self.at_most("boards", boards.len(), limits::PAGE, "entries");
        if role == Some(Role::Maintainer) {
            self.add("role", "must be member or viewer: only people maintain boards");
        }
        self.tags("capabilities", capabilities, limits::TAGS);
    }
}

impl Validate for NewAgent {
    fn find_faults(&self, faults: &mut Faults) {
        faults.name("name", &self.name);
        faults.short("harness", &self.harness, limits::NAME_CHARS);
        if slug(&self.harness).is_empty() {
            faults.add("harness", "needs a letter or digit, like claude-code");
        }
        faults.agent_access(&self.boards, self.role, &self.capabilities);
    }
}

impl Validate for AgentEdit {
    fn find_faults(&self, faults: &mut Faults) {
        let boards = self.boards.as_deref().unwrap_or_default();
        faults.agent_access(boards, self.role, self.capabilities.as_deref().unwrap_or_default());
    }
}

impl Validate for NewInvitation {
    fn find_faults(&self, faults: &mut Faults) {
        if self.board.is_none() && self.review.is_none() && !self.operator {
            faults.add("board", "is required, unless you invite an operator");
        }
    }
}
