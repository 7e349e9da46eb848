use std::time::Duration;

use countersign_demo::{Cast, Table};
use countersign_protocol::*;

use crate::app::*;

/// The review, once the scripts have stopped.
async fn play(app: &App, table: &Table) -> Task {
    let client = &app.client(&app.operator);
    let cast = Cast::hire(app.key, client, |agent| async move { client.register_agent(&agent).await }).await.unwrap();
    let waiting = cast.play(table, Duration::ZERO, &|_| ()).await.unwrap();
    let review = client.task(waiting.review()).await.unwrap();
    assert_eq!(review.unmet.iter().map(|unmet| unmet.code).collect::<Vec<_>>(), [UnmetCode::ApprovalPending]);
    review
}

fn evidence(review: &Task) -> Vec<&str> {
    review.items.iter().filter(|item| item.location.is_some()).map(|item| item.evidence.as_str()).collect()
}

#[tokio::test]
async fn the_example_finds_the_wrong_denominator_and_stops_for_an_operator() {
    let app = App::start().await;
    let review = play(&app, &Table::penguins()).await;
    assert_eq!(
        evidence(&review),
        [
            "11 of 344 rows have no sex, yet line 13 divides 165 by 344.",
            "The table has 168 males and 11 without a sex. Line 14 reports 179 males."
        ]
    );
    assert_eq!(review.items[0].acceptance_check.as_deref(), Some("The summary says 49.5% of 333."));
    let closed = app
        .client(&app.operator)
        .tasks(app.key, &TaskQuery { column: Some(Column::Closed), ..TaskQuery::default() })
        .await
        .unwrap();
    assert_eq!(closed.items.iter().map(|card| card.id.number).collect::<Vec<_>>(), [3, 2, 1]);
}

#[tokio::test]
async fn another_file_gives_other_findings_or_none() {
    let app = App::start().await;
    let table = |rows: &str| Table::parse("other.csv", format!("island,species,sex\n{rows}").as_bytes()).unwrap();
    let review = play(&app, &table("A,x,female\nA,x,male\nB,x,male\nB,x,\n")).await;
    assert_eq!(evidence(&review)[0], "1 of 4 rows have no sex, yet line 10 divides 1 by 4.");

    let review = play(&app, &table("A,x,female\nA,x,male\n")).await;
    assert!(evidence(&review).is_empty(), "with no sex missing, the denominator is right");
    assert_eq!(review.runs[0].verdict, Some(Verdict::Approve));
}
