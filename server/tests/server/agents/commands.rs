use serde_json::Value;

use super::home::Home;
use crate::app::App;

#[tokio::test]
async fn a_whole_job_runs_from_the_shell() {
    let app = App::start().await;
    let home = Home::signed_in(&app.server.url, &app.operator.token);
    let mut events = home.start(&["events", "--follow", "--json"]);
    for name in ["worker", "reviewer"] {
        let agent: Value =
            serde_json::from_str(&home.ok(&format!("countersign agent add {name} --harness {name} --json")).await)
                .unwrap();
        home.install(name, &format!("COUNTERSIGN_TOKEN={} exec countersign \"$@\"", agent["token"].as_str().unwrap()));
    }
    home.fails("worker claim", 1, "nothing for you").await;
    let mut waiting = home.start(&["inbox", "--wait"]);
    home.write("project/counts.txt", "Biscoe 168\r\n");
    home.write("project/items.json", "\u{feff}[{\"kind\": \"note\", \"title\": \"By year too\", \"evidence\": \"e\"}]");
    home.ok("printf 'Line one\\r\\n\\033]0;Line two' | countersign task add 'Count 島' --body-file - --check 'It sums' --label a,b").await;
    waiting.says("Count 島").await;

    for (line, code, saying) in [
        ("countersign task show pen-1", 0, "Brief:\n  Line one\n  \u{fffd}]0;Line two\nChecks: 0. It sums"),
        ("countersign task add Review --subject PEN-1 --blocks-close", 0, "PEN-2 is waiting (Needs PEN-1 submitted)"),
        ("countersign task edit PEN-1 --label --priority 9", 2, "priority must be from 0 to 4"),
        ("countersign task edit PEN-1", 2, "say what to change"),
        ("countersign task edit PEN-1 -p P1 --json", 0, "\"priority\":1"),
        ("countersign task edit PEN-1 --label --json", 0, "\"labels\":[]"),
        ("worker claim --wait 5", 0, "PEN-1-r1 is active"),
        ("reviewer claim PEN-1", 3, "none is free"),
        ("reviewer run release PEN-1-r1", 5, "who alone can write to it"),
        ("worker run checkpoint PEN-1-r1 Halfway", 0, "lease until"),
        ("countersign agent list", 0, "active PEN-1-r1"),
        ("echo Counted | worker run submit PEN-1-r1 --summary-file - --artifact counts.txt", 0, "is submitted"),
        ("countersign task artifact PEN-1 counts.txt", 0, "Biscoe 168\r\n"),
        (
            "countersign agent drain reviewer && countersign task show PEN-2",
            0,
            "Barred by not_author: worker. Paused or draining: reviewer.",
        ),
        ("reviewer claim PEN-2", 3, "You are draining"),
        ("countersign agent resume reviewer && reviewer claim PEN-2", 0, "PEN-2-r1"),
        ("reviewer run submit PEN-2-r1 --verdict approve_with_notes --items items.json", 0, "is submitted"),
        ("countersign item decide PEN-2-r1-i1 track --done-when 'Each year sums'", 0, "is settled, tracked as PEN-3"),
        ("countersign task close PEN-2 && countersign task close PEN-1 --json", 3, "\"code\":\"checks_unverified\""),
        ("countersign task close PEN-1 --verified 0 && countersign task list count", 0, "PEN-1  work  closed"),
        ("countersign task show PEN-9", 4, "no task PEN-9"),
        ("countersign agent revoke worker && worker whoami", 5, "was revoked"),
        ("countersign completions zsh", 0, "next-round"),
    ] {
        home.fails(line, code, saying).await;
    }
    events.says("\"kind\":\"task.closed\"").await;
}

#[tokio::test]
async fn a_saved_token_goes_only_to_its_own_server() {
    let (app, other) = (App::start().await, App::start().await);
    let (home, url) = (Home::new(), app.server.url.clone());
    home.fails("countersign inbox", 5, "countersign login").await;
    home.fails(&format!("echo wrong | countersign login {url}"), 5, "unknown or was revoked").await;
    home.fails(&format!("countersign login {url}"), 2, "no token was given").await;
    home.ok(&format!("echo {} | countersign login {url}/boards/PEN", app.operator.token)).await;
    assert!(home.ok("ls -l ../.config/countersign/login.toml").await.starts_with("-rw-------"));
    home.fails("countersign whoami", 0, "operator (operator)").await;
    home.fails(&format!("COUNTERSIGN_URL={} countersign whoami", other.server.url), 5, "no token for this server")
        .await;
    app.server.stop().await;
    home.fails("countersign whoami", 6, "Is it running?").await;
}
