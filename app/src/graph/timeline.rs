//! A lane for each actor, and a bar for each run. Long idle times are shortened, so that a morning's work and an evening's both show.

use super::clipped;
use crate::prelude::*;

const LEFT: i64 = 170;
const PLOT: i64 = 950;
const LANE: i64 = 28;
/// What an idle time shrinks to, out of the plot's width.
const BREAK: i64 = 14;

pub fn draw(graph: &Graph, now: Timestamp) -> String {
    let runs = &graph.runs;
    if runs.is_empty() {
        return r#"<section><h2>Runs</h2><p class="box empty">No runs yet. Once work is claimed, this shows who held what, and when.</p></section>"#.into();
    }
    // The stretches in which anything ran.
    let mut busy: Vec<(i64, i64)> = Vec::new();
    let short = runs.iter().map(|run| run.until.0 - run.from.0).max().unwrap_or_default().max(1_000);
    for run in runs {
        match busy.last_mut() {
            Some((_, until)) if run.from.0 <= *until + short => *until = run.until.0.max(*until),
            _ => busy.push((run.from.0, run.until.0)),
        }
    }
    let (total, gap) =
        (busy.iter().map(|(from, until)| until - from).sum::<i64>().max(1), BREAK.min(PLOT / 2 / busy.len() as i64));
    let x = |at: i64| {
        let before = || busy.iter().take_while(|(from, _)| *from <= at);
        LEFT + (before().count() as i64 - 1) * gap
            + before().map(|(from, until)| at.min(*until) - from).sum::<i64>() * (PLOT - gap * (busy.len() as i64 - 1))
                / total
    };

    // An actor gets another lane where its own runs overlap.
    let (mut lanes, mut bars) = (Vec::<(&str, i64)>::new(), String::new());
    for Span { run, actor, state, from, until } in runs {
        let (left, width) = (x(from.0), (x(until.0) - x(from.0)).max(3));
        let lane =
            lanes.iter().position(|(name, free_from)| name == actor && *free_from <= from.0).unwrap_or(lanes.len());
        lanes.splice(lane..(lane + 1).min(lanes.len()), [(actor.as_str(), until.0)]);
        let (top, words) = (
            lane as i64 * LANE + 3,
            if matches!(state, RunState::Submitted) { run.task.to_string() } else { format!("{} {state}", run.task) },
        );
        let label = if width > 8 * words.len() as i64 { words } else { String::new() };
        let whole = escaped(&format!("{run}, {actor}: {state}, {}", duration(until.0 - from.0)));
        bars += &format!(
            r#"<g class="{state}"><title>{whole}</title><rect x="{left}" y="{top}" width="{width}" height="21" rx="4"/><text x="{}" y="{}">{label}</text></g>"#,
            left + 5,
            top + 15
        );
    }
    let bottom = lanes.len() as i64 * LANE;
    let names: String = (0..)
        .zip(&lanes)
        .map(|(lane, (name, _))| format!(r#"<text y="{}">{}</text>"#, lane * LANE + 18, clipped(name, 22)))
        .collect();
    let breaks: String = busy[1..]
        .iter()
        .map(|(from, _)| format!(r#"<line x1="{0}" x2="{0}" y2="{bottom}"/>"#, x(*from) - gap / 2))
        .collect();
    let ago = |at: i64| if now.0 - at < 1_000 { "now".into() } else { format!("{} ago", duration(now.0 - at)) };
    let summary =
        format!("The latest {}, with at most {} at once", count(runs.len(), "run"), graph.most_runs_at_once());
    format!(
        r#"<section><h2>Runs</h2><div class="box"><p class="quiet">{summary}.{}</p><div class="table tall" tabindex="0" role="region" aria-label="Timeline"><svg class="timeline" viewBox="0 0 {} {}" role="img" aria-label="{summary}">{names}{breaks}{bars}<text class="time" x="{LEFT}" y="{axis}">{}</text><text class="time end" x="{}" y="{axis}">{}</text></svg></div></div></section>"#,
        if breaks.is_empty() { "" } else { " A dashed line stands for a time in which nothing ran." },
        LEFT + PLOT + 4,
        bottom + 22,
        ago(busy[0].0),
        LEFT + PLOT,
        ago(busy[busy.len() - 1].1),
        axis = bottom + 16,
    )
}
