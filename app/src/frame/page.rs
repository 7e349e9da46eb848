//! Loading a page, and showing it or why it can't be shown.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use leptos_meta::Title;
use leptos_router::components::Redirect;
use leptos_router::hooks::use_location;
use serde::de::DeserializeOwned;
use web_sys::js_sys::Date;

use super::keyboard::Keyboard;
use super::live::{Connection, Stale, keep_current};
use super::palette::Palette;
use super::sidebar::Sidebar;
use super::toast::Toast;
use crate::prelude::*;

pub trait Page: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// For a page that shows more than one board's log says.
    const LOOK_AGAIN: Option<Duration> = None;

    /// Between two updates, so that a busy board costs a few requests a second and not one an event.
    const BREATHER: Duration = Duration::from_millis(60);

    /// Runs once. Live updates then change `data`, so that focus and typed text stay where they are.
    fn view(data: RwSignal<Self>) -> AnyView;

    /// Catches up with changes to some tasks, if that takes less than loading the page again.
    fn patch(_data: RwSignal<Self>, _page: PageState, _changed: BTreeSet<TaskId>) -> impl Future<Output = bool> {
        async { false }
    }
}

/// What everything on one page shares.
#[derive(Clone, Copy)]
pub struct PageState {
    pub path: StoredValue<String>,
    pub nav: RwSignal<Option<Nav>>,
    /// By form.
    pub drafts: StoredValue<BTreeMap<String, Fields>>,
    pub outcome: RwSignal<Option<Outcome>>,
    /// The server's time, so that a browser's wrong clock shows no wrong lease.
    pub now: RwSignal<Timestamp>,
    pub hydrated: RwSignal<bool>,
    pub(super) connection: RwSignal<Connection>,
    pub(super) stale: RwSignal<Stale>,
}

impl PageState {
    pub fn refresh(self) {
        self.stale.try_update(|stale| stale.everything = true);
    }

    /// Whether the person has at least this role on the page's board.
    pub fn has_role(self, role: Role) -> bool {
        self.nav.with(|nav| nav.as_ref().and_then(|nav| nav.current.as_ref()).is_some_and(|board| board.role >= role))
    }

    pub fn is_me(self, name: &str) -> bool {
        self.nav.with(|nav| nav.as_ref().is_some_and(|nav| nav.me.name == name))
    }
}

/// Shows the page that `load` gives for `key`, and loads it again when the key changes.
pub fn page<K, T, Fetching>(key: impl Fn() -> K + Send + Sync + Copy + 'static, load: fn(K) -> Fetching) -> AnyView
where
    K: PartialEq + Clone + Send + Sync + 'static,
    T: Page,
    Fetching: Future<Output = Loading<T>> + Send + 'static,
{
    let resource = Resource::new_blocking(key, load);
    let show = move || {
        Suspend::new(async move {
            match resource.await {
                Ok(loaded) => {
                    let identity = (loaded.path.clone(), loaded.now);
                    afresh(move || identity.clone(), move || framed(loaded.clone(), move || load(untrack(key))))
                }
                Err(Failure(problem)) => refused(problem),
            }
        })
    };
    view! { <Transition>{show}</Transition> }.into_any()
}

fn framed<T: Page, Fetching: Future<Output = Loading<T>> + 'static>(
    loaded: Loaded<T>,
    reload: impl Fn() -> Fetching + Copy + 'static,
) -> AnyView {
    let Loaded { path, nav, mut drafts, outcome, now, data } = loaded;
    if let Some(Outcome { form, name: Some(name), .. }) = &outcome {
        drafts.insert(form.clone(), fields([("name", name.clone())]));
    }
    let signed_in = nav.is_some();
    let page = PageState {
        path: StoredValue::new(path),
        nav: RwSignal::new(nav),
        drafts: StoredValue::new(drafts),
        outcome: RwSignal::new(outcome),
        now: RwSignal::new(now),
        hydrated: RwSignal::new(false),
        connection: RwSignal::default(),
        stale: RwSignal::default(),
    };
    provide_context(page);
    let data = RwSignal::new(data);
    keep_current(page, data, reload);
    Effect::new(move || {
        page.hydrated.set(true);
        let offset = now.0 - Date::now() as i64;
        let tick = move || page.now.set(Timestamp(Date::now() as i64 + offset));
        if let Ok(ticking) = set_interval_with_handle(tick, Duration::from_secs(1)) {
            on_cleanup(move || ticking.clear());
        }
        let look_again = move || _ = (!document().hidden()).then(|| page.refresh());
        if let Some(Ok(looking)) = T::LOOK_AGAIN.map(|every| set_interval_with_handle(look_again, every)) {
            on_cleanup(move || looking.clear());
        }
    });
    layout(page, signed_in, T::view(data))
}

fn layout(page: PageState, signed_in: bool, content: AnyView) -> AnyView {
    view! {
        <div class=if signed_in { "frame" } else { "gate" } data-hydrated=move || page.hydrated.get()>
            {signed_in.then(|| view! { <Sidebar /><Palette /><Keyboard /> })}
            <main id="content" tabindex="-1">{content}</main>
            <Toast />
        </div>
    }
    .into_any()
}

fn refused(problem: Problem) -> AnyView {
    if problem.code == Code::Unauthenticated {
        let location = use_location();
        let (path, query) = (location.pathname.get_untracked(), location.query.get_untracked().to_query_string());
        let next = if path == "/" { String::new() } else { path + &query };
        return view! { <Redirect path=with_query("/sign-in", &[("next", &next)]) /> }.into_any();
    }
    #[cfg(feature = "ssr")]
    if let (Some(response), Ok(status)) =
        (use_context::<leptos_axum::ResponseOptions>(), problem.code.status().try_into())
    {
        response.set_status(status);
    }
    let title = if problem.code == Code::NotFound { "Not found" } else { "This page can't be shown" };
    view! {
        <div class="gate">
            <main>
                <Heading title=title />
                <p>{problem.detail}</p>
                <p><a href="/">"Back to your boards"</a></p>
            </main>
        </div>
    }
    .into_any()
}

#[component]
pub fn NotFound() -> impl IntoView {
    refused(Problem::not_found("such page"))
}

/// The page's heading, which is also the tab's title.
#[component]
pub fn Heading(#[prop(into)] title: Signal<String>) -> impl IntoView {
    let nav = use_context::<PageState>().map(|page| page.nav);
    let tab_title = move || {
        let turns = nav.and_then(|nav| nav.try_with(|nav| Some(nav.as_ref()?.turns))?).filter(|turns| *turns > 0);
        format!(
            "{}{} · Countersign",
            listed(turns.map(|turns| format!("({turns}) "))),
            title.try_get().unwrap_or_default()
        )
    };
    // On the server, leptos_meta doesn't escape it, and would call a closure only after the page is drawn,
    // when this thread's signals may be another request's.
    let text: TextProp = if cfg!(feature = "ssr") { escaped(&untrack(tab_title)).into() } else { tab_title.into() };
    view! {
        <Title text />
        <h1>{title}</h1>
    }
}
