//! The exact parallel review on offer, to consent to, or else why there is none.

use leptos::server_fn::codec::GetUrl;

use super::ask::{AskForSpecialists, scope_fields};
use super::plan::{causes, plan_facts};
use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct PreviewPage {
    subject: TaskId,
    scope: ReviewScope,
    preview: Preview,
}

pub fn preview_path(subject: TaskId, scope: &ReviewScope) -> String {
    let rows = if scope.send_rows { "yes" } else { "" };
    with_query(
        &format!("{}/preview", subject.page()),
        &[("stage", scope.stage.as_deref().unwrap_or_default()), ("rows", rows)],
    )
}

#[server(prefix = "/fn", endpoint = "load_preview", input = GetUrl)]
async fn load_preview(id: String, stage: Option<String>, send_rows: bool) -> Loading<PreviewPage> {
    let (subject, gateway): (TaskId, _) = (Visit::id(&id)?, Visit::gateway());
    let scope = ReviewScope { stage, send_rows };
    Visit::page(format!("{}/preview", subject.page()), Some(subject.board), |visit| async move {
        Ok(PreviewPage { subject, preview: gateway.preview(&visit.caller, subject, scope.clone()).await?, scope })
    })
    .await
}

#[component]
pub fn PreviewRoute() -> impl IntoView {
    let (id, stage, rows) = (from_path("id"), from_query("stage"), from_query("rows"));
    let key = move || (id.get(), Some(stage.get()).filter(|stage| !stage.is_empty()), !rows.get().is_empty());
    page(key, |(id, stage, send_rows)| load_preview(id, stage, send_rows))
}

impl Page for PreviewPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        let Self { subject, scope, .. } = data.get_untracked();
        let (preview, scope) = (part(data, |data| data.preview.clone()), StoredValue::new(scope));
        let offer = move || {
            let Preview { plan, causes: why_not } = preview.get_untracked();
            let (content, consent) = match &plan {
                Some(plan) => (plan_facts(plan), plan.identity.clone()),
                None => (view! { <p class="banner bad"><strong>"Parallel review is not available."</strong></p>{causes(&why_not)} }.into_any(), String::new()),
            };
            let (next, label) = match plan {
                Some(_) => {
                    ("Consent covers exactly this plan, once. You then approve its calls.", "Consent to this plan")
                }
                None => ("The same specialists can still review it, one after another.", "Review Analysis"),
            };
            view! {
                <div class="box wide">
                    {content}
                    <Form action={to::<AskForSpecialists>()} target=subject.to_string() back=scope.with_value(|scope| preview_path(subject, scope))>
                        {scope.with_value(scope_fields)}
                        <Hidden name="consent" value=consent.clone() />
                        <p class="quiet">{next}</p>
                        <Submit label />
                    </Form>
                </div>
            }
            .into_any()
        };
        view! {
            <header>{task_link(subject)}<Heading title="Preview Parallel Review" /></header>
            {afresh(move || format!("{:?}", preview.get()), offer)}
        }
        .into_any()
    }

    /// What is being read must not change under the reader. A stale consent is refused, and then it reloads.
    async fn patch(_: RwSignal<Self>, _: PageState, _: std::collections::BTreeSet<TaskId>) -> bool {
        true
    }
}
