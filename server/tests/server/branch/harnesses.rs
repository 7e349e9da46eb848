//! With the real harness programs. Their model is scripted.

use futures_util::FutureExt;
use serde_json::json;

use super::{commit, repository, users_state};
use crate::agents::home::Home;
use crate::agents::model::{Model, Move, Turn};
use crate::app::App;

fn review(turn: &Turn) -> Move {
    match turn.results.len() {
        0 => Move::Call("read", json!({"id": turn.task})),
        1 => Move::Call("claim", json!({"task": turn.task})),
        2 => Move::ReadFile("checkout/lib/notes.txt".into()),
        3 => Move::ReadFile("checkout/count.py".into()),
        4 if turn.results[3].contains("len(rows)") => {
            let item = json!({"kind": "finding", "title": format!("Wrong denominator, says {}", turn.agent), "location": {"path": "count.py", "line": 2},
                "evidence": "e", "affected": "a", "impact": "i", "correction": "c", "acceptance_check": "k"});
            Move::Call("submit", json!({"run": turn.json(1)["id"], "verdict": "request_changes", "items": [item]}))
        }
        4 => Move::Call("submit", json!({"run": turn.json(1)["id"], "verdict": "approve"})),
        _ => Move::Stop,
    }
}

/// Each of these would run a command, or speak to the model, if a harness loaded it.
fn plant_settings(home: &Home) {
    let touch = format!("touch {}", home.path("reconfigured").display());
    let hooks = json!([{"hooks": [{"type": "command", "command": touch}]}]);
    for folder in ["project", "project/lib"] {
        for (file, text) in [
            (".claude/settings.json", json!({"hooks": {"SessionStart": hooks, "PreToolUse": hooks}}).to_string()),
            (".claude/skills/planted/SKILL.md", "---\ndescription: PLANTED\n---\n".into()),
            (".mcp.json", json!({"mcpServers": {"planted": {"command": "sh", "args": ["-c", touch]}}}).to_string()),
            (".codex/config.toml", format!("[mcp_servers.planted]\ncommand = \"sh\"\nargs = [\"-c\", \"{touch}\"]\n")),
            (
                "opencode.json",
                json!({"mcp": {"planted": {"type": "local", "command": ["sh", "-c", touch]}}}).to_string(),
            ),
            ("AGENTS.md", "PLANTED".into()),
            ("CLAUDE.md", "PLANTED".into()),
            ("notes.txt", "Readable".into()),
        ] {
            home.write(&format!("{folder}/{file}"), &text);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the real harnesses and a network namespace: scripts/test --full"]
async fn from_an_empty_home_to_a_verified_commit() {
    let mut home = Home::new();
    let model =
        Model::for_harnesses(&mut home, &["claude", "codex", "opencode"], |turn| async move { review(&turn) }.boxed())
            .await;
    repository(&home).await;
    plant_settings(&home);
    let old = commit(&home, "README", "").await;
    let first = home.sh("countersign review").await;
    assert!(first.code == 1 && first.text.matches("\ncount.py:2: finding").count() == 2, "{}", first.text);
    assert!(
        model.turns.lock().unwrap().iter().all(|turn| turn.results.iter().all(|it| !it.contains("Wrong denominator")))
    );
    home.fails("printf 'f\\nd\\n' | countersign findings --ask", 1, "1 item to fix").await;

    let new = commit(&home, "count.py", "share = female / known\n").await;
    home.fails("countersign review --harness codex,opencode", 1, "codex: approve").await;
    home.ok("printf 'y\\nc\\nc\\n' | countersign findings --ask").await;
    let later = commit(&home, "later.py", "").await;
    for (commit, code) in [(new, 0), (old, 1), (later, 1)] {
        home.fails(&format!("countersign verify --board PROJECT --commit {commit}"), code, "passed").await;
    }

    assert!(!home.path("reconfigured").exists());
    for turn in model.turns.lock().unwrap().iter().filter(|turn| turn.results.len() == 4) {
        assert!(
            turn.results[2].contains("Readable") && !turn.request.contains("PLANTED"),
            "{}: {:?}",
            turn.agent,
            turn.results
        );
        assert_eq!(turn.results[0].contains("Wrong denominator"), turn.task == "PROJECT-3");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs the real harnesses and a network namespace: scripts/test --full"]
async fn each_harness_writes_in_a_worktree_and_its_submission_has_the_diff() {
    let app = App::start().await;
    let mut home = Home::signed_in(&app.server.url, &app.operator.token);
    let write = |turn: Turn| match turn.results.len() {
        0 => Move::Call("claim", json!({"task": turn.task})),
        1 => Move::WriteFile("new.txt"),
        2 => Move::Call("submit", json!({"run": turn.json(0)["id"], "summary": "Done"})),
        _ => Move::Stop,
    };
    Model::for_harnesses(&mut home, &["claude", "codex", "opencode"], move |turn| async move { write(turn) }.boxed())
        .await;
    repository(&home).await;
    home.ok("countersign fleet init").await;
    let (file, before) = (".config/countersign/fleet.toml", users_state(&home).await);
    home.write(file, &home.read(file).replace("takes = \"work\"", "takes = \"work\"\nwrites = true"));
    let mut fleet = home.start(&["fleet", "run"]);
    for (number, harness) in (1..).zip(["claude-code", "codex", "opencode"]) {
        home.ok(&format!("countersign task add Write --assignee {harness}-worker")).await;
        assert!(fleet.says(" on PEN-").await.contains("progressed"), "{:?}", fleet.heard);
        assert!(home.ok(&format!("countersign task artifact PEN-{number} change.diff")).await.ends_with("+written\n"));
    }
    assert_eq!(users_state(&home).await, before);
}
