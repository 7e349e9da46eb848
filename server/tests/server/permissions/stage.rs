//! Fresh things to act on, and for each route a request that the right actor may make.

use std::sync::atomic::{AtomicU32, Ordering};

use countersign_board::ExposeSecret;
use countersign_protocol::*;
use reqwest::Method;
use serde_json::{Value, json};

use super::Cast;
use crate::app::*;

pub struct Stage {
    operator: Login,
    owner: Login,
    ready: TaskId,
    draft: TaskId,
    active: RunId,
    submitted: RunId,
    reviewing: RunId,
    to_recheck: ItemId,
    to_approve: Item,
}

fn unique(prefix: &str) -> String {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    format!("{prefix}{}", COUNT.fetch_add(1, Ordering::Relaxed))
}

impl Stage {
    pub async fn set(app: &App, cast: &Cast) -> Self {
        let (board, owner, holder) = (&app.server.board, &cast["owner"].caller, &cast["holder"].caller);
        let (work, review) = (json!({"title": "t"}), json!({"title": "t", "kind": "review"}));
        let batch = json!({"tasks": [work, {"title": "t", "draft": true}, work, work, review, review]});
        let tasks: Vec<TaskId> =
            board.create_tasks(owner, app.key, input(batch)).await.unwrap().items.iter().map(|task| task.id).collect();
        let mut runs = vec![];
        for task in &tasks[2..] {
            runs.push(board.claim(holder, *task, Claim::default()).await.unwrap().id);
        }
        board
            .submit(holder, runs[1], input(json!({"summary": "s", "artifacts": [{"name": "n", "text": "text"}]})))
            .await
            .unwrap();
        let note = |areas: Value| json!({"kind": "note", "title": "t", "evidence": "e", "protocol_areas": areas});
        board
            .submit(
                holder,
                runs[3],
                input(json!({"verdict": "approve", "items": [note(json!([])), note(json!(["leases"]))]})),
            )
            .await
            .unwrap();
        let fix = async |number| {
            board.decide(owner, runs[3].item(number), input(json!({"action": "fix", "note": "n"}))).await.unwrap()
        };
        Self {
            operator: cast["operator"].clone(),
            owner: cast["owner"].clone(),
            ready: tasks[0],
            draft: tasks[1],
            active: runs[0],
            submitted: runs[1],
            reviewing: runs[2],
            to_recheck: fix(1).await.id,
            to_approve: fix(2).await,
        }
    }

    /// A path, and the fields to send: as JSON to the API, and as a form to a server function.
    pub async fn request(&self, app: &App, route: &str) -> (String, Value) {
        let (method, template) = route.split_once(' ').unwrap();
        let action = template.rsplit('/').next().unwrap();
        let target = self.target(app, template, action).await;
        let mut path = template.replace("{key}", "PEN").replace("{sha256}", &text::sha256("text"));
        if template.starts_with("/assets/") {
            let page = send(app.request(Method::GET, "/sign-in")).await.text;
            path = page.split('"').find(|part| part.ends_with("/style.css")).unwrap().into();
        }
        path += match action {
            "verification" => "?revision=abc",
            "export" => "?format=markdown&revision=abc",
            "import" => "?format=beads",
            _ => "",
        };
        for parameter in ["{id}", "{name}", "{secret}"] {
            path = path.replace(parameter, &target);
        }
        match (method, template.starts_with("/fn/")) {
            _ if action == "draw_artifact" => {
                (format!("{path}?id={}&sha256={}&name=n", self.submitted.task, text::sha256("text")), json!({}))
            }
            ("GET", true) => (
                format!("{path}?key=PEN&q=t&numbers[0]=1&at_home=false&send_rows=false&id={target}&secret={target}"),
                json!({}),
            ),
            _ if action == "direct_specialists" => {
                let identity =
                    app.server.board.advisory(&self.owner.caller, target.parse().unwrap()).await.unwrap().plan.identity;
                (path, json!({"_target": target, "direction": "approve", "identity": identity}))
            }
            (_, true) => (path, self.form(action, &target)),
            _ => (path, Self::body(template, action)),
        }
    }

