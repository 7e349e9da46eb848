//! What each column of a table of tasks means, in our own export and in Jira's, Linear's and GitHub's.

use countersign_protocol::text::slug;

#[derive(Clone, Copy, PartialEq)]
pub enum Meaning {
    Id,
    Title,
    Body,
    Status,
    Priority,
    Created,
    /// Jira's own number for an issue, which its column `Parent` gives.
    Alias,
    Kind,
    /// Says more about the state.
    StateHint,
    Finished,
    Cancelled,
    Labels,
    Checks,
    DependsOn,
    Blocks,
    Link,
    Comment,
    Fact,
}

/// Only one column has each of these: the one with the earliest of its names.
const SINGLE: [(Meaning, &[&str]); 8] = [
    (Meaning::Id, &["issue-key", "key", "url", "html-url", "id", "identifier", "number", "issue-number", "issue-id"]),
    (Meaning::Title, &["title", "summary", "name", "task", "task-name", "subject"]),
    (Meaning::Body, &["description", "body", "brief", "notes", "details"]),
    (Meaning::Status, &["state", "status"]),
    (Meaning::Priority, &["priority"]),
    (Meaning::Created, &["created", "created-at", "createdat", "created-date"]),
    (Meaning::Alias, &["issue-id", "id", "number"]),
    (Meaning::Kind, &["kind"]),
];

pub fn meanings(header: &[String]) -> Vec<Meaning> {
    let names: Vec<String> = header.iter().map(|name| slug(name)).collect();
    let mut meanings: Vec<Meaning> = names.iter().map(|name| repeatable(name)).collect();
    for (meaning, known) in SINGLE {
        let free = |known: &&str| {
            (0..names.len()).find(|column| names[*column] == *known && meanings[*column] == Meaning::Fact)
        };
        if let Some(column) = known.iter().find_map(free) {
            meanings[column] = meaning;
        }
    }
    meanings
}

/// Jira repeats a column for each of its values.
fn repeatable(name: &str) -> Meaning {
    match name {
        "labels" | "label" | "tags" => Meaning::Labels,
        "checks" => Meaning::Checks,
        "depends-on" | "dependencies" | "blocked-by" | "inward-issue-link-blocks" => Meaning::DependsOn,
        "blocks" | "blocking" | "outward-issue-link-blocks" => Meaning::Blocks,
        "parent" | "parent-id" | "parent-issue" | "related-to" | "duplicate-of" => Meaning::Link,
        _ if name.contains("ward-issue-link-") => Meaning::Link,
        "comment" | "comments" => Meaning::Comment,
        "resolution" | "status-category" | "state-reason" | "statereason" => Meaning::StateHint,
        "finished" | "resolved" | "completed" | "closed-at" | "closedat" | "closed-date" => Meaning::Finished,
        "canceled" | "cancelled" => Meaning::Cancelled,
        _ => Meaning::Fact,
    }
}
