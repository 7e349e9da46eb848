//! The fleet, with shell scripts for harnesses.

use countersign_store::scratch::Scratch;
use serde_json::{Value, json};

use super::home::{Home, Watched, eventually, is_alive, signal};
use crate::app::App;
use crate::process::{finish, on, serve};

const FILE: &str = ".config/countersign/fleet.toml";
const WORKS: &str = r#"countersign claim "$COUNTERSIGN_TASK" && countersign run submit "$COUNTERSIGN_TASK-r1" Done"#;
/// It claims, starts a process of its own, and stays.
const STAYS: &str =
    r#"countersign claim "$COUNTERSIGN_TASK"; sleep 300 & echo $! > ../tool.pid; echo $$ > ../harness.pid; wait"#;

/// A worker and a reviewer for each program, with `limits` for the file's own.
async fn init(home: &Home, programs: &[&str], script: &str, limits: &[(&str, &str)]) -> Watched {
    programs.iter().for_each(|program| home.install(program, script));
    home.ok("countersign fleet init").await;
    home.write(FILE, &limits.iter().fold(home.read(FILE), |text, (old, new)| text.replace(old, new)));
    let mut fleet = home.start(&["fleet", "run"]);
    fleet.says("Watching").await;
    fleet
}

async fn rig(programs: &[&str], script: &str, limits: &[(&str, &str)]) -> (App, Home, Watched) {
    let app = App::start().await;
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    let fleet = init(&home, programs, script, limits).await;
    (app, home, fleet)
}

async fn first_run(home: &Home) -> Value {
    serde_json::from_str(&home.ok("countersign run show PEN-1-r1 --json").await).unwrap()
}

/// Waits until nothing of the harness is left, and gives what became of its run.
async fn aftermath(home: &Home) -> (String, String) {
    let pids = [home.pid("harness.pid").await, home.pid("tool.pid").await];
    eventually(async || (!pids.iter().any(|pid| is_alive(pid))).then_some(())).await;
    let run = eventually(async || Some(first_run(home).await).filter(|run| run["state"] != "active")).await;
    (run["state"].as_str().unwrap().into(), run["feedback"]["note"].as_str().unwrap().into())
}