    async fn target(&self, app: &App, template: &str, action: &str) -> String {
        let board = &app.server.board;
        let invite = async || board.invite(&self.operator.caller, input(json!({"board": "PEN"}))).await.unwrap();
        match action {
            _ if template.contains("/advisory") || action.ends_with("_specialists") => {
                self.advisory(app, action).await.to_string()
            }
            "join" | "load_join" | "{secret}" => invite().await.expose_secret().trim_start_matches("/join/").into(),
            "reset_password" | "set_operator" | "remove_person" | "set_role" => {
                join(&app.server, invite().await, &unique("person")).await.caller.name().into()
            }
            "withdraw_invitation" => text::sha256(invite().await.expose_secret().trim_start_matches("/join/")),
            "revoke_token" => text::sha256(board.create_token(&self.owner.caller, "t").await.unwrap().expose_secret()),
            _ if template.contains("/agents/") || action.contains("_agent") => {
                app.agent(&self.owner, &unique("agent"), Role::Member).await.caller.name().into()
            }
            "create_task" | "import_tasks" | "set_webhook" | "create_analysis" | "edit_board" | "invite"
            | "try_example" => "PEN".into(),
            "publish" | "publish_task" => self.draft.to_string(),
            "close" | "close_task" | "{sha256}" => self.submitted.task.to_string(),
            "next-round" | "next_round" => self.to_recheck.review().to_string(),
            "return" | "return_run" => self.submitted.to_string(),
            "submit_review" | "submit_scan" => self.reviewing.to_string(),
            "approve" | "decline" | "rule_on_item" => self.to_approve.id.to_string(),
            _ if template.contains("/runs/") || action.ends_with("_run") || action == "submit_work" => {
                self.active.to_string()
            }
            _ if template.contains("/items/") || action.ends_with("_item") => self.to_recheck.to_string(),
            _ => self.ready.to_string(),
        }
    }

    /// An analysis, or a review of it in the state that the action needs.
    async fn advisory(&self, app: &App, action: &str) -> TaskId {
        let (gateway, owner) = (&app.server.gateway, &self.owner.caller);
        let (task, work) = (input(json!({"title": "t"})), input(json!({"summary": "s"})));
        let subject = app.server.board.create_submitted(owner, app.key, task, work).await.unwrap().id;
        if ["advisory", "preview", "ask_specialists"].contains(&action) {
            return subject;
        }
        let review = gateway.ask(owner, subject, AskForReview::default()).await.unwrap();
        if action == "retry" {
            // Changing the analysis has the dispatch denied.
            app.server.board.edit_task(owner, subject, input(json!({"version": 1, "title": "u"}))).await.unwrap();
        }
        if ["pause", "retry"].contains(&action) {
            gateway
                .approve(owner, review.id, Approval { identity: review.advisory.unwrap().plan.identity })
                .await
                .unwrap();
        }
        review.id
    }

    fn body(template: &str, action: &str) -> Value {
        match action {
            "boards" => json!({"key": unique("B"), "name": "n"}),
            "agents" => json!({"name": unique("agent"), "harness": "h", "boards": ["PEN"]}),
            "mcp" => json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"}),
            "wakes" => json!({"outcome": "no_change"}),
            "tasks" | "import" => json!({"title": "t"}),
            "batch" => json!({"tasks": [{"title": "t"}]}),
            "submit" => json!({"summary": "s"}),
            "disposition" => json!({"action": "accept", "note": "n"}),
            "recheck" => json!({"passed": true, "evidence": "e"}),
            "checkpoint" | "return" | "pass" | "comments" => json!({"note": "n"}),
            "{id}" if template.contains("/tasks/") => json!({"version": 1, "title": "Edited"}),
            _ => json!({}),
        }
    }

    /// Forms pass over fields that they don't know, so one set serves nearly all.
    fn form(&self, action: &str, target: &str) -> Value {
        let name = match action {
            "sign_in" => "operator".into(),
            "set_role" => target.into(),
            _ => unique("name"),
        };
        json!({
            "_target": target, "_page": "/", "_form": "f", "run": target, "secret": target, "name": name, "key": unique("B"),
            "board": "PEN", "boards.0": "PEN", "role": "member", "harness": "h", "label": "l", "current": PASSWORD, "password": PASSWORD,
            "title": "t", "plan": "p", "tasks.0": target, "command": "cancel", "remove": "yes", "version": "1", "note": "n", "summary": "s", "verdict": "approve", "action": "accept", "passed": "true",
            "evidence": "e", "ruling": "approve", "fingerprint": self.to_approve.fingerprint,
        })
    }
}
