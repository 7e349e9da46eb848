//! Groups of fields that repeat, such as a review's items. Row 2's title is `items.2.title`.

use super::form::FormState;
use super::html_name;
use crate::prelude::*;

/// What a button asks of the draft, as opposed to sending the form.
pub enum Intent {
    Add(String),
    Remove(String, usize),
    Discard,
    Preview,
}

/// In a draft that is being previewed. It is no input, so the next change drops it.
pub const PREVIEWING: &str = "_previewing";

pub fn row_count(fields: &Fields, group: &str) -> usize {
    fields.get(&format!("{group}_count")).and_then(|count| count.parse().ok()).unwrap_or(0).min(limits::ITEMS)
}

impl Intent {
    pub fn of(fields: &Fields) -> Option<Self> {
        match fields.get(field::INTENT)?.split(' ').collect::<Vec<_>>()[..] {
            ["add", group] => Some(Self::Add(group.into())),
            ["remove", group, index] => Some(Self::Remove(group.into(), index.parse().ok()?)),
            ["preview"] => Some(Self::Preview),
            ["discard"] => Some(Self::Discard),
            _ => None,
        }
    }

    /// The draft after it. The browser and the server both use this.
    pub fn apply(&self, mut draft: Fields) -> Option<Fields> {
        draft.remove(field::INTENT);
        let (group, rows) = match self {
            Self::Discard => return None,
            Self::Preview => return Some(draft.into_iter().chain([(PREVIEWING.into(), String::new())]).collect()),
            Self::Add(group) => (group, row_count(&draft, group) + 1),
            Self::Remove(group, removed) => {
                let renumber = |(name, value): (String, String)| {
                    let in_row = name.strip_prefix(&format!("{group}.")).and_then(|rest| rest.split_once('.'));
                    match in_row.and_then(|(index, rest)| Some((index.parse::<usize>().ok()?, rest))) {
                        Some((index, _)) if index == *removed => None,
                        Some((index, rest)) if index > *removed => {
                            Some((format!("{group}.{}.{rest}", index - 1), value))
                        }
                        _ => Some((name, value)),
                    }
                };
                draft = draft.into_iter().filter_map(renumber).collect();
                (group, row_count(&draft, group).saturating_sub(1))
            }
        };
        draft.insert(format!("{group}_count"), rows.to_string());
        Some(draft)
    }

    /// Where the keyboard should be afterwards, as a selector.
    pub(super) fn focus(&self) -> String {
        match self {
            Self::Add(group) => format!(".rows-{group} > fieldset:last-of-type input"),
            Self::Remove(group, _) => format!(".rows-{group} > button:last-of-type"),
            Self::Preview => ".preview".into(),
            Self::Discard => "input:not([type=hidden])".into(),
        }
    }
}

#[component]
pub fn Rows(
    group: &'static str,
    /// What one row is called.
    noun: &'static str,
    /// Draws a row's fields, given the start of their names.
    row: fn(&str) -> AnyView,
) -> impl IntoView {
    let rows = expect_context::<FormState>().with_fields(|fields| row_count(fields, group));
    let draw = |index| {
        view! {
            <fieldset class="row">
                <legend>{format!("{noun} {}", index + 1)}</legend>
                {row(&format!("{group}.{index}."))}
                <button class="link remove" name=html_name(field::INTENT) value=format!("remove {group} {index}")>
                    {format!("Remove {} {}", noun.to_lowercase(), index + 1)}
                </button>
            </fieldset>
        }
    };
    view! {
        <div class=format!("rows rows-{group}")>
            // Enter in a field presses the form's first button, which must not be one that removes a row.
            <button disabled hidden></button>
            <Hidden name=format!("{group}_count") value=rows.to_string() />
            {(0..rows).map(draw).collect_view()}
            <button class="button" name=html_name(field::INTENT) value=format!("add {group}")>{format!("Add {}", noun.to_lowercase())}</button>
        </div>
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn removing_a_row_moves_the_later_ones_up() {
        let row = |index: usize, title: &str| (format!("items.{index}.title"), title.to_owned());
        let draft = |rows: Vec<(String, String)>| {
            let count = ("items_count".to_owned(), rows.len().to_string());
            rows.into_iter().chain([count, ("summary".into(), "kept".into())]).collect::<Fields>()
        };
        let before = draft(vec![row(0, "a"), row(1, "b"), row(2, "c")]);
        assert_eq!(Intent::Remove("items".into(), 1).apply(before), Some(draft(vec![row(0, "a"), row(1, "c")])));
    }
}
