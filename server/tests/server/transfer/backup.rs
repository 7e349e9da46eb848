use countersign::Server;
use countersign_client::Client;
use countersign_protocol::*;
use countersign_store::scratch::Scratch;
use countersign_store::{Location, Store, values};
use serde_json::json;

use super::Record;
use crate::app::*;
use crate::process::{Finished, countersign, finish, on};

async fn run(scratch: &Scratch, command: &str, file: &std::path::Path) -> Finished {
    finish(on(scratch, &[command, file.to_str().unwrap()])).await
}

async fn serve(location: &Location) -> Server {
    Server::start(location, ([127, 0, 0, 1], 0).into(), None, Default::default()).await.unwrap()
}

/// One task's whole life: six events.
async fn reviewed_task(owner: &Client, reviewer: &Client, key: BoardKey) {
    let task = owner
        .create_task(key, &input(json!({"title": "Review", "body": "Findable words", "kind": "review"})))
        .await
        .unwrap()
        .id;
    let run = reviewer.claim(task, &Claim::default()).await.unwrap().id;
    reviewer.checkpoint(run, &"Halfway".into()).await.unwrap();
    let review = json!({"verdict": "approve", "items": [{"kind": "note", "title": "t", "evidence": "e"}], "artifacts": [{"name": "a", "text": task}]});
    reviewer.submit(run, &input(review)).await.unwrap();
    owner.decide(run.item(1), &input(json!({"action": "accept", "note": "n"}))).await.unwrap();
    owner.close(task, &Close::default()).await.unwrap();
}

/// On PostgreSQL, it also moves from there to SQLite and back.
#[tokio::test(flavor = "multi_thread")]
async fn a_backup_under_load_restores_one_moment_whole() {
    let (app, files) = (App::start().await, tempfile::tempdir().unwrap());
    let (owner, reviewer) =
        (app.client(&app.operator), app.client(&app.agent(&app.operator, "reviewer", Role::Member).await));
    let (first, second, between) =
        (files.path().join("first.gz"), files.path().join("second.gz"), files.path().join("between"));
    let busy = futures_util::future::join_all((0..6).map(|_| async {
        loop {
            reviewed_task(&owner, &reviewer, app.key).await;
        }
    }));
    let backing_up = async {
        for _ in 0..5 {
            reviewed_task(&owner, &reviewer, app.key).await;
        }
        run(&app.scratch, "backup", &first).await
    };
    let made = tokio::select! { made = backing_up => made, _ = busy => unreachable!() };
    assert_eq!(made.code, 0, "{}", made.text);

    let scratch = Scratch::new().await;
    for (command, file) in [("restore", &first), ("backup", &second)] {
        assert_eq!(
            finish(countersign(&[command, file.to_str().unwrap(), "--data", between.to_str().unwrap()])).await.code,
            0
        );
    }
    assert_eq!(run(&scratch, "restore", &second).await.code, 0);
    let restored = serve(&scratch.location).await;
    let client = Client::new(&restored.url, app.operator.token.as_str()).unwrap();
    let (copy, original) = (Record::of(&client, "PEN").await, Record::of(&owner, "PEN").await);

    assert_eq!((&copy.events[..], copy.seq), (&original.events[..copy.events.len()], copy.events.len() as i64));
    for (task, later) in copy.tasks.iter().zip(&original.tasks) {
        let checkpoints: usize = task.runs.iter().map(|run| run.checkpoints.len()).sum();
        let steps = 1
            + task.runs.len()
            + checkpoints
            + task.items.len()
            + task.items.iter().map(|it| it.history.len()).sum::<usize>()
            + usize::from(task.state.is_final());
        assert_eq!(
            steps,
            copy.events.iter().filter(|event| event.task == Some(task.id)).count(),
            "{} is of another moment than the log",
            task.id
        );
        assert!(!task.state.is_final() || task == later);
    }
    assert!(
        copy.tasks.len() > 5 && copy.artifacts.len() == copy.tasks.iter().map(|task| task.items.len()).sum::<usize>()
    );
    assert_eq!(
        client.tasks(app.key, &input(json!({"q": "findable", "limit": 1000}))).await.unwrap().items.len(),
        copy.tasks.len()
    );
    restored.board.sign_in("operator", PASSWORD.into()).await.unwrap();
    reviewed_task(&client, &client, app.key).await;
}

