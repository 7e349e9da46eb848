use countersign_client::Error;
use countersign_protocol::*;
use serde_json::{Value, json};

use super::{Record, export};
use crate::app::*;

async fn import(app: &App, key: &str, format: ImportFormat, file: impl Into<Vec<u8>>) -> Result<ImportReport, Error> {
    app.client(&app.operator)
        .import(key.parse().unwrap(), &ImportOptions { format: Some(format), preview: false }, file.into())
        .await
}

fn lines(issues: &[Value]) -> String {
    issues.iter().map(|issue| format!("{issue}\n")).collect()
}

fn omitted(report: &ImportReport) -> Vec<(&str, u32)> {
    report.omissions.0.iter().map(|it| (it.what.split([' ', ',']).take(3).last().unwrap(), it.count)).collect()
}

/// What an import decides of each task, whichever board it is on.
async fn shape(app: &App, key: &str) -> Value {
    let numbers = |ids: &[TaskId]| Vec::from_iter(ids.iter().map(|id| id.number));
    let tasks = Record::of(&app.client(&app.operator), key).await.tasks;
    tasks
        .iter()
        .map(|it| json!([it.title, it.body, it.column, it.priority, it.labels, it.checks, numbers(&it.depends_on)]))
        .collect()
}

#[tokio::test]
async fn beads_arrive_as_history_and_open_work_is_claimed_in_order() {
    let app = App::start().await;
    let (client, link) = (app.client(&app.operator), |id: &str, kind: &str| json!({"depends_on_id": id, "type": kind}));
    let file = lines(&[
        json!({"id": "b-1", "title": "Ship", "status": "open", "priority": 0, "dependencies": [link("b-2", "blocks"), link("b-3", "blocks"), link("b-9", "blocks")]}),
        json!({"id": "b-2", "title": "Build", "status": "in_progress", "priority": 3, "description": "D", "design": "E", "labels": ["x"], "assignee": "someone",
            "dependencies": [link("b-1", "parent-child"), link("b-1", "blocks")], "comments": [{"author": "operator", "text": "Approved", "created_at": "2026-01-02T03:04:05+01:00"}]}),
        json!({"id": "b-3", "title": "Plan", "status": "closed", "closed_at": "2026-01-01T00:00:00Z"}),
        json!({"id": "b-4", "title": "Gone", "status": "tombstone"}),
        json!({"id": "b-5", "title": "Fleeting", "ephemeral": true}),
    ]);
    let preview = client
        .import(app.key, &ImportOptions { format: Some(ImportFormat::Beads), preview: true }, file.clone().into())
        .await
        .unwrap();
    assert_eq!(shape(&app, "PEN").await, json!([]));
    let report = import(&app, "PEN", ImportFormat::Beads, file.clone()).await.unwrap();
    assert_eq!(ImportReport { preview: false, ..preview }, report);
    assert_eq!([report.tasks, report.finished, report.dependencies, report.links, report.comments], [3, 1, 2, 1, 1]);
    assert_eq!(omitted(&report), [("way", 1), ("Tombstones", 1), ("records", 1), ("would", 1), ("a", 1)]);

    let build = client.task(app.key.task(2)).await.unwrap();
    let imported = build.imported.unwrap();
    assert_eq!(
        (&build.body[..], &build.comments[0].by[..], build.runs.len()),
        ("D\n\n## Design\n\nE", "imported/operator", 0)
    );
    assert!(imported.facts.contains("assignee: someone") && imported.links[0].task == Some(app.key.task(1)));

    let more = file
        + &lines(&[json!({"id": "b-6", "title": "Announce", "priority": 0, "dependencies": [link("b-1", "blocks")]})]);
    let again = import(&app, "PEN", ImportFormat::Beads, more).await.unwrap();
    assert_eq!((again.tasks, again.already_there), (1, 3));
    for number in [2, 1, 4] {
        let run = client.claim_next(app.key, &Waiting::default()).await.unwrap().unwrap();
        assert_eq!(client.finish(run.task, &Remark::default()).await.unwrap().id.number, number);
    }
}

