use std::cmp::Reverse;
use std::io::{BufReader, Read};

use countersign_protocol::text::{count, excerpt, listed};
use countersign_protocol::{
    Code, ItemKind, Location, NewItem, Omissions, Problem, Severity, Submission, Verdict, limits,
};

use super::log::{Component, Finding, Log, Message, Rule, Run};

const NOT_GIVEN: &str = "Not given by the scanner.";
/// So that a thousand items fit into one request.
const FIELD_BYTES: usize = 1_200;
/// Each result takes some hundred bytes of memory, however few it takes in the file.
const MOST_OBJECTS: usize = 500_000;

pub struct Scan {
    pub review: Submission,
    pub omissions: Omissions,
}

impl Scan {
    pub fn describe(&self, examples: usize) -> String {
        let of = |kind| self.review.items.iter().filter(|item| item.kind == Some(kind)).count();
        let items = [(ItemKind::Finding, "finding"), (ItemKind::Note, "note"), (ItemKind::Gap, "gap")]
            .map(|(kind, noun)| count(of(kind), noun));
        format!("{}.\n{}", listed(items), self.omissions.describe(examples))
    }
}

/// Fails once it has passed the limit of bytes, or of objects.
struct Bounded<R>(R, u64, usize);

impl<R: Read> Read for Bounded<R> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        let length = self.0.read(buffer)?;
        (self.1, self.2) =
            (self.1 + length as u64, self.2 + buffer[..length].iter().filter(|byte| **byte == b'{').count());
        if self.1 > limits::STREAM_BYTES || self.2 > MOST_OBJECTS {
            Err(std::io::ErrorKind::FileTooLarge.into())
        } else {
            Ok(length)
        }
    }
}

/// Refusals name the field `file`.
pub fn read(source: impl Read) -> Result<Scan, Problem> {
    let log: Log =
        serde_json::from_reader(BufReader::new(Bounded(crate::decoded(source), 0, 0))).map_err(|error| match error
            .io_error_kind()
        {
            Some(std::io::ErrorKind::FileTooLarge) => Problem {
                code: Code::TooLarge,
                ..Problem::invalid("file", "is over the limit of 100 MB, or of 500,000 JSON objects; scan less at once")
            },
            _ => Problem::invalid("file", format!("is not SARIF: {}", excerpt(&error.to_string()))),
        })?;
    if !log.version.starts_with("2.1.") {
        return Err(Problem::invalid(
            "file",
            format!("must be SARIF 2.1.0, and its version is \"{}\"", excerpt(&log.version)),
        ));
    }
    let runs = log
        .runs
        .filter(|runs| !runs.is_empty())
        .ok_or_else(|| Problem::invalid("file", "has no runs, so nothing was scanned"))?;
    let (mut items, mut gaps, mut omissions) = (Vec::new(), Vec::new(), Omissions::default());
    let gap = |title: String, evidence: &str| NewItem {
        kind: Some(ItemKind::Gap),
        title,
        evidence: evidence.into(),
        ..NewItem::default()
    };
    for run in &runs {
        if run.results.is_none() || run.invocations.iter().any(|it| it.execution_successful == Some(false)) {
            gaps.push(gap(
                format!("{} did not complete its scan", excerpt(&run.tool.driver.name)),
                "Its log says that it failed, or has no list of results.",
            ));
        }
        for finding in run.results.iter().flatten() {
            let item = item(run, finding, &mut omissions);
            match why_skipped(finding) {
                Some(why) => omissions.add(why, item.title),
                None => items.push(item),
            }
        }
    }
    let room = limits::ITEMS.saturating_sub(gaps.len());
    if items.len() > room {
        items.sort_by_key(|item| (item.kind, Reverse(item.severity)));
        let rest = items.split_off(room.saturating_sub(1));
        gaps.push(gap(
            format!("{} not filed", count(rest.len(), "less severe result")),
            "A run holds 1,000 items. Deal with these, and scan again.",
        ));
        rest.into_iter()
            .for_each(|item| omissions.add("The least severe results, past the limit of 1,000 items", item.title));
    }
    items.extend(gaps);
    let verdict = match items.iter().filter_map(|item| item.kind).min() {
        Some(ItemKind::Finding) => Verdict::RequestChanges,
        Some(_) => Verdict::ApproveWithNotes,
        None => Verdict::Approve,
    };
    let tool = |it: &Component| {
        excerpt(&format!("{} {}", it.name, listed(it.semantic_version.as_ref().or(it.version.as_ref()))))
    };
    let summary = format!(
        "The results of {}, from a SARIF file. {}",
        listed(runs.iter().map(|run| tool(&run.tool.driver))),
        omissions.describe(3)
    );
    Ok(Scan { review: Submission { summary, verdict: Some(verdict), items, ..Submission::default() }, omissions })
}

fn why_skipped(finding: &Finding) -> Option<&'static str> {
    let suppressions = finding.suppressions.as_deref().unwrap_or_default();
    if matches!(finding.kind.as_deref(), Some("pass" | "notApplicable")) {
        Some("Checks that passed, or don't apply")
    } else if finding.baseline_state.as_deref() == Some("absent") {
        Some("Results that are gone since the baseline")
    } else {
        (!suppressions.is_empty()
            && suppressions.iter().all(|it| it.status.as_deref().is_none_or(|status| status == "accepted")))
        .then_some("Suppressed results")
    }
}

fn at<T>(list: &[T], index: Option<i64>) -> Option<&T> {
    list.get(usize::try_from(index?).ok()?)
}

