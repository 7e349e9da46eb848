//! Do reviews pay? Every rate stands beside the counts that it comes from.

use leptos::server_fn::codec::GetUrl;

use crate::prelude::*;

#[server(prefix = "/fn", endpoint = "load_reviews", input = GetUrl)]
async fn load_reviews(key: String) -> Loading<Drawn> {
    let key = Visit::id(&key)?;
    Visit::page(format!("/boards/{key}/reviews"), Some(key), |Visit { board, caller }| async move {
        let (payoff, latest) = board.payoff(&caller, key).await?;
        Ok(Drawn { title: "Reviews".into(), sections: vec![html::figures(&payoff), html::list(&latest, key)] })
    })
    .await
}

#[component]
pub fn ReviewsRoute() -> impl IntoView {
    let key = from_path("key");
    page(move || key.get(), load_reviews)
}

#[cfg(feature = "ssr")]
mod html {
    use std::collections::BTreeMap;

    use super::*;

    fn share(part: u32, whole: u32) -> String {
        (part * 100 + whole / 2).checked_div(whole).map_or("–".into(), |percent| format!("{percent}%"))
    }

    fn median(sorted: &[i64]) -> String {
        if sorted.is_empty() {
            "–".into()
        } else {
            duration((sorted[(sorted.len() - 1) / 2] + sorted[sorted.len() / 2]) / 2)
        }
    }

    fn upheld(tally: &Tally) -> (u32, u32) {
        (tally.fixed + tally.tracked + tally.accepted, tally.findings - tally.open)
    }

    pub fn figures(payoff: &Payoff) -> String {
        if payoff.by_reviewer.is_empty() {
            return r#"<p class="box empty">No review is in yet. Ask for one on a submitted task. Once its findings are decided, this page shows which reviewers pay.</p>"#.into();
        }
        let (held, settled) =
            payoff.by_harness.values().map(upheld).fold((0, 0), |sum, each| (sum.0 + each.0, sum.1 + each.1));
        let several = count(payoff.with_several_reviewers, "review");
        let tiles = [
            (
                "Findings upheld",
                share(held, settled),
                format!("{held} of {settled} settled findings were fixed, tracked or accepted"),
            ),
            (
                "Caught only by the second reviewer",
                share(payoff.only_later_reviewer, payoff.upheld),
                format!(
                    "{} of {} upheld root causes, in {several} with two or more",
                    payoff.only_later_reviewer, payoff.upheld
                ),
            ),
            (
                "Work waited",
                median(&payoff.waits),
                format!("The median of {}, from ready to the last submission", count(payoff.waits.len(), "review")),
            ),
        ];
        let tiles = tiles.map(|(name, figure, counts)| view! { <div class="box"><span>{name}</span><strong>{figure}</strong><span class="quiet">{counts}</span></div> });
        let basis = format!(
            "From the latest {}{}. The second reviewer is whoever submitted after the first. A duplicate counts as its root cause does; one that nobody merged counts as a finding of its own.",
            count(payoff.reviews, "review"),
            if payoff.blind > 0 { format!(", less {} still blind", payoff.blind) } else { String::new() }
        );
        view! { <div class="tiles">{tiles}</div><p class="quiet">{basis}</p>{table("By harness", &payoff.by_harness)}{table("By reviewer", &payoff.by_reviewer)} }.to_html()
    }

    fn table(title: &'static str, tallies: &BTreeMap<String, Tally>) -> AnyView {
        let row = |(name, it): (&String, &Tally)| {
            let (held, settled) = upheld(it);
            let counts = [it.runs, it.findings, it.fixed, it.tracked, it.accepted, it.rejected, it.open]
                .map(|number| number.to_string());
            let rest =
                [format!("{held} of {settled} ({})", share(held, settled)), it.alone.to_string(), median(&it.waits)];
            [name.clone()].into_iter().chain(counts).chain(rest).map(IntoAny::into_any).collect()
        };
        let headings = &[
            "Name",
            "Runs",
            "Findings",
            "Fixed",
            "Tracked",
            "Accepted",
            "Rejected",
            "Open",
            "Upheld",
            "Caught alone",
            "Median wait",
        ];
        view! { <section><h2>{title}</h2><div class="box">{crate::widgets::table(title, headings, tallies.iter().map(row).collect())}</div></section> }.into_any()
    }

    pub fn list(latest: &[Card], key: BoardKey) -> String {
        let line = |card: &Card| {
            let about = format!(
                "{} of {} slots held. {}",
                card.slots.len(),
                card.total_run_limit,
                listed(card.slots.iter().map(|slot| &slot.actor))
            );
            view! { <li><p><a href=card.id.page()><span class="id">{card.id.to_string()}</span>" "{card.title.clone()}</a><br /><span class="quiet">{about}</span></p>{column_chip(card.column)}</li> }
        };
        let all = view! { <a class="more" href=format!("/boards/{key}?kind=review")>"All reviews"</a> };
        (!latest.is_empty()).then(|| view! { <section><h2>"Latest reviews"</h2><ul class="box lines">{latest.iter().map(line).collect_view()}</ul>{all}</section> }).to_html()
    }
}
