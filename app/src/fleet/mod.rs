//! The agents: what each is doing and has cost, and registering, pausing and retiring them.

mod agent;
mod forms;
mod set_up;

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;
use forms::{AccessFields, RegisterAgent, board_options};

#[derive(Clone, Serialize, Deserialize)]
pub struct Fleet {
    agents: Vec<Agent>,
    url: String,
}

#[server(prefix = "/fn", endpoint = "load_fleet", input = GetUrl)]
async fn load_fleet() -> Loading<Fleet> {
    let url = Visit::public_url();
    Visit::page("/fleet".into(), None, |Visit { board, caller }| async move {
        Ok(Fleet { agents: board.agents(&caller).await?, url })
    })
    .await
}

#[component]
pub fn FleetRoute() -> impl IntoView {
    page(|| (), |()| load_fleet())
}

impl Page for Fleet {
    const LOOK_AGAIN: Option<std::time::Duration> = Some(std::time::Duration::from_secs(5));

    fn view(data: RwSignal<Self>) -> AnyView {
        let first = board_options().into_iter().next().map(|(key, _)| key).unwrap_or_default();
        let names = part(data, |data| data.agents.iter().map(|agent| agent.name.clone()).collect::<Vec<_>>());
        let row = move |name: String| {
            agent::row(part(data, move |data| data.agents.iter().find(|agent| agent.name == name).cloned()))
        };
        view! {
            <header><Heading title="Fleet" /></header>
            <div class="split">
                <div>
                    <section>
                        <h2>"Agents"</h2>
                        <Show when=move || names.read().is_empty()>
                            <p class="box empty">"No agents yet. Start a fleet as shown below, or register one to get its token."</p>
                        </Show>
                        <ul class="box lines"><For each=move || names.get() key=Clone::clone children=row /></ul>
                    </section>
                    {set_up::set_up(&data.read_untracked().url)}
                </div>
                <aside>
                    <h2>"Register an agent"</h2>
                    <Form action={to::<RegisterAgent>()} keep=true class="box" initial=fields([("boards.0", first)])>
                        <Input name="name" label="Name" example="worker-1" />
                        <Input name="harness" label="Harness" example="Claude Code" hint="The program that runs it. Independent reviews rest on this, so it can't be changed." />
                        <AccessFields />
                        <Submit label="Register agent" />
                    </Form>
                </aside>
            </div>
        }
        .into_any()
    }
}
