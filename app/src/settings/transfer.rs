//! Importing into a board, and exporting it.

use std::time::Duration;

use leptos::server_fn::codec::{GetUrl, MultipartData, MultipartFormData};
use leptos::task::spawn_local;

use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "import_tasks", input = MultipartFormData)]
pub async fn import_tasks(data: MultipartData) -> Sent {
    fn parse(name: &str, file: &mut dyn std::io::Read) -> Result<Backlog, Problem> {
        let is_beads = [".jsonl", ".json", ".ndjson"].iter().any(|ending| name.to_lowercase().ends_with(ending));
        countersign_exchange::read_backlog(if is_beads { ImportFormat::Beads } else { ImportFormat::Csv }, file)
    }
    Post::handle_import(data, parse, |post, backlog, turn| async move {
        post.board.check_importer(&post.caller, post.target()?).await?;
        let report =
            post.board.import(&post.caller, post.target()?, backlog?, post.is_checked("preview"), turn).await?;
        Ok(Done { is_preview: report.preview, ..Done::notice(report.describe(3)) })
    })
    .await
}

#[server(prefix = "/fn", endpoint = "import_progress", input = GetUrl)]
async fn ask_progress(key: BoardKey) -> Result<ImportProgress, Failure> {
    Visit::answer(|Visit { board, caller }| async move { board.import_progress(&caller, key) }).await
}

#[component]
pub fn Transfer(key: BoardKey) -> impl IntoView {
    let progress = RwSignal::new(ImportProgress::default());
    Effect::new(move || {
        let look = move || match crate::dom::first(&format!("[data-board='{key}'] > [aria-busy=true]")) {
            Some(_) => spawn_local(async move { _ = progress.try_set(ask_progress(key).await.unwrap_or_default()) }),
            None => progress.set(ImportProgress::default()),
        };
        if let Ok(looking) = set_interval_with_handle(look, Duration::from_millis(400)) {
            on_cleanup(move || looking.clear());
        }
    });
    let written = move || {
        progress.with(|it| {
            if it.tasks == 0 {
                "Reading the file…".into()
            } else {
                format!("Written {} of {} tasks…", it.written, it.tasks)
            }
        })
    };
    let export = format!("/boards/{key}/export");
    view! {
        <Panel label="Import">
            <div data-board=key.to_string()>
                <Form action={upload_to::<ImportTasks>()} target=key.to_string()>
                    <Files single=true label="File of tasks" hint="Beads' issues.jsonl, or a table from Jira, Linear, GitHub or a spreadsheet, up to 100 MB. Importing it again doubles nothing." />
                    <div class="buttons"><Submit label="Preview" tone="" says=("preview", "yes") /><Submit label="Import tasks" /></div>
                    <p class="quiet when-busy" role="status">{written}</p>
                </Form>
            </div>
        </Panel>
        <Panel label="Export">
            <p class="buttons">
                <a class="button" download href=format!("{export}?format=csv")>"Tasks, as CSV"</a>
                <a class="button" download href=format!("{export}?format=jsonl")>"The whole record"</a>
            </p>
            <form action=export.clone()>
                <input type="hidden" name="format" value="markdown" />
                <div class="field"><label for=format!("revision-{key}")>"A commit's full id"</label><input type="text" id=format!("revision-{key}") name="revision" required /></div>
                <button class="button">"Report on it"</button>
            </form>
        </Panel>
    }
}
