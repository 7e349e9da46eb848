//! Settings: the boards that a person maintains, everyone (for an operator), and their own account.

mod account;
mod board;
mod invitations;
mod people;
mod transfer;
mod webhook;

use leptos::server_fn::codec::GetUrl;

pub use board::Invite;
pub use transfer::ImportTasks;

use crate::prelude::*;

#[derive(Clone, Serialize, Deserialize)]
pub struct Settings {
    boards: Vec<(BoardInfo, Vec<Profile>)>,
    /// Empty, unless the reader is an operator.
    people: Vec<Profile>,
    /// The same.
    webhooks: std::collections::BTreeMap<BoardKey, Option<Webhook>>,
    invitations: Vec<Invitation>,
    tokens: Vec<PersonalToken>,
}

#[server(prefix = "/fn", endpoint = "load_settings", input = GetUrl)]
async fn load_settings() -> Loading<Settings> {
    Visit::page("/settings".into(), None, |Visit { board, caller }| async move {
        let (mut boards, mut webhooks) = (Vec::new(), std::collections::BTreeMap::new());
        for info in board.boards(&caller).await?.into_iter().filter(|info| info.role == Role::Maintainer) {
            let members = board.members(&caller, info.key).await?;
            if caller.profile().operator {
                webhooks.insert(info.key, board.webhook(&caller, info.key).await?);
            }
            boards.push((info, members));
        }
        let people = if caller.profile().operator { board.people(&caller).await? } else { vec![] };
        Ok(Settings {
            boards,
            people,
            webhooks,
            invitations: board.invitations(&caller).await?,
            tokens: board.tokens(&caller).await?,
        })
    })
    .await
}

#[component]
pub fn SettingsRoute() -> impl IntoView {
    page(|| (), |()| load_settings())
}

impl Page for Settings {
    fn view(data: RwSignal<Self>) -> AnyView {
        let first = expect_context::<PageState>().nav.with_untracked(|nav| Some(nav.as_ref()?.current.as_ref()?.key));
        let keys = part(data, move |data| {
            let (current, others): (Vec<_>, _) =
                data.boards.iter().map(|(board, _)| board.key).partition(|key| Some(*key) == first);
            [current, others].concat()
        });
        view! {
            <header><Heading title="Settings" /></header>
            <div class="split">
                <div>
                    <For each=move || keys.get() key=|key| *key children=move |key| view! { <board::BoardSettings data key /> } />
                    <Show when=move || keys.read().is_empty()>
                        <p class="box empty">"You maintain no board. Its maintainers invite people and choose its review policy."</p>
                    </Show>
                    <invitations::Invitations data />
                    <Show when=move || !data.read().people.is_empty()><people::People data />
                        <section>
                            <h2>"Backup"</h2>
                            <div class="box">
                                <p>"Everything as of one moment, password hashes and blind reviews included. "<code>"countersign restore"</code>" reads it."</p>
                                <a class="button" download href="/backup">"Download a backup"</a>
                            </div>
                        </section>
                    </Show>
                </div>
                <aside><account::Account data /></aside>
            </div>
        }
        .into_any()
    }
}