#[tokio::test]
async fn nothing_is_overwritten_and_half_a_backup_restores_nothing() {
    let (app, files, empty) = (App::start().await, tempfile::tempdir().unwrap(), Scratch::new().await);
    let (whole, half) = (files.path().join("whole.gz"), files.path().join("half.gz"));
    let fails = async |scratch, command, file, saying: &str| {
        let finished = run(scratch, command, file).await;
        assert!(finished.code == 1 && finished.text.contains(saying), "{finished:?}");
    };
    fails(&empty, "backup", &whole, "no Countersign database").await;
    run(&app.scratch, "backup", &whole).await;
    fails(&app.scratch, "backup", &whole, "exists already").await;
    fails(&app.scratch, "restore", &whole, "has accounts already").await;
    let bytes = std::fs::read(&whole).unwrap();
    std::fs::write(&half, &bytes[..bytes.len() - 4]).unwrap();
    fails(&empty, "restore", &half, "cut short").await;
    assert_eq!(run(&empty, "restore", &whole).await.code, 0);
}

#[tokio::test]
async fn several_servers_can_create_a_database_at_once_and_none_opens_a_newer_one() {
    let scratch = Scratch::new().await;
    let stores = futures_util::future::join_all((0..4).map(|_| scratch.open())).await;
    stores[0].tamper("UPDATE _sqlx_migrations SET version = $1", values![99_i64]).await;
    let refused = finish(on(&scratch, &["serve", "--listen", "127.0.0.1:0"])).await;
    assert!(refused.code == 1 && refused.text.contains("format 99"), "{refused:?}");
    let row = stores[0]
        .reader()
        .one("SELECT COUNT(*), MAX(stamped_at) FROM _sqlx_migrations, installation", vec![])
        .await
        .unwrap();
    assert_eq!((row.int(0).unwrap(), row.optional_int(1).unwrap()), (1, None));
}

/// Until format 1 is released, `COUNTERSIGN_TEST_REGENERATE=1` writes these files anew.
#[tokio::test]
async fn the_checked_in_data_of_format_1_opens_whole() {
    let kept = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/format-1");
    if std::env::var_os("COUNTERSIGN_TEST_REGENERATE").is_some() {
        regenerate(&kept).await;
    }
    let (restored, copied) = (Scratch::new().await, tempfile::tempdir().unwrap());
    assert_eq!(run(&restored, "restore", &kept.join("backup.gz")).await.code, 0);
    std::fs::copy(kept.join("countersign.db"), copied.path().join("countersign.db")).unwrap();
    let expected = Record::parse(&std::fs::read_to_string(kept.join("record.jsonl")).unwrap());
    assert!(expected.tasks.iter().any(|task| !task.items.is_empty()) && !expected.artifacts.is_empty());
    for location in [restored.location.clone(), Location::Sqlite(copied.path().into())] {
        let server = serve(&location).await;
        let operator = login(&server, server.board.sign_in("operator", PASSWORD.into()).await.unwrap()).await;
        assert_eq!(Record::of(&Client::new(&server.url, operator.token).unwrap(), "PEN").await, expected);
    }
}

/// The example as far as its scripts go, and an imported task.
async fn regenerate(kept: &std::path::Path) {
    let app = App::start().await;
    let client = &app.client(&app.operator);
    let cast =
        countersign_demo::Cast::hire(app.key, client, |agent| async move { client.register_agent(&agent).await })
            .await
            .unwrap();
    cast.play(&countersign_demo::Table::penguins(), Default::default(), &|_| ()).await.unwrap();
    let options = ImportOptions { format: Some(ImportFormat::Csv), preview: false };
    client.import(app.key, &options, "ID,Title,Comment,Team\nA-1,Imported,A comment,Data\n".into()).await.unwrap();
    let _ = std::fs::remove_dir_all(kept);
    std::fs::create_dir_all(kept).unwrap();
    std::fs::write(kept.join("record.jsonl"), super::export(client, "/boards/PEN", ExportFormat::Jsonl).await).unwrap();
    let store = Store::open(&app.scratch.location).await.unwrap();
    store.tamper("DELETE FROM credentials", vec![]).await;
    run(&app.scratch, "backup", &kept.join("backup.gz")).await;
    store.reader().execute("VACUUM INTO $1", values![kept.join("countersign.db").to_str().unwrap()]).await.unwrap();
}
