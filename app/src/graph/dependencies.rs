//! Each group of linked tasks is a drawing of its own, read from the top down, and never shrunk to fit.

use std::collections::{BTreeMap, BTreeSet};

use super::clipped;
use crate::prelude::*;

const WIDTH: usize = 206;
const HEIGHT: usize = 58;
const STEP_X: usize = WIDTH + 18;
const STEP_Y: usize = HEIGHT + 34;
/// A wider level wraps.
const ACROSS: usize = 5;

pub fn draw(graph: &Graph, key: BoardKey) -> String {
    if graph.nodes.is_empty() {
        return format!(
            r#"<p class="box empty">No task is open. <a href="/boards/{key}/new">Publish one</a>, and it is drawn here with what it waits for.</p>"#
        );
    }
    let chain: BTreeSet<TaskId> = graph.longest_chain.iter().copied().collect();
    let (mut linked, alone): (Vec<_>, Vec<_>) = groups(&graph.nodes).into_iter().partition(|group| group.len() > 1);
    linked
        .sort_by_key(|group| std::cmp::Reverse((group.iter().any(|node| chain.contains(&node.card.id)), group.len())));
    let longest = match &graph.longest_chain[..] {
        [first, .., last] => format!(
            "The longest open chain, in bold, is {} from {first} to {last}. A dashed line leads to a review.",
            count(chain.len(), "task")
        ),
        _ => "No open task waits for another.".into(),
    };
    let left_out = (graph.left_out > 0)
        .then(|| format!(" {} more, of lower priority, are not drawn.", grouped(graph.left_out.into())));
    let drawings = |groups: &[Vec<&Node>]| groups.iter().map(|group| drawing(group, &chain)).collect::<String>();
    let mut html = format!(
        r#"<section><h2>Dependencies</h2><div class="box"><p class="quiet">{longest}{}</p><div class="drawings">{}</div></div></section>"#,
        listed(left_out),
        drawings(&linked)
    );
    if !alone.is_empty() {
        html += &format!(
            r#"<section><h2>On their own <span class="quiet">{}</span></h2><div class="box drawings tight">{}</div></section>"#,
            alone.len(),
            drawings(&alone)
        );
    }
    html
}

/// Tasks that are linked, however indirectly.
fn groups(nodes: &[Node]) -> Vec<Vec<&Node>> {
    let mut neighbours = BTreeMap::<TaskId, Vec<TaskId>>::new();
    for (one, other) in nodes.iter().flat_map(|node| node.after.iter().map(|before| (node.card.id, *before))) {
        neighbours.entry(one).or_default().push(other);
        neighbours.entry(other).or_default().push(one);
    }
    let (mut left, mut groups): (BTreeMap<_, _>, _) =
        (nodes.iter().map(|node| (node.card.id, node)).collect(), Vec::new());
    while let Some((_, first)) = left.pop_first() {
        let mut group = vec![first];
        let mut index = 0;
        while let Some(node) = group.get(index) {
            group.extend(neighbours.remove(&node.card.id).into_iter().flatten().filter_map(|id| left.remove(&id)));
            index += 1;
        }
        groups.push(group);
    }
    groups
}

fn drawing(group: &[&Node], chain: &BTreeSet<TaskId>) -> String {
    let mut levels = BTreeMap::<u32, Vec<&Node>>::new();
    group.iter().for_each(|node| levels.entry(node.depth).or_default().push(node));
    let across = levels.values().map(Vec::len).max().unwrap_or(1).min(ACROSS);
    let (mut places, mut rows) = (BTreeMap::<TaskId, (usize, usize)>::new(), 0);
    for level in levels.values_mut() {
        // Under the middle of what they wait for, so that few lines cross.
        level.sort_by_cached_key(|node| {
            (
                node.after.iter().filter_map(|id| places.get(id)).map(|(x, _)| x).sum::<usize>()
                    / node.after.len().max(1),
                node.card.id,
            )
        });
        for row in level.chunks(across) {
            let indent = (across - row.len()) * STEP_X / 2;
            places.extend(
                row.iter()
                    .enumerate()
                    .map(|(index, node)| (node.card.id, (2 + indent + index * STEP_X, 2 + rows * STEP_Y))),
            );
            rows += 1;
        }
    }
    let edge = |node: &Node, before: &TaskId| {
        let ((x1, y1), (x2, y2)) = (places[before], places[&node.card.id]);
        let (x1, y1, x2) = (x1 + WIDTH / 2, y1 + HEIGHT, x2 + WIDTH / 2);
        let on_chain = chain.contains(before) && chain.contains(&node.card.id);
        let class = format!("{}{}", node.card.kind, if on_chain { " chain" } else { "" });
        format!(
            r#"<path class="{class}" d="M{x1} {y1}C{x1} {} {x2} {} {x2} {y2}m-4 -6l4 6l4 -6"/>"#,
            y1 + 20,
            y2.saturating_sub(24)
        )
    };
    let edges: String = group.iter().flat_map(|node| node.after.iter().map(|before| edge(node, before))).collect();
    let boxes: String = levels
        .values()
        .flatten()
        .map(|node| task_box(node, places[&node.card.id], chain.contains(&node.card.id)))
        .collect();
    let (width, height) = (across * STEP_X - 14, (rows - 1) * STEP_Y + HEIGHT + 4);
    format!(r#"<div><svg class="graph" width="{width}" height="{height}">{edges}{boxes}</svg></div>"#)
}

fn task_box(Node { card, after, .. }: &Node, (x, y): (usize, usize), on_chain: bool) -> String {
    let Card { id, column, .. } = card;
    // In words too, as a line is hard to follow among hundreds.
    let last_line = match &after[..] {
        [] => listed(card.slots.iter().map(|slot| &slot.actor)),
        _ => format!("{} {}", if card.kind == TaskKind::Review { "Reviews" } else { "After" }, listed(after)),
    };
    let (whole, title, last_line) = (
        escaped(&format!("{id} {} ({column}). {last_line}", card.title)),
        clipped(&card.title, 25),
        clipped(&last_line, 28),
    );
    let (chain, state) = (if on_chain { " chain" } else { "" }, capitalized(column));
    format!(
        r#"<g transform="translate({x} {y})"><a class="{column}{chain}" href="/tasks/{id}"><title>{whole}</title><rect width="{WIDTH}" height="{HEIGHT}" rx="7"/><text class="id" x="10" y="17">{id}</text><text class="state" x="{}" y="17">{state}</text><text x="10" y="34">{title}</text><text class="after" x="10" y="50">{last_line}</text></a></g>"#,
        WIDTH - 10
    )
}
