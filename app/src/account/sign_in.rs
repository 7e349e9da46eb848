use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct SignInPage {
    set_up: bool,
}

#[server(prefix = "/fn", endpoint = "load_sign_in", input = GetUrl)]
async fn load_sign_in() -> Loading<SignInPage> {
    Visit::public_page("/sign-in".into(), |board| async move { Ok(SignInPage { set_up: board.is_set_up().await? }) })
        .await
}

#[server(prefix = "/fn", endpoint = "sign_in")]
async fn sign_in(form: Fields) -> Sent {
    crate::server::Posted::handle(form, |post| async move {
        post.set_session(Some(&post.board.sign_in(&post.text("name"), post.secret("password")).await?));
        Ok(Done::go_to(local(&post.text("next"))))
    })
    .await
}

#[server(prefix = "/fn", endpoint = "sign_out")]
pub async fn sign_out(form: Fields) -> Sent {
    Post::handle(form, |post| async move {
        post.board.sign_out(&post.caller).await?;
        post.set_session(None);
        Ok(Done::go_to("/sign-in"))
    })
    .await
}

#[component]
pub fn SignInRoute() -> impl IntoView {
    page(|| (), |()| load_sign_in())
}

impl Page for SignInPage {
    fn view(data: RwSignal<Self>) -> AnyView {
        if !data.read_untracked().set_up {
            return view! {
                <Heading title="Set up Countersign" />
                <p>"Nobody has an account yet. Open the one-time link that the server printed when it started."</p>
                <p>"If that is lost, start the server again, or run "<code>"countersign admin add-operator NAME"</code>" on its machine."</p>
            }
            .into_any();
        }
        let next = from_query("next");
        view! {
            <Heading title="Sign in" />
            <Form action={to::<SignIn>()} back=with_query("/sign-in", &[("next", &next.get_untracked())])>
                <Hidden name="next" value=next />
                <Input name="name" label="Name" autocomplete="username" />
                <Input name="password" label="Password" kind="password" autocomplete="current-password" />
                <Submit label="Sign in" />
            </Form>
            <p class="quiet">"No account, or a forgotten password? Ask an operator for a link."</p>
        }
        .into_any()
    }
}
