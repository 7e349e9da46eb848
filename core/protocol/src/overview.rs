//! A board seen whole: its graph, its runs over time, and whether its reviews pay.

use std::collections::BTreeMap;

use crate::{Card, RunId, RunState, TaskId, Timestamp};

answers! {
    pub struct Graph {
        /// Unfinished tasks.
        pub nodes: Vec<Node>,
        /// How many more there are.
        pub left_out: u32,
        /// The most nodes that must follow one another, first to last.
        pub longest_chain: Vec<TaskId>,
        /// The latest runs, oldest first.
        pub runs: Vec<Span>,
    }

    pub struct Node {
        pub card: Card,
        /// Its dependencies and subjects, among the nodes.
        pub after: Vec<TaskId>,
        /// How many nodes must come before it.
        pub depth: u32,
    }

    pub struct Span {
        pub run: RunId,
        pub actor: String,
        pub state: RunState,
        pub from: Timestamp,
        /// Now, while it is active.
        pub until: Timestamp,
    }

    /// From a board's latest reviews. Those that are still blind count for nothing.
    #[derive(Default)]
    pub struct Payoff {
        pub reviews: u32,
        pub blind: u32,
        /// With two or more submitted runs.
        pub with_several_reviewers: u32,
        /// In those: the findings that were fixed, tracked or accepted, each root cause once.
        pub upheld: u32,
        /// Of them, the ones that the first reviewer to submit did not file.
        pub only_later_reviewer: u32,
        /// For each review that all reviewers have submitted: milliseconds from ready until then. Sorted.
        pub waits: Vec<i64>,
        pub by_reviewer: BTreeMap<String, Tally>,
        pub by_harness: BTreeMap<String, Tally>,
    }

    /// Of findings. A duplicate counts as what became of its root cause.
    #[derive(Default)]
    pub struct Tally {
        pub runs: u32,
        pub findings: u32,
        pub fixed: u32,
        pub tracked: u32,
        pub accepted: u32,
        pub rejected: u32,
        /// Not settled yet.
        pub open: u32,
        /// Upheld in a review with other reviewers, none of whom filed it.
        pub alone: u32,
        /// For each run: milliseconds from the review being ready to its submission. Sorted.
        pub waits: Vec<i64>,
    }
}

impl Graph {
    /// Keeps the links that are among `tasks`, and works out the depths and the longest chain.
    pub fn new(tasks: Vec<(Card, Vec<TaskId>)>, left_out: u32, runs: Vec<Span>) -> Self {
        let place: BTreeMap<TaskId, usize> =
            tasks.iter().enumerate().map(|(index, (card, _))| (card.id, index)).collect();
        let node = |(card, links): (Card, Vec<TaskId>)| Node {
            card,
            after: links.into_iter().filter(|id| place.contains_key(id)).collect(),
            depth: 0,
        };
        let mut nodes: Vec<Node> = tasks.into_iter().map(node).collect();
        let mut waiting: Vec<usize> = nodes.iter().map(|node| node.after.len()).collect();
        let mut followers = vec![Vec::new(); nodes.len()];
        (0..nodes.len()).for_each(|index| nodes[index].after.iter().for_each(|id| followers[place[id]].push(index)));
        let mut settled: Vec<usize> = (0..nodes.len()).filter(|index| waiting[*index] == 0).collect();
        while let Some(index) = settled.pop() {
            for &follower in &followers[index] {
                nodes[follower].depth = nodes[follower].depth.max(nodes[index].depth + 1);
                waiting[follower] -= 1;
                settled.extend((waiting[follower] == 0).then_some(follower));
            }
        }
        let last = nodes.iter().rev().max_by_key(|node| node.depth).filter(|node| node.depth > 0);
        let earlier =
            |node: &&Node| node.after.iter().map(|id| &nodes[place[id]]).find(|it| it.depth + 1 == node.depth);
        let mut longest_chain: Vec<TaskId> = std::iter::successors(last, earlier).map(|node| node.card.id).collect();
        longest_chain.reverse();
        Self { nodes, left_out, longest_chain, runs }
    }

    pub fn most_runs_at_once(&self) -> usize {
        let under_way = |at| self.runs.iter().filter(|run| run.from == at || (run.from < at && at < run.until)).count();
        self.runs.iter().map(|run| under_way(run.from)).max().unwrap_or_default()
    }
}
