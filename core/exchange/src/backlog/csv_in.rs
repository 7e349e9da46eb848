//! A table with a task in each row.

use std::collections::HashMap;
use std::io::Read;

use countersign_protocol::text::{excerpt, listed};
use countersign_protocol::{Code, ForeignComment, ForeignTask, Problem, TaskState, Timestamp, limits};

use super::columns::{Meaning, meanings};
use super::csv_out::unguarded;
use super::{Reading, add_fact, at_line, words};
use crate::{Row, TableError, TableReader};

/// What can be settled only once every row has been read.
#[derive(Default)]
struct Later {
    /// A task's index, and the id of one that it blocks.
    blocks: Vec<(usize, String)>,
    aliases: HashMap<String, String>,
}

pub fn read(source: impl Read, reading: &mut Reading) -> Result<(), Problem> {
    let unreadable = |error| match error {
        TableError::Line { line, fault } => at_line(line, format!("it {fault}")),
        other => Problem::invalid("file", format!("can't be read as a table: {other}")),
    };
    let mut table = TableReader::new(source).map_err(unreadable)?;
    let (header, mut later) = (table.header.clone(), Later::default());
    let meanings = meanings(&header);
    if !meanings.contains(&Meaning::Title) {
        return Err(Problem::invalid(
            "file",
            format!("has no column named Title or Summary; its header has {}", excerpt(&listed(&header))),
        ));
    }
    // Some of Linear's exports name this column, and then leave its cell out of every row.
    table.last_cell_is_optional = header.last().is_some_and(|name| name.eq_ignore_ascii_case("roadmaps"));
    while let Some(row) = table.next_row().map_err(unreadable)? {
        // Joining two exports repeats the header.
        if !row.cells().eq(&header) {
            read_row(&row, &header, &meanings, reading, &mut later)?;
        }
    }

    let tasks = &mut reading.backlog.tasks;
    let indexes: HashMap<String, usize> =
        tasks.iter().enumerate().map(|(index, task)| (task.id.clone(), index)).collect();
    let resolved =
        |id: &String| if indexes.contains_key(id) { id.clone() } else { later.aliases.get(id).unwrap_or(id).clone() };
    for (blocker, id) in &later.blocks {
        let blocker_id = tasks[*blocker].id.clone();
        match indexes.get(&resolved(id)).filter(|_| !blocker_id.is_empty()) {
            Some(blocked) => tasks[*blocked].depends_on.push(blocker_id),
            None => {
                reading
                    .backlog
                    .omissions
                    .add("Blocked tasks that are not in the file", format!("{id}, by {}", tasks[*blocker].place()));
                tasks[*blocker].links.push(("blocked".into(), id.clone()));
            }
        }
    }
    for task in tasks {
        if task.depends_on.len() > limits::DEPENDENCIES {
            return Err(at_line(task.line, "over 1,000 tasks block it, which is the limit"));
        }
        task.depends_on.iter_mut().chain(task.links.iter_mut().map(|(_, id)| id)).for_each(|id| *id = resolved(id));
    }
    Ok(())
}

