//! The pages. Each folder is one feature, with the server functions that translate its forms.
//!
//! `frame` loads a page and keeps it live, `forms` makes every form work with or without the WASM,
//! and `server` is what both need on the server's side.
#![recursion_limit = "256"]

mod account;
mod activity;
mod board;
mod dom;
mod fleet;
mod forms;
mod frame;
mod gateway;
mod graph;
mod inbox;
mod payoff;
mod review;
#[cfg(feature = "ssr")]
mod server;
mod settings;
mod task;
mod widgets;

pub use frame::MOST_TURNS;
use leptos::prelude::*;
use leptos::server_fn::ServerFn;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::path;
#[cfg(feature = "ssr")]
pub use server::{Assets, Site, StartExample, shell};

/// The server functions that take files, and so a larger body than the rest.
pub const UPLOADS: [&str; 4] =
    [gateway::CreateAnalysis::PATH, task::SubmitWork::PATH, settings::ImportTasks::PATH, review::SubmitScan::PATH];

/// What nearly every file of this crate needs.
mod prelude {
    pub use countersign_protocol::text::{count, grouped, listed, seconds};
    pub use countersign_protocol::*;
    // Named, because Leptos has its own of each.
    #[cfg(feature = "ssr")]
    pub use countersign_protocol::Submission;
    pub use countersign_protocol::{Action, Event};
    pub use leptos::prelude::*;
    pub use serde::{Deserialize, Serialize};

    pub use crate::forms::*;
    pub use crate::frame::*;
    #[cfg(feature = "ssr")]
    pub use crate::server::{Post, Visit};
    pub use crate::widgets::*;
}

#[component]
pub fn App() -> impl IntoView {
    leptos_meta::provide_meta_context();
    // With this set, the router keeps the old page up until the next has its data.
    let set_is_routing = RwSignal::new(false).write_only();
    view! {
        <Router set_is_routing>
            <FlatRoutes fallback=frame::NotFound>
                <Route path=path!("/") view=board::Home />
                <Route path=path!("/sign-in") view=account::SignInRoute />
                <Route path=path!("/join/:secret") view=account::JoinRoute />
                <Route path=path!("/inbox") view=inbox::InboxRoute />
                <Route path=path!("/new-board") view=board::NewBoardRoute />
                <Route path=path!("/boards/:key") view=board::BoardRoute />
                <Route path=path!("/boards/:key/activity") view=activity::ActivityRoute />
                <Route path=path!("/boards/:key/graph") view=graph::GraphRoute />
                <Route path=path!("/boards/:key/reviews") view=payoff::ReviewsRoute />
                <Route path=path!("/boards/:key/new") view=task::NewTaskRoute />
                <Route path=path!("/boards/:key/new-analysis") view=gateway::NewAnalysisRoute />
                <Route path=path!("/tasks/:id/preview") view=gateway::PreviewRoute />
                <Route path=path!("/gateway") view=gateway::StatusRoute />
                <Route path=path!("/tasks/:id") view=task::TaskRoute />
                <Route path=path!("/tasks/:id/edit") view=task::EditTaskRoute />
                <Route path=path!("/fleet") view=fleet::FleetRoute />
                <Route path=path!("/settings") view=settings::SettingsRoute />
            </FlatRoutes>
        </Router>
    }
}
