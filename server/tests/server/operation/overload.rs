use countersign_board::Load;
use countersign_protocol::{Code, Role, limits};
use reqwest::Method;
use serde_json::json;

use crate::app::*;

#[tokio::test]
async fn a_runaway_agent_is_refused_and_nobody_else_is() {
    let app = App::start().await;
    let (mut runaway, other) = (
        app.agent(&app.operator, "runaway", Role::Member).await,
        app.agent(&app.operator, "other", Role::Member).await,
    );
    let under_way: Vec<_> =
        (0..limits::REQUESTS_AT_ONCE).map(|_| app.server.board.queue(Some(&mut runaway.caller)).unwrap()).collect();
    under_way[0].wait(Load::Write { bytes: 1 << 20 }).await.unwrap();

    let refused = send(app.request(Method::GET, "/api/v1/me").bearer_auth(&runaway.token)).await;
    assert_eq!((refused.status, refused.header("retry-after")), (429, "1"));
    app.client(&other).create_task(app.key, &input(json!({"title": "t"}))).await.unwrap();
    drop(under_way);
    app.client(&runaway).me().await.unwrap();
}

#[tokio::test]
async fn when_programs_fill_the_server_they_hear_503_and_a_person_still_gets_through() {
    let app = App::start().await;
    let mut running = Vec::new();
    for number in 0..8 {
        let mut agent = app.agent(&app.operator, &format!("agent-{number}"), Role::Member).await;
        running.push(app.server.board.queue(Some(&mut agent.caller)).unwrap());
        running[number].wait(Load::Write { bytes: 1 << 20 }).await.unwrap();
    }
    let publish = app.browse(Method::POST, "/fn/create_board").header("sec-fetch-site", "same-origin");
    assert_eq!(send(publish.form(&form(&json!({"key": "NEW", "name": "n"})))).await.status, 200);
    let refused = app.post("/boards/PEN/tasks", json!({"title": "t"})).await;
    assert_eq!((refused.status, refused.header("retry-after")), (503, "1"));
    running.clear();
    assert_eq!(app.post("/boards/PEN/tasks", json!({"title": "t"})).await.json()["id"], "PEN-1");
}

#[tokio::test]
async fn waiting_takes_no_turn_and_has_a_limit_of_its_own() {
    let app = App::start().await;
    let agent = app.agent(&app.operator, "agent", Role::Member).await;
    let (client, waiting) = (app.client(&agent), input(json!({"wait": 50})));
    // More than an actor may run at once.
    let claims = futures_util::future::try_join_all((0..100).map(|_| client.claim_next(app.key, &waiting)));
    let tasks = input(json!({"tasks": vec![json!({"title": "t"}); 100]}));
    let (runs, _) = tokio::try_join!(claims, client.create_tasks(app.key, &tasks)).unwrap();
    assert!(runs.iter().all(Option::is_some));

    let follow = || app.server.board.follow(&agent.caller, app.key, 0);
    let _streams = futures_util::future::try_join_all((0..limits::WAITS_AT_ONCE).map(|_| follow())).await.unwrap();
    assert_eq!(client.claim_next(app.key, &waiting).await.unwrap_err().code(), Code::RateLimited);
    client.me().await.unwrap();
}

#[tokio::test]
async fn wrong_passwords_are_limited_alike_for_known_and_unknown_names() {
    let app = App::start().await;
    app.person("other", Role::Member).await;
    let sign_in =
        async |name, password: &str| app.server.board.sign_in(name, password.into()).await.map_err(|it| it.code);
    for name in ["operator", "nobody"] {
        for _ in 0..limits::PASSWORDS_A_MINUTE {
            assert_eq!(sign_in(name, "a guess").await.unwrap_err(), Code::Unauthenticated);
        }
    }
    for name in ["OPERATOR", "nobody"] {
        let request = app.request(Method::POST, "/fn/sign_in").header("sec-fetch-site", "same-origin");
        let refused = send(request.form(&form(&json!({"name": name, "password": PASSWORD})))).await;
        assert_eq!((refused.status, refused.header("retry-after")), (429, "1"));
    }
    sign_in("other", PASSWORD).await.unwrap();
    assert_eq!(send(app.browse(Method::GET, "/boards/PEN")).await.status, 200);
}

#[tokio::test]
async fn bodies_that_would_swell_when_parsed_are_refused() {
    let app = App::start().await;
    let many = format!(r#"{{"labels": [{}0]}}"#, "[],".repeat(limits::REQUEST_VALUES));
    let mcp = app.request(Method::POST, "/mcp").bearer_auth(&app.operator.token);
    let page = |request: reqwest::RequestBuilder| request.header("sec-fetch-site", "same-origin");
    for (request, status) in [
        (app.api(Method::POST, "/boards/PEN/tasks").body(many.clone()), 413),
        (mcp.body(many), 413),
        (page(app.browse(Method::POST, "/fn/create_board")).body("\"&".repeat(limits::REQUEST_VALUES + 1)), 413),
        (app.api(Method::POST, "/boards/PEN/tasks").body(format!(r#"{{"labels": {}"#, "[".repeat(50_000))), 422),
        (page(app.request(Method::POST, "/fn/sign_in")).body("x".repeat(1 << 20)), 401),
        (app.api(Method::GET, "/me").header("x-padding", "x".repeat(100_000)), 431),
        // Inside text they are only characters.
        (app.api(Method::POST, "/boards/PEN/tasks").json(&json!({"title": "t", "body": "\",[{".repeat(60_000)})), 200),
    ] {
        let reply = send(request).await;
        assert_eq!(reply.status, status, "{}", reply.text);
    }
}