fn rule_of<'a>(run: &'a Run, finding: &Finding) -> (&'a Component, Option<&'a Rule>) {
    let named = finding.rule.tool_component.as_ref().and_then(|it| at(&run.tool.extensions, it.index));
    let (component, id) = (named.unwrap_or(&run.tool.driver), finding.rule_id.as_ref().or(finding.rule.id.as_ref()));
    let by_id = || {
        component
            .rules
            .iter()
            .chain(run.tool.extensions.iter().flat_map(|it| &it.rules))
            .find(|rule| Some(&rule.id) == id)
    };
    (component, at(&component.rules, finding.rule.index.or(finding.rule_index)).or_else(by_id))
}

fn text_of(message: &Message, rule: Option<&Rule>, component: &Component) -> Option<String> {
    let stored = |id: &String| {
        rule.and_then(|rule| rule.message_strings.get(id)).or(component.global_message_strings.get(id))?.text.as_ref()
    };
    let mut rest = message.text.as_ref().or_else(|| stored(message.id.as_ref()?))?.as_str();
    let mut text = String::new();
    // `{0}` is an argument, and with arguments `{{` is a brace.
    while let Some(start) = rest.find(['{', '}']).filter(|_| !message.arguments.is_empty() && text.len() < FIELD_BYTES)
    {
        let (brace, after) = rest[start..].split_at(1);
        let argument = after
            .split_once('}')
            .and_then(|(number, after)| Some((message.arguments.get(number.parse::<usize>().ok()?)?.as_str(), after)));
        let (piece, after) =
            argument.filter(|_| brace == "{").unwrap_or((brace, after.strip_prefix(brace).unwrap_or(after)));
        text.extend([&rest[..start], piece]);
        rest = after;
    }
    Some(text + rest)
}

fn item(run: &Run, finding: &Finding, omissions: &mut Omissions) -> NewItem {
    let (component, rule) = rule_of(run, finding);
    let id = finding.rule_id.as_ref().or(finding.rule.id.as_ref()).or(rule.map(|rule| &rule.id));
    let of_rule = |part: fn(&Rule) -> &Option<Message>| part(rule?).as_ref()?.text.clone();
    let message = text_of(&finding.message, rule, component);
    let heading = of_rule(|rule| &rule.short_description).or(message.clone()).filter(|text| !text.trim().is_empty());
    let title = format!(
        "{}{}",
        excerpt(heading.as_deref().unwrap_or("A result without a message")),
        listed(id.map(|id| format!(" ({})", excerpt(id))))
    )
    .replace('\0', "");

    let physical = finding.locations.first().map(|location| &location.physical_location);
    let location = physical.and_then(|it| {
        let uri = it
            .artifact_location
            .uri
            .as_ref()
            .or_else(|| at(&run.artifacts, it.artifact_location.index)?.location.uri.as_ref())?;
        let path = percent_encoding::percent_decode_str(uri.strip_prefix("file://").unwrap_or(uri))
            .decode_utf8_lossy()
            .replace('\0', "");
        let line = it.region.start_line.filter(|line| (1..=u32::MAX.into()).contains(line));
        (!path.trim().is_empty() && path.len() <= limits::SENTENCE_CHARS).then_some(Location { path, line })
    });
    let snippet = physical.and_then(|it| it.context_region.snippet.text.clone().or(it.region.snippet.text.clone()));
    let mut field = |parts: &[Option<String>]| {
        let text = parts
            .iter()
            .flatten()
            .map(|part| part.trim_end())
            .filter(|part| !part.is_empty())
            .collect::<Vec<_>>()
            .join("\n\n")
            .replace('\0', "");
        if text.len() > FIELD_BYTES {
            omissions.add("The ends of texts over 1,200 bytes", title.clone());
            return format!("{}…", &text[..text.floor_char_boundary(FIELD_BYTES)]);
        }
        if text.is_empty() { NOT_GIVEN.into() } else { text }
    };

    let level = finding.level.as_deref().or(finding.kind.as_deref().filter(|kind| *kind != "fail").map(|_| "none"));
    let level = level.or(rule.and_then(|rule| rule.default_configuration.level.as_deref())).unwrap_or("warning");
    let score =
        rule.and_then(|rule| rule.properties.security_severity.to_string().trim_matches('"').parse::<f32>().ok());
    let severity = match (score, level) {
        (Some(9.0..), _) => Severity::Critical,
        (Some(7.0..), _) | (None, "error") => Severity::High,
        (Some(4.0..), _) | (None, "warning") => Severity::Medium,
        _ => Severity::Low,
    };
    let item = NewItem {
        kind: Some(ItemKind::Note),
        evidence: field(&[message, snippet]),
        title: title.clone(),
        location,
        ..NewItem::default()
    };
    if !["error", "warning"].contains(&level) {
        return item;
    }
    let fix = finding.fixes.first().and_then(|fix| fix.description.text.clone()).or(of_rule(|rule| &rule.help));
    NewItem {
        kind: Some(ItemKind::Finding),
        severity: Some(severity),
        affected: Some(field(&[item.location.as_ref().map(|location| location.path.clone())])),
        impact: Some(field(&[of_rule(|rule| &rule.full_description)])),
        correction: Some(field(&[fix, rule.and_then(|rule| rule.help_uri.clone())])),
        acceptance_check: Some(field(&[Some(format!(
            "{} no longer reports {} here.",
            run.tool.driver.name,
            id.map_or("it", String::as_str)
        ))])),
        ..item
    }
}
