//! Leptos keeps a page's state in thread-locals, and many people's pages are drawn on the same threads.

use countersign_protocol::{BoardKey, Role};
use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use crate::app::*;

/// Each names a person, a board that only they are on, and its task.
const WORDS: [&str; 4] = ["aardvark", "bandicoot", "capybara", "dormouse"];

async fn alone_on_a_board(app: &App, word: &str) -> (BoardKey, String) {
    let (board, operator) = (&app.server.board, &app.operator.caller);
    let key = board.create_board(operator, input(json!({"key": word[..3].to_uppercase(), "name": word}))).await;
    let key = key.unwrap().key;
    let link = board.invite(operator, input(json!({"board": key, "role": Role::Member}))).await.unwrap();
    let person = join(&app.server, link, word).await;
    board.create_task(&person.caller, key, input(json!({"title": word}))).await.unwrap();
    (key, app.cookie(&person.session.unwrap()))
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn pages_drawn_at_once_show_nothing_of_each_other() {
    let app = App::start().await;
    let people = join_all(WORDS.map(|word| alone_on_a_board(&app, word))).await;
    let browse = async |(word, (key, cookie)): (&&str, &(BoardKey, String))| {
        let paths = [
            (format!("/tasks/{key}-1"), true),
            (format!("/boards/{key}"), true),
            (format!("/tasks/{key}-1/edit"), false),
            (format!("/boards/{key}/graph"), false),
            (format!("/fn/load_graph?key={key}"), false),
            ("/inbox".into(), false),
        ];
        for (path, is_titled_by_it) in paths.iter().cycle().take(3 * paths.len()) {
            let page = send(app.request(Method::GET, path).header("cookie", cookie)).await;
            assert_eq!(page.status, 200, "{path}");
            assert_eq!(Vec::from_iter(WORDS.iter().filter(|it| page.text.contains(*it))), [word], "{path}");
            let title = page.text.split("title>").nth(1).unwrap_or_default();
            assert!(!is_titled_by_it || title.contains(word), "{path} has the title {title}");
        }
    };
    join_all(WORDS.iter().zip(&people).cycle().take(16).map(browse)).await;
}
