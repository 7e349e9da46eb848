//! A plan and its data files, as submitted work. They are project data: nothing here is ever evidence.

use leptos::server_fn::codec::{GetUrl, MultipartData, MultipartFormData};

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct NewAnalysis(BoardKey);

#[server(prefix = "/fn", endpoint = "load_new_analysis", input = GetUrl)]
async fn load_new_analysis(key: String) -> Loading<NewAnalysis> {
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}/new-analysis"), Some(key), |Visit { board, caller }| async move {
        Ok(NewAnalysis(board.board(&caller, key).await?.key))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "create_analysis", input = MultipartFormData)]
pub async fn create_analysis(data: MultipartData) -> Sent {
    Post::handle_upload(data, |post, files| async move {
        let plan = post.optional("plan").map(|text| NewArtifact { name: "plan.md".into(), text });
        let artifacts: Vec<NewArtifact> = plan.into_iter().chain(files).collect();
        if artifacts.is_empty() {
            return Err(Problem::invalid("plan", "is required, unless it is among the files"));
        }
        let work = Submission { summary: "An analysis plan and its data.".into(), artifacts, ..Submission::default() };
        let task = NewTask { title: post.text("title"), ..NewTask::default() };
        Ok(Done::go_to(post.board.create_submitted(&post.caller, post.target()?, task, work).await?.id.page()))
    })
    .await
}

#[component]
pub fn NewAnalysisRoute() -> impl IntoView {
    let key = from_path("key");
    page(move || key.get(), load_new_analysis)
}

impl Page for NewAnalysis {
    fn view(data: RwSignal<Self>) -> AnyView {
        view! {
            <header><Heading title="New analysis" /></header>
            <Form action={upload_to::<CreateAnalysis>()} target=data.read_untracked().0.to_string() keep=true class="box wide">
                <Input name="title" label="Title" example="Does body mass differ by island?" />
                <TextArea name="plan" label="Plan" rows=10 hint="The question, the data, and each step. Markdown works." />
                <Files label="Data files" hint="CSV or TSV tables up to 100 MB, and text files up to 1 MiB. Specialists get a table's profile, not its rows." />
                <p class="quiet">"Nothing goes to a model until you ask for a review and approve its calls."</p>
                <Submit label="Create analysis" />
            </Form>
        }
        .into_any()
    }
}