#[tokio::test]
async fn any_command_becomes_a_harness_with_one_line() {
    let app = App::start().await;
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    home.install("mine", &format!(r#"[ "$1" = --go ] && {WORKS}"#));
    home.fails("countersign fleet init", 2, "fleet add takes any other command").await;
    home.fails("countersign fleet add a --harness mine", 2, "give its command after --").await;
    home.ok("countersign fleet add 'My worker' --harness mine --takes work -- mine --go").await;
    let directory = format!("directory = {}", json!(home.path("project")));
    home.write(
        FILE,
        &(home.read(FILE).replace(&directory, "directory = '~/project'")
            + "[agents.typed]\nharness = 'mine'\ntakes = 'reviews'"),
    );
    home.fails("countersign fleet status", 2, "run countersign fleet add typed --harness mine").await;
    home.ok("countersign fleet add typed --harness mine && countersign task add Count").await;
    let mut fleet = home.start(&["fleet", "run"]);
    fleet.says("Watching 2 agents").await;
    fleet.says("My worker on").await;
    assert_eq!(first_run(&home).await["state"], "submitted");
}

#[tokio::test]
async fn one_slot_wakes_one_agent_which_gets_its_own_token_and_no_other() {
    let usage = r#"echo '{"type":"result","total_cost_usd":0.25,"usage":{"input_tokens":90,"output_tokens":10}}'"#;
    let script = format!("{{ echo \"$@\"; env; }} >> ../seen; {WORKS}; {usage}");
    let (app, home, mut fleet) =
        rig(&["claude", "codex"], &script, &[("harness = \"codex\"", "harness = \"claude-code\"")]).await;
    assert!(home.ok("countersign fleet status").await.contains("The fleet is running") && home.read("seen").is_empty());

    app.post("/boards/PEN/tasks", json!({"title": "$(touch ../owned) `touch ../owned`"})).await;
    assert!(fleet.says(" on PEN-1: ").await.contains("progressed"));
    assert_eq!(fleet.interrupt().await, Some(0));
    let (seen, tokens) = (home.read("seen"), home.read(".config/countersign/fleet.tokens.toml"));
    let known: Vec<&str> = tokens
        .split('"')
        .skip(1)
        .step_by(2)
        .chain([app.operator.token.as_str()])
        .filter(|token| seen.contains(token))
        .collect();
    assert_eq!(
        (seen.matches("COUNTERSIGN_TASK=").count(), known.len(), seen.matches("cs_").count()),
        (1, 1, 1),
        "{seen}"
    );
    assert!(seen.contains("-worker, an agent") && seen.contains("--tools Read,Grep,Glob\n") && !seen.contains("owned"));
    home.fails(
        "countersign fleet status",
        0,
        "wakes 1 (cap 100), tokens 100 (cap 50,000,000), cost $0.25 (cap $20.00)",
    )
    .await;
}

#[tokio::test]
async fn a_lease_is_kept_while_the_harness_lives_and_its_run_fails_when_it_dies() {
    let (app, home, mut fleet) = rig(&["codex"], STAYS, &[]).await;
    app.post("/boards/PEN/tasks", json!({"title": "t", "lease_seconds": 4, "attempt_limit": 1})).await;
    let harness = home.pid("harness.pid").await;
    tokio::time::sleep(std::time::Duration::from_secs(6)).await;
    assert_eq!(first_run(&home).await["state"], "active");
    signal("KILL", &harness);
    assert_eq!(aftermath(&home).await, ("failed".into(), "The harness died (signal: 9 (SIGKILL)).".into()));
    assert!(fleet.says("on PEN-1: failed").await.contains("unknown tokens, cost unknown"));
}

#[tokio::test]
async fn however_a_wake_is_ended_it_leaves_no_process_and_no_slot() {
    for (ending, state, why) in [
        ("kill", "failed", "fleet was killed"),
        ("interrupt", "released", "fleet was stopped"),
        ("pause", "released", "was paused"),
        ("time", "failed", "time limit of 5 s"),
    ] {
        let (app, home, mut fleet) =
            rig(&["codex"], STAYS, &[("1800", if ending == "time" { "5" } else { "1800" })]).await;
        app.post("/boards/PEN/tasks", json!({"title": "t", "attempt_limit": 1})).await;
        home.pid("harness.pid").await;
        match ending {
            "kill" => fleet.child.kill().await.unwrap(),
            "interrupt" => drop(fleet.interrupt().await),
            "pause" => drop(home.ok("countersign agent pause codex-worker").await),
            _ => {}
        }
        let (ended_as, note) = aftermath(&home).await;
        assert!(ended_as == state && note.contains(why), "{ending}: {ended_as}, {note}");
    }
}

#[tokio::test]
async fn a_run_that_outlived_its_harness_while_the_server_was_dead_fails_once_it_is_back() {
    let scratch = Scratch::new().await;
    let (server, url) = serve(&mut on(&scratch, &["serve"]));
    let access: Value =
        serde_json::from_str(&finish(on(&scratch, &["admin", "add-operator", "operator", "--json"])).await.text)
            .unwrap();
    let home = Home::signed_in(&url, access["token"].as_str().unwrap());
    home.ok("countersign board create PEN Penguins && countersign task add t --attempt-limit 1").await;
    let mut fleet = init(&home, &["codex"], STAYS, &[]).await;
    let harness = home.pid("harness.pid").await;
    drop(server);
    fleet.says("keeps trying").await;
    signal("KILL", &harness);
    let _server = serve(&mut on(&scratch, &["serve", "--listen", url.trim_start_matches("http://")]));
    assert_eq!(aftermath(&home).await.0, "failed");
}

#[tokio::test]
async fn a_wake_that_changes_nothing_backs_off_and_caps_outlast_a_restart() {
    let churns = r#"echo woke >> ../wakes; countersign claim "$COUNTERSIGN_TASK" && countersign run release "$COUNTERSIGN_TASK-r1""#;
    let (app, home, mut fleet) = rig(&["codex"], churns, &[("wakes_per_day = 100", "wakes_per_day = 2")]).await;
    app.post("/boards/PEN/tasks/batch", json!({"tasks": [{"title": "a"}, {"title": "b"}, {"title": "c"}]})).await;
    for line in ["on PEN-1: no change", "rests for 5 s", "on PEN-2: no change", "rests for 10 s"] {
        fleet.says(line).await;
    }
    home.fails("countersign fleet run", 2, "running already").await;
    fleet.interrupt().await;
    home.start(&["fleet", "run"]).says("reached its cap of wakes_per_day, 2").await;
    assert_eq!(home.read("wakes"), "woke\nwoke\n");
}

#[tokio::test]
async fn any_command_can_be_a_harness_and_no_more_run_at_once_than_allowed() {
    let custom = "[harnesses.script]\ncommand = [\"work\", \"{url}\"]\n\n[limits]\nconcurrent_wakes = 1";
    let app = App::start().await;
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    home.install("work", &format!("echo \"in $1\" >> ../trace; {WORKS}; sleep 0.3; echo out >> ../trace"));
    let edits = [
        ("[limits]\nconcurrent_wakes = 4", custom),
        ("harness = \"codex\"", "harness = \"script\""),
        ("\"reviews\"", "\"any\""),
    ];
    let mut fleet = init(&home, &["codex"], "exit 1", &edits).await;
    app.post("/boards/PEN/tasks/batch", json!({"tasks": [{"title": "a"}, {"title": "b"}]})).await;
    fleet.says("progressed").await;
    fleet.says("progressed").await;
    assert_eq!(home.read("trace"), format!("in {}\nout\n", app.server.url).repeat(2));
}

#[tokio::test]
async fn what_keeps_a_fleet_from_starting_is_named() {
    let app = App::start().await;
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    home.fails("countersign fleet run", 2, "countersign fleet init makes one").await;
    home.fails("countersign fleet init", 2, "none of claude, codex and opencode is on PATH").await;
    home.install("codex", "exit 1");
    home.ok("countersign fleet init").await;
    home.fails("countersign fleet init", 2, "exists already").await;

    let tokens = ".config/countersign/fleet.tokens.toml";
    let persons = format!("codex-reviewer = \"{}\" #", app.operator.token);
    for (file, old, new, cause) in [
        (FILE, "takes", "tackes", "unknown field `tackes`"),
        (FILE, "[limits]", "[limits", "fleet.toml: line 5"),
        (FILE, "\"codex\"", "\"kodex\"", "define it under [harnesses.kodex]"),
        (FILE, "\"codex\"", "\"opencode\"", "the program opencode is not installed"),
        (tokens, "cs_", "cs_0", "the server refuses the token for codex-reviewer"),
        (tokens, "codex-reviewer =", &persons, "belongs to operator"),
    ] {
        let good = home.read(file);
        home.write(file, &good.replace(old, new));
        home.fails("countersign fleet run", 2, cause).await;
        home.write(file, &good);
    }
}
