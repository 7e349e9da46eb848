//! A fleet whose agents may write.

use serde_json::json;

use super::{repository, users_state};
use crate::agents::home::{Home, Watched};
use crate::app::App;

async fn fleet(app: &App, agents: usize, script: &str) -> (Home, Watched) {
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    repository(&home).await;
    home.write("project/mine.txt", "Uncommitted");
    home.install("writer", &format!("countersign claim \"$COUNTERSIGN_TASK\" || exit\n{script}"));
    let mut file = format!(
        "url = \"{}\"\ndirectory = \"project\"\nlimits.concurrent_wakes = 8\nharnesses.writer.command = [\"writer\"]\n",
        app.server.url
    );
    let mut tokens = String::new();
    for name in (0..agents).map(|number| format!("agent{number}")) {
        file += &format!("agents.{name} = {{harness = \"writer\", takes = \"work\", writes = true}}\n");
        tokens += &format!(
            "{name} = \"{}\"\n",
            app.agent(&app.operator, &name, countersign_protocol::Role::Member).await.token
        );
    }
    home.write("fleet.toml", &file);
    home.write("fleet.tokens.toml", &tokens);
    let mut fleet = home.start(&["fleet", "run", "--file", "../fleet.toml"]);
    fleet.says("Watching").await;
    (home, fleet)
}

#[tokio::test]
async fn eight_agents_write_one_file_at_once_and_disturb_nobody() {
    let app = App::start().await;
    let script = r#"echo "$COUNTERSIGN_TASK" > count.py; touch "$HOME/$COUNTERSIGN_TASK.in"
        until set -- "$HOME"/*.in; [ $# = 8 ]; do sleep 0.05; done
        countersign run submit "$COUNTERSIGN_TASK-r1" Done"#;
    let (home, mut fleet) = fleet(&app, 8, script).await;
    let before = users_state(&home).await;
    app.post("/boards/PEN/tasks/batch", json!({"tasks": vec![json!({"title": "Write"}); 8]})).await;
    for _ in 0..8 {
        assert!(fleet.says(" on PEN-").await.contains("progressed"), "{:?}", fleet.heard);
    }
    for task in (1..=8).map(|number| format!("PEN-{number}")) {
        let run = app.get(&format!("/runs/{task}-r1")).await.json();
        let (commit, agent) = (run["revision"].as_str().unwrap(), run["actor"].as_str().unwrap());
        assert_eq!(
            home.ok(&format!("git show {commit}:count.py; git rev-parse countersign/{task}-{agent}")).await,
            format!("{task}\n{commit}\n")
        );
        let diff = home.ok(&format!("countersign task artifact {task} change.diff")).await;
        assert!(diff.ends_with(&format!("+{task}\n")) && !diff.contains("mine.txt"), "{diff}");
    }
    assert_eq!((users_state(&home).await, home.ok("git worktree list").await.lines().count()), (before, 1));
}

#[tokio::test]
async fn unsubmitted_work_stays_and_the_next_wake_carries_on_from_it() {
    let app = App::start().await;
    let script = r#"if [ -e half.py ]; then echo b > rest.py; countersign run submit PEN-1-r2 Done; else echo a > half.py; exit 1; fi"#;
    let (home, mut fleet) = fleet(&app, 1, script).await;
    app.post("/boards/PEN/tasks", json!({"title": "Write"})).await;
    fleet.says("holds work that is not submitted").await;
    assert_eq!(home.read("fleet.worktrees/PEN-1-agent0/half.py"), "a\n");
    app.post("/tasks/PEN-1/comments", json!({"note": "Try again"})).await;
    fleet.says("progressed").await;
    let diff = home.ok("countersign task artifact PEN-1 change.diff").await;
    assert!(diff.contains("b/half.py") && diff.contains("b/rest.py"), "{diff}");
}