fn read_row(
    row: &Row,
    header: &[String],
    meanings: &[Meaning],
    reading: &mut Reading,
    later: &mut Later,
) -> Result<(), Problem> {
    let only = |meaning| meanings.iter().position(|it| *it == meaning).map_or("", |column| unguarded(row.cell(column)));
    let mut task =
        ForeignTask { id: only(Meaning::Id).into(), title: only(Meaning::Title).into(), ..ForeignTask::at(row.line) };
    if only(Meaning::Kind).eq_ignore_ascii_case("review") {
        reading.omit("Reviews, as only one that is held here counts", task.place());
        return Ok(());
    }
    let mut hints = Vec::new();
    for ((name, meaning), cell) in
        header.iter().zip(meanings).zip(row.cells().map(unguarded)).filter(|(_, cell)| !cell.is_empty())
    {
        if cell.len() > limits::TEXT_BYTES || name.len() > limits::TITLE_CHARS {
            let fault = format!("its cell under {} is over 256 KiB, or that name is over 500 bytes", excerpt(name));
            return Err(Problem { code: Code::TooLarge, ..at_line(row.line, fault) });
        }
        let text = cell.replace("\r\n", "\n");
        let ids = || text.split([',', ';', '\n']).map(str::trim).filter(|id| !id.is_empty()).map(String::from);
        let time =
            matches!(meaning, Meaning::Created | Meaning::Finished | Meaning::Cancelled).then(|| time(cell)).flatten();
        match meaning {
            Meaning::Id | Meaning::Title | Meaning::Priority => {}
            Meaning::Body => task.body = text,
            Meaning::Labels => task.labels.extend(labels(&text)),
            Meaning::Checks => {
                task.checks.extend(text.lines().map(str::trim).filter(|line| !line.is_empty()).map(Into::into))
            }
            Meaning::DependsOn => task.depends_on.extend(ids()),
            Meaning::Blocks => {
                reading.entries += ids().count();
                later.blocks.extend(ids().map(|id| (reading.backlog.tasks.len(), id)))
            }
            Meaning::Link => task.links.extend(ids().map(|id| (name.to_lowercase(), id))),
            Meaning::Alias => drop(later.aliases.insert(text, task.id.clone())),
            // GitHub's has only their number.
            Meaning::Comment if text.parse::<u32>().is_err() => task.comments.push(comment(&text)),
            Meaning::Created if time.is_some() => task.created_at = time,
            Meaning::Finished | Meaning::Cancelled if time.is_some() => task.finished_at = time,
            _ => add_fact(&mut task, name, &text),
        }
        let is_a_date = cell.contains(|c: char| ('1'..='9').contains(&c));
        hints.extend(match meaning {
            Meaning::StateHint => words::state(cell),
            Meaning::Finished if is_a_date => Some(TaskState::Closed),
            Meaning::Cancelled if is_a_date => Some(TaskState::Cancelled),
            _ => None,
        });
    }
    reading.set_state(&mut task, only(Meaning::Status), hints.into_iter().max());
    reading.set_priority(&mut task, only(Meaning::Priority));
    reading.add(task)
}

/// In ISO 8601, or as Linear also writes it. A time without a zone stays text, and its order is never guessed at.
fn time(cell: &str) -> Option<Timestamp> {
    cell.parse().ok().or_else(|| {
        let time = jiff::Timestamp::strptime("%a %b %d %Y %T GMT%z", cell.split(" (").next()?).ok()?;
        Some(Timestamp(time.as_millisecond()))
    })
}

/// Separated by commas, and in quotation marks if they hold one.
fn labels(cell: &str) -> Vec<String> {
    // Building a reader takes longer than all the rest of a row.
    if !cell.contains('"') {
        return cell.split([',', '\n']).map(str::trim).filter(|label| !label.is_empty()).map(Into::into).collect();
    }
    let mut reader =
        csv::ReaderBuilder::new().has_headers(false).flexible(true).buffer_capacity(256).from_reader(cell.as_bytes());
    let records: Vec<_> = reader.records().map_while(Result::ok).collect();
    records.iter().flatten().map(str::trim).filter(|label| !label.is_empty()).map(Into::into).collect()
}

/// Jira writes `time;author;text`.
fn comment(cell: &str) -> ForeignComment {
    match cell.splitn(3, ';').collect::<Vec<_>>()[..] {
        [at, by, text]
            if at.len() < 40 && at.starts_with(|c: char| c.is_ascii_digit()) && at.contains(':') && by.len() < 200 =>
        {
            ForeignComment { by: by.into(), at: at.parse().ok(), text: format!("({at}) {text}") }
        }
        _ => ForeignComment { by: String::new(), at: None, text: cell.into() },
    }
}
