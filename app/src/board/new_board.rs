use leptos::server_fn::codec::GetUrl;
use leptos_router::NavigateOptions;
use leptos_router::components::Redirect;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Start {
    /// On the home page, a person who has a board goes straight to it.
    at_home: bool,
}

#[server(prefix = "/fn", endpoint = "load_start", input = GetUrl)]
async fn load_start(at_home: bool) -> Loading<Start> {
    Visit::page("/new-board".into(), None, |_| async move { Ok(Start { at_home }) }).await
}

#[server(prefix = "/fn", endpoint = "create_board")]
async fn create_board(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        let board = NewBoard {
            key: post.text("key"),
            name: post.text("name"),
            review_policy: post.word("review_policy").unwrap_or_default(),
        };
        Ok(Done::go_to(format!("/boards/{}", post.board.create_board(&post.caller, board).await?.key)))
    })
    .await
}

#[component]
pub fn Home() -> impl IntoView {
    page(|| true, load_start)
}

#[component]
pub fn NewBoardRoute() -> impl IntoView {
    page(|| false, load_start)
}

#[component]
pub fn PolicyField() -> impl IntoView {
    let describe = |policy| match policy {
        ReviewPolicy::Off => "Only where a review asks to block its subject".into(),
        ReviewPolicy::OwnWork => "When an agent would close its own work".into(),
        ReviewPolicy::One => "Always: one review, not by an author".into(),
        ReviewPolicy::Two => "Always: two independent reviews".into(),
    };
    let hint = "A stricter policy applies to open work too. A laxer one lowers nothing that work already needs.";
    view! { <Select name="review_policy" label="Work needs a review" hint options=options(describe) /> }
}

impl Page for Start {
    fn view(data: RwSignal<Self>) -> AnyView {
        let first = expect_context::<PageState>().nav.with_untracked(|nav| Some(nav.as_ref()?.current.as_ref()?.key));
        if let Some(key) = first.filter(|_| data.read_untracked().at_home) {
            return view! { <Redirect path=format!("/boards/{key}") options={NavigateOptions { replace: true, ..Default::default() }} /> }.into_any();
        }
        view! {
            <header><Heading title=if first.is_some() { "New board" } else { "Start your first board" } /></header>
            <Form action={to::<CreateBoard>()} keep=true class="box narrow" initial=fields([("review_policy", ReviewPolicy::default().to_string())])>
                <Input name="name" label="Name" example="Penguins" />
                <Input name="key" label="Key" example="PEN" hint="It starts every task's id, as in PEN-12, and can't be changed." />
                <PolicyField />
                <Submit label="Create board" />
            </Form>
        }
        .into_any()
    }
}