#[tokio::test]
async fn a_table_as_it_is_really_saved_gives_the_same_board() {
    let app = App::start().await;
    let clean = "ID,Title,Description,Status,Priority,Labels,Depends on\n1,Zählen,\"Two\nlines\",Done,High,\"a, b\",\n2,Sum,,Todo,,,1\n";
    let untidy = "\u{feff}Backlog;;;;;;\r\n\r\nid;TITLE; description ;status;PRIORITY;labels;depends_on\r\n1;Zählen;\"Two\r\nlines\";DONE;high;a, b;\r\n;;;;;;\r\n2;Sum ;;todo;;;1\r\n";
    let utf16: Vec<u8> = untidy.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let jira = "Summary,Issue key,Issue id,Status,Status Category,Priority,Labels,Labels,Description,Outward issue link (Blocks)\n\
                Zählen,J-1,101,Erledigt,Done,High,a,b,\"Two\nlines\",J-2\nSum,J-2,102,To Do,To Do,Medium,,,,\n";
    let linear = "ID,Team,Title,Description,Status,Priority,Labels,Completed,Blocked by,Roadmaps\n\
                  L-1,T,Zählen,\"Two\nlines\",Shipped,High,\"a, b\",Fri Oct 02 2026 17:00:00 GMT+0200 (CEST),\nL-2,T,Sum,,Backlog,No priority,,,L-1\n";
    let expected =
        json!([["Zählen", "Two\nlines", "closed", 1, ["a", "b"], [], []], ["Sum", "", "ready", 2, [], [], [1]]]);
    for (index, file) in
        [clean.as_bytes(), untidy.as_bytes(), &utf16, jira.as_bytes(), linear.as_bytes()].into_iter().enumerate()
    {
        let key = format!("B{index}");
        app.post("/boards", json!({"key": key, "name": "n"})).await;
        assert_eq!(omitted(&import(&app, &key, ImportFormat::Csv, file).await.unwrap()), []);
        assert_eq!(
            (import(&app, &key, ImportFormat::Csv, file).await.unwrap().tasks, shape(&app, &key).await),
            (0, expected.clone()),
            "{key}"
        );
    }
    let from_linear = Record::of(&app.client(&app.operator), "B4").await.tasks;
    assert_eq!(from_linear[0].finished_at, "2026-10-02T15:00:00Z".parse().ok());
    // Another file's row 1 is another task, and an unknown status is not for agents to take.
    let another = import(&app, "B0", ImportFormat::Csv, "ID,Title,Status\n1,Another,Parked\n").await.unwrap();
    assert_eq!(omitted(&another), [("", 1), ("count", 1)]);
    let github = "Title\tURL\tAssignees\tStatus\tLabels\nFix it\thttps://example.com/o/r/issues/7\t\tDone\tbug\n";
    import(&app, "B0", ImportFormat::Csv, github).await.unwrap();
    let added = shape(&app, "B0").await;
    assert_eq!((&added[2][2], &added[3][2]), (&json!("draft"), &json!("closed")));
}

#[tokio::test]
async fn a_broken_file_names_its_line_and_changes_nothing() {
    use ImportFormat::*;
    let app = App::start().await;
    for (format, file, says) in [
        (Csv, "Title,Labels\nA,x\n,y\n".to_owned(), "line 3: its title is required"),
        (Csv, "Title,Labels\nA,x\nB,\"y\nC,z\n".into(), "line 3: it opens a quotation mark"),
        (Csv, "ID,Title\nA-1,x\nA-1,y\n".into(), "line 3: its id, A-1, is on line 2 too"),
        (Csv, "Island,Rows\nDream,124\n".into(), "no column named Title"),
        (Csv, format!("Title\n{}", "a\n".repeat(200_001)), "200,000 tasks"),
        (Beads, "{\"title\": \"A\"}\n{\"title\": \"B\n".into(), "line 2: each line must be one JSON object"),
        (Beads, "{\"title\": \"A\"}\n\n{\"title\": \"B\", \"labels\": 7}\n".into(), "line 3: its labels is wrong"),
        (Beads, "{\"title\": \"A\\u0000\"}\n".into(), "NUL"),
        (Beads, String::new(), "no tasks"),
    ] {
        let refusal = import(&app, "PEN", format, file).await.unwrap_err().to_string();
        assert!(refusal.contains(says), "{refusal}");
    }
    assert_eq!(shape(&app, "PEN").await, json!([]));
}

#[tokio::test]
async fn an_exported_cell_is_never_a_formula_and_comes_back_unchanged() {
    let app = App::start().await;
    for text in ["=1+1", "+1", "-1", "@SUM(A1)", "'quoted", "'=both", "\t=tab", "a,\"b\""] {
        let task = json!({"title": text, "body": text, "labels": [text, "plain"], "checks": [text.trim()]});
        app.post("/boards/PEN/tasks", task).await;
    }
    app.post("/boards/PEN/tasks", json!({"title": "Last", "depends_on": ["PEN-1", "PEN-2"], "priority": 0})).await;
    let file = export(&app.client(&app.operator), "/boards/PEN", ExportFormat::Csv).await;
    let mut table = countersign_exchange::TableReader::new(file.as_bytes()).unwrap();
    while let Some(row) = table.next_row().unwrap() {
        assert!(row.cells().all(|cell| !cell.starts_with(['=', '+', '-', '@'])), "line {}", row.line);
    }
    app.post("/boards", json!({"key": "COPY", "name": "n"})).await;
    import(&app, "COPY", ImportFormat::Csv, file.clone()).await.unwrap();
    assert_eq!(shape(&app, "COPY").await, shape(&app, "PEN").await);
    assert_eq!(import(&app, "PEN", ImportFormat::Csv, file).await.unwrap().already_there, 9);
}
