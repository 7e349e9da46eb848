//! Handing in a scanner's results as a review.

use leptos::server_fn::codec::{MultipartData, MultipartFormData};

use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "submit_scan", input = MultipartFormData)]
pub async fn submit_scan(data: MultipartData) -> Sent {
    Post::handle_import(
        data,
        |_, file| countersign_exchange::sarif::read(file),
        |post, scan, _turn| async move {
            let (scan, is_preview) = (scan?, post.is_checked("preview"));
            let said = format!(
                "{} {}",
                if is_preview { "This is a preview. It would submit" } else { "Submitted" },
                scan.describe(3)
            );
            if !is_preview {
                post.board.submit(&post.caller, Visit::id(&post.text("run"))?, scan.review).await?;
            }
            Ok(Done { is_preview, ..Done::notice(said) })
        },
    )
    .await
}

#[component]
pub fn ScanForm(review: TaskId, run: Memo<String>) -> impl IntoView {
    view! {
        <details class="fold">
            <summary>"Or submit a scanner's results"</summary>
            <Form action={upload_to::<SubmitScan>()} target=review.to_string()>
                <Hidden name="run" value=run />
                <Files single=true label="SARIF file" hint="Its results become the items of your review, in place of what is typed above." />
                <div class="buttons top">
                    <Confirm label="Submit results" question="A submitted review can't be changed." />
                    <Submit label="Count them" tone="" says=("preview", "yes") />
                </div>
            </Form>
        </details>
    }
}
