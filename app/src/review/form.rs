//! The form on which a reviewer gives a verdict and files items.

use super::preview::Preview;
use crate::prelude::*;
use crate::task::{RunControls, TaskPage};

#[server(prefix = "/fn", endpoint = "submit_review")]
pub async fn submit_review(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let mut items = Vec::new();
        for field in post.rows("items") {
            let kind = post.word(&field("kind"));
            // The form hides these for a note or a gap, and what is hidden is not sent on.
            let of_finding = |name| post.optional(&field(name)).filter(|_| kind == Some(ItemKind::Finding));
            let (path, line) = (post.optional(&field("location.path")), post.number(&field("location.line"))?);
            items.push(NewItem {
                kind,
                title: post.text(&field("title")),
                evidence: post.text(&field("evidence")),
                affected: of_finding("affected"),
                impact: of_finding("impact"),
                correction: of_finding("correction"),
                acceptance_check: of_finding("acceptance_check"),
                severity: of_finding("severity").and_then(|word| Severity::from_word(&word)),
                location: (path.is_some() || line.is_some()).then(|| Location { path: path.unwrap_or_default(), line }),
                protocol_areas: post.checked_words(&field("protocol_areas")),
            });
        }
        let review =
            Submission { summary: post.text("summary"), verdict: post.word("verdict"), items, ..Submission::default() };
        post.board.submit(&post.caller, Visit::id(&post.text("run"))?, review).await?;
        Ok(Done::notice("Your review is submitted."))
    })
    .await
}

/// Its draft belongs to the review and not to the run, so it outlives an expired lease.
#[component]
pub fn ReviewForm(data: RwSignal<TaskPage>) -> impl IntoView {
    let (id, run) = (data.read_untracked().task().id, part(data, |data| listed(data.task().you.run)));
    view! {
        <section>
            <h2>"Your review"</h2>
            <div class="box focus">
                <Form action={to::<SubmitReview>()} target=id.to_string() keep=true>
                    <Hidden name="run" value=run />
                    <p class="quiet">"Add an item for each problem, each remark, and each thing that you didn't check. "<span class="pointer">"Picking a line's number fills in the last item's location."</span></p>
                    <Rows group="items" noun="Item" row=item_fields />
                    <Choice name="verdict" label="Verdict" options={options::<Verdict>(capitalized)} />
                    <TextArea name="summary" label="Summary" hint="Optional: what you checked, and how." />
                    <Preview />
                    <div class="buttons top">
                        <Confirm label="Submit review" question="A submitted review can't be changed." />
                        <Submit label="Preview" tone="" says=(field::INTENT, "preview") />
                    </div>
                </Form>
                <super::scan::ScanForm review=id run />
                <RunControls data />
            </div>
        </section>
    }
}

pub fn area_options() -> Options {
    options::<ProtocolArea>(capitalized)
}

pub const AREAS_HINT: &str = "Only for a change to how this board itself works, not to the work under review. It then needs an operator's approval.";

fn item_fields(row: &str) -> AnyView {
    let name = |field: &str| format!("{row}{field}");
    let has_location = typed_fields().get(&name("location.path")).is_some_and(|path| !path.is_empty());
    let kinds = options(|kind| match kind {
        ItemKind::Finding => "Finding".into(),
        ItemKind::Note => "Note, not blocking".into(),
        ItemKind::Gap => "Gap, not checked".into(),
    });
    let severities = [vec![(String::new(), "Not given".into())], options::<Severity>(capitalized)].concat();
    let [kind, title, evidence, affected, impact, correction, check, severity, path, line, areas] = [
        "kind",
        "title",
        "evidence",
        "affected",
        "impact",
        "correction",
        "acceptance_check",
        "severity",
        "location.path",
        "location.line",
        "protocol_areas",
    ]
    .map(name);
    view! {
        <div class="chooser">
            <Choice name=kind label="Kind" options=kinds />
            <Input name=title label="Title" example="The share of females uses the wrong denominator" />
            <TextArea name=evidence label="Evidence" example="11 of 344 rows have no sex, yet line 14 divides by 344." />
            <div class="when-finding">
                <TextArea name=affected label="Affects" rows=1 example="“48% of the penguins are female”" />
                <TextArea name=impact label="Impact" rows=1 example="It understates the share among those whose sex is known." />
                <TextArea name=correction label="Smallest correction" rows=1 example="Divide by 333, and say that 11 are unknown." />
                <TextArea name=check label="Acceptance check" rows=1 example="The summary says 49.5% of 333." />
                <Select name=severity label="Severity" options=severities />
            </div>
            <details class="fold" open=has_location>
                <summary>"Location and protocol areas"</summary>
                <div class="side-by-side">
                    <Input name=path label="File" example="summary.md" />
                    <Input name=line label="Line" kind="number" example="14" />
                </div>
                <Checks name=areas label="The fix would change the board's" hint=AREAS_HINT options=area_options() />
            </details>
        </div>
    }
    .into_any()
}
