use std::time::Duration;

use crate::prelude::*;

/// A page that the server has drawn whole, as sections of HTML in which every text is escaped.
#[derive(Clone, Serialize, Deserialize)]
pub struct Drawn {
    pub title: String,
    pub sections: Vec<String>,
}

impl Page for Drawn {
    const BREATHER: Duration = Duration::from_secs(1);

    fn view(data: RwSignal<Self>) -> AnyView {
        let section = move |index: usize| {
            let html = part(data, move |data| data.sections[index].clone());
            view! { <div inner_html=move || html.get()></div> }
        };
        view! {
            <header><Heading title=data.read_untracked().title.clone() /><LiveBadge /></header>
            <div class="stack">{(0..data.read_untracked().sections.len()).map(section).collect_view()}</div>
        }
        .into_any()
    }
}
