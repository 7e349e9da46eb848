//! The paired trials against the thresholds: a line for each pair, and each case's three changes.

use crate::prelude::*;

const ROW: u64 = 16;
const TOP: u64 = 26;
const LEFT: u64 = 170;
const PLOT: u64 = 430;
/// The right edges of the columns for latency, tokens and cost.
const COLUMNS: [u64; 3] = [680, 745, 810];

pub fn chart(route: &RouteStatus) -> AnyView {
    let longest = route.cases.iter().flat_map(|case| case.pairs.as_flattened()).copied().max().unwrap_or_default();
    let steps = (0..12).flat_map(|power| [1, 2, 5].map(|digit| digit * 10_u64.pow(power)));
    let step = steps.skip(3).find(|step| step * 6 >= longest).unwrap_or(longest);
    let ticks = longest.div_ceil(step).max(1);
    let x = move |milliseconds: u64| LEFT + milliseconds.saturating_mul(PLOT) / (step * ticks);
    let allowed = route.thresholds;
    let limits = [allowed.latency, allowed.tokens, allowed.cost];

    let (mut marks, mut y) = (Vec::new(), TOP);
    for CaseResult { case, pairs, changes } in &route.cases {
        let middle = y + ROW * pairs.len() as u64 / 2 + 4;
        marks.push(label(0, middle, "", case.replace('-', " ")));
        for ((change, limit), right) in
            [changes.latency, changes.tokens, changes.cost].into_iter().zip(limits).zip(COLUMNS)
        {
            let (class, mark) = if change > limit { ("end over", "✗ ") } else { ("end", "") };
            marks.push(label(right, middle, class, format!("{mark}{}", text::change(change))));
        }
        for [sequential, parallel] in pairs.iter().copied() {
            let (row, threshold) = (y + ROW / 2, x(sequential * (1000 + allowed.latency) as u64 / 1000));
            marks.push(
                view! {
                    <g>
                        <line class="span" x1=x(sequential) x2=x(parallel) y1=row y2=row />
                        <line class="threshold" x1=threshold x2=threshold y1=row - 6 y2=row + 6 />
                        <circle class="sequential" cx=x(sequential) cy=row r="4" />
                        <circle class="parallel" cx=x(parallel) cy=row r="4.5" />
                    </g>
                }
                .into_any(),
            );
            y += ROW;
        }
        y += ROW / 2;
    }
    let tick = |tick: u64| {
        (
            view! { <line class="grid" x1=x(tick * step) x2=x(tick * step) y1=TOP y2=y /> },
            label(x(tick * step), y + 14, "middle", seconds(tick * step)),
        )
    };
    let heading = |((name, limit), right): ((&str, i64), u64)| {
        (label(right, 12, "end", name.into()), label(right, y + 14, "end limit", format!("≤ {}", text::change(limit))))
    };
    let summary = route
        .cases
        .iter()
        .map(|it| format!("{}: latency {}", it.case, text::change(it.changes.latency)))
        .collect::<Vec<_>>()
        .join("; ");
    view! {
        <p class="legend"><strong>"Paired trials"</strong><span>"○ sequential"</span><span class="parallel">"● parallel"</span><span class="threshold">"| threshold"</span></p>
        <div class="table" tabindex="0" role="region" aria-label="Paired trials">
            <svg class="chart" viewBox=format!("0 0 812 {}", y + 22) role="img" aria-label=summary>
                {(0..=ticks).map(tick).collect_view()}
                {["Latency", "Tokens", "Cost"].into_iter().zip(limits).zip(COLUMNS).map(heading).collect_view()}
                {marks}
            </svg>
        </div>
    }
    .into_any()
}

fn label(x: u64, y: u64, class: &'static str, words: String) -> AnyView {
    view! { <text x=x y=y class=class>{words}</text> }.into_any()
}
