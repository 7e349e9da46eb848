//! Checks `matrix.txt` against the server, cell by cell.

mod stage;

use std::collections::{BTreeMap, BTreeSet};

use countersign_protocol::Role;
use leptos::server_fn::axum::server_fn_paths;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use crate::app::*;
use crate::gateway::provider::Reply::Hang;
use crate::gateway::provider::{Provider, no_findings};
use crate::gateway::rig::Rig;
use stage::Stage;

/// For each route, what each kind of actor gets.
fn matrix() -> Vec<(String, Vec<(&'static str, &'static str)>)> {
    let mut lines = include_str!("matrix.txt").lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    let actors: Vec<&str> = lines.next().unwrap().split_whitespace().skip(1).collect();
    let row = |line: &'static str| {
        let words: Vec<&str> = line.split_whitespace().collect();
        assert_eq!(words.len(), 2 + actors.len(), "{line}");
        (words[..2].join(" "), actors.iter().copied().zip(words[2..].iter().copied()).collect())
    };
    lines.map(row).collect()
}

#[tokio::test]
async fn the_matrix_lists_exactly_the_routes_that_exist() {
    let document = json!(countersign::openapi());
    let api = document["paths"].as_object().unwrap().iter().flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| format!("{} {path}", method.to_uppercase()))
    });
    let functions = server_fn_paths().map(|(path, method)| format!("{method} {path}"));
    let pages = leptos_axum::generate_route_list(countersign_app::App);
    let others = pages.iter().map(|page| page.path()).chain(countersign::PLAIN_ROUTES).chain(["/api/v1/openapi.json"]);

    let existing: BTreeSet<String> =
        api.chain(functions).chain(["POST /mcp".into()]).chain(others.map(|path| format!("GET {path}"))).collect();
    let listed: BTreeSet<String> = matrix().into_iter().map(|(route, _)| route).collect();
    assert_eq!(existing.symmetric_difference(&listed).collect::<Vec<_>>(), Vec::<&String>::new());
}

#[tokio::test(flavor = "multi_thread")]
async fn every_actor_gets_what_the_matrix_says() {
    // Reviews stay running, for the routes that need one. The connection test gets its answer.
    let provider = Provider::start(0, |call| if call.message(1) == "Hello." { no_findings(call) } else { Hang }).await;
    let Rig { app, files: _files, .. } = Rig::start(provider, "").await;
    let mut cast = cast(&app).await;
    let mut stage = Stage::set(&app, &cast).await;
    let mut wrong = Vec::new();
    for (route, cells) in matrix() {
        for (actor, expected) in cells {
            let outcome = call(&app, &stage, &route, actor, &cast).await;
            if outcome != expected {
                wrong.push(format!("{route} as {actor}: {outcome}, not {expected}"));
            }
            if outcome == "ok" && !route.starts_with("GET") {
                // Some routes end the session that called them.
                if let Some(login) =
                    cast.get_mut(actor).filter(|_| route.ends_with("sign_out") || route.ends_with("change_password"))
                {
                    *login =
                        crate::app::login(&app.server, app.server.board.sign_in(actor, PASSWORD.into()).await.unwrap())
                            .await;
                }
                stage = Stage::set(&app, &cast).await;
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

type Cast = BTreeMap<&'static str, Login>;

async fn cast(app: &App) -> Cast {
    let mut cast = Cast::from([("operator", app.operator.clone())]);
    for (name, role) in [("outsider", Role::Viewer), ("viewer", Role::Viewer), ("maintainer", Role::Maintainer)] {
        cast.insert(name, app.person(name, role).await);
    }
    app.server.board.set_role(&app.operator.caller, app.key, "outsider", None).await.unwrap();
    for name in ["member", "holder", "owner"] {
        cast.insert(name, app.person(name, Role::Member).await);
    }
    for (name, role) in [("agent", Role::Member), ("ci", Role::Viewer)] {
        cast.insert(name, app.agent(&app.operator, name, role).await);
    }
    cast
}

/// Sends a request that would succeed for the right actor, and names what came of it.
async fn call(app: &App, stage: &Stage, route: &str, actor: &str, cast: &Cast) -> String {
    let (method, template) = route.split_once(' ').unwrap();
    let is_api = template.starts_with("/api/") || template == "/mcp";
    let (path, body) = stage.request(app, route).await;
    let mut request = app.request(method.parse().unwrap(), &path).header("sec-fetch-site", "same-origin");
    request = match (method, is_api) {
        ("GET", _) => {
            request.header("accept", if template.starts_with("/fn/") { "application/json" } else { "text/html" })
        }
        (_, true) => request.header("accept", "application/json, text/event-stream").json(&body),
        _ if countersign_app::UPLOADS.contains(&template) => {
            let fields = form(&body)
                .into_iter()
                .fold(Form::new().percent_encode_noop(), |form, (name, text)| form.text(name, text));
            // It passes for a text, a Beads issue and a SARIF log.
            let file = json!({"title": "t", "version": "2.1.0", "runs": [{"results": []}]});
            request.multipart(fields.part("form[file]", Part::text(file.to_string()).file_name("file.json")))
        }
        (_, false) => request.form(&form(&body)),
    };
    let operator = &cast["operator"];
    let session = |login: &Login| app.cookie(login.session.as_ref().unwrap_or(&login.token));
    request = match (actor, is_api) {
        ("nobody", _) => request,
        ("swapped", true) => {
            request.header("cookie", session(operator)).bearer_auth(operator.session.as_ref().unwrap())
        }
        ("swapped", false) => request.header("cookie", app.cookie(&operator.token)).bearer_auth(&operator.token),
        (_, true) => request.bearer_auth(&cast[actor].token),
        (_, false) => request.header("cookie", session(&cast[actor])),
    };

    let response = request.send().await.unwrap();
    let location = response.headers().get("location").map(|location| location.to_str().unwrap());
    match (response.status().as_u16(), location) {
        (302, Some(location)) if location.starts_with("/sign-in") => "401".into(),
        (200 | 204 | 302, _) => "ok".into(),
        (status, _) => {
            let text = response.text().await.unwrap();
            match serde_json::from_str::<Value>(&text).unwrap_or_default()["code"].as_str() {
                Some("in_person_required") => "IP".into(),
                _ if [401, 403, 404].contains(&status) => status.to_string(),
                _ => text,
            }
        }
    }
}
