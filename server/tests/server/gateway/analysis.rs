//! Files that people hand in: they become project data, and never evidence.

use countersign_protocol::{ReviewMode, limits};
use leptos::server_fn::axum::server_fn_paths;
use reqwest::Method;
use reqwest::multipart::{Form, Part};
use serde_json::{Value, json};

use super::evidence::{fresh, install};
use super::provider::{Provider, no_findings};
use super::rig::Rig;
use crate::app::*;

async fn upload(rig: &Rig, name: &str, bytes: Vec<u8>) -> Reply {
    let fields = [
        ("_target", "PEN"),
        ("_page", "/boards/PEN/new-analysis"),
        ("_form", "create_analysis-PEN"),
        ("_keep", "yes"),
        ("title", "Typed title"),
        ("plan", "Count."),
    ];
    let form = fields.into_iter().fold(Form::new(), |form, (name, text)| form.text(format!("form[{name}]"), text));
    let form = form.percent_encode_noop().part("form[files]", Part::bytes(bytes).file_name(name.to_owned()));
    send(rig.app.browse(Method::POST, "/fn/create_analysis").header("sec-fetch-site", "same-origin").multipart(form))
        .await
}

#[tokio::test]
async fn a_table_reaches_the_model_as_the_same_profile_however_it_was_saved() {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    let saved = "\u{feff}Wells, 2026\t\r\n\r\nwell\tdepth\r\nA\t3,5\r\n\t\r\nB\t\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let mut snapshots = vec![];
    for bytes in [b"well,depth\nA,3.5\nB,NA\n".to_vec(), saved] {
        let subject = upload(&rig, "wells.csv", bytes).await.json()["go_to"].as_str().unwrap().to_owned();
        snapshots.push(rig.app.post(&format!("{subject}/advisory"), json!({})).await.json()["advisory"]["plan"]["snapshot"]["sha256"].take());
    }
    assert!(snapshots[0].is_string() && snapshots[0] == snapshots[1]);
}

#[tokio::test]
async fn a_large_table_is_kept_as_its_profile_and_a_broken_one_loses_nothing_typed() {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    let large = format!("well,note\n{}", format!("A,{}\n", "x".repeat(1_000)).repeat(limits::REQUEST_BYTES / 1_000));
    assert_eq!(upload(&rig, "large.csv", large.clone().into()).await.status, 200);
    assert_eq!(rig.app.get("/tasks/PEN-1").await.json()["runs"][0]["artifacts"][1]["name"], "large.csv.profile.txt");

    let refused = upload(&rig, "broken.csv", large.replacen("\nA,", "\nA,B,", 1).into()).await;
    assert!(refused.status == 422 && refused.text.contains("broken.csv: line 2"), "{refused:?}");
    assert!(rig.page("/boards/PEN/new-analysis").await.contains("value=\"Typed title\""));
    let not_multipart =
        rig.app.browse(Method::POST, "/fn/create_analysis").header("sec-fetch-site", "same-origin").body("x");
    assert_eq!((send(not_multipart).await.status, rig.app.get("/tasks/PEN-2").await.status), (422, 404));
}

/// Offers good evidence, and the path of good evidence, to everything that can be called.
#[tokio::test]
async fn no_route_or_server_function_accepts_evidence_or_a_path_to_it() {
    let rig = Rig::start(Provider::start(0, no_findings).await, "").await;
    let (document, elsewhere) = (fresh(&rig.files.live(), 4), rig.files.evidence.with_file_name("elsewhere.json"));
    install(&document, &elsewhere);
    let (text, subject) =
        (serde_json::to_string(&document).unwrap(), rig.ask(ReviewMode::Sequential).await.subjects[0]);
    for name in ["evidence.json", "../evidence.json", rig.files.evidence.to_str().unwrap()] {
        assert_eq!(upload(&rig, name, text.clone().into()).await.status, 200);
    }
    let names = [
        "evidence",
        "qualifications",
        "review_qualifications",
        "routes",
        "file",
        "path",
        "gateway",
        "consent",
        "stage",
    ];
    let offers =
        [text.as_str(), elsewhere.to_str().unwrap()].map(|offer| Value::from_iter(names.map(|name| (name, offer))));

    let api = json!(countersign::openapi());
    for (template, methods) in api["paths"].as_object().unwrap() {
        let path = template.trim_start_matches("/api/v1").replace("{id}", &subject.to_string()).replace("{key}", "PEN");
        for method in methods.as_object().unwrap().keys().filter(|method| *method != "get") {
            for body in [&offers[0], &offers[1], &serde_json::from_str(&text).unwrap()] {
                let reply = send(rig.app.api(method.to_uppercase().parse().unwrap(), &path).json(body)).await;
                assert!([404, 413, 422].contains(&reply.status), "{method} {path}: {reply:?}");
            }
        }
    }
    // Forms pass over fields that they don't know, so these are judged by their effect.
    for (path, method) in server_fn_paths().filter(|(path, _)| *path != "/fn/sign_out") {
        for mut offer in offers.clone() {
            offer["_target"] = subject.to_string().into();
            let query: Vec<_> = names.iter().map(|name| (name, elsewhere.to_str().unwrap())).collect();
            send(
                rig.app
                    .browse(method.clone(), path)
                    .header("sec-fetch-site", "same-origin")
                    .query(&query)
                    .form(&form(&offer)),
            )
            .await;
        }
    }
    assert_eq!(rig.app.get("/gateway").await.json()["evidence"]["cause"], "missing");
    // One of those forms may have cancelled the first.
    let subject = rig.analysis_by(rig.me()).await;
    assert!(rig.preview(subject).await.plan.is_none() && !rig.files.evidence.exists());

    std::fs::rename(&elsewhere, &rig.files.evidence).unwrap();
    assert_eq!(rig.preview(subject).await.causes, [], "what was offered would have qualified");
}
