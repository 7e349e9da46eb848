//! Checks on input that need no records. They collect every fault instead of stopping at the first.

use std::fmt::Display;
use std::ops::RangeInclusive;

use crate::{Code, FieldError, Problem, limits};

pub trait Validate {
    fn find_faults(&self, faults: &mut Faults);

    fn validate(&self) -> Result<(), Problem> {
        let mut faults = Faults::default();
        self.find_faults(&mut faults);
        faults.finish()
    }
}

impl Validate for () {
    fn find_faults(&self, _: &mut Faults) {}
}

impl<A: Validate, B: Validate> Validate for (A, B) {
    fn find_faults(&self, faults: &mut Faults) {
        self.0.find_faults(faults);
        self.1.find_faults(faults);
    }
}

#[derive(Default)]
pub struct Faults {
    prefix: String,
    errors: Vec<FieldError>,
    too_large: bool,
}

impl Faults {
    /// Keeps the first fault of each field: later ones usually follow from it.
    pub fn add(&mut self, field: &str, message: impl Display) {
        const REPORTED: usize = 200;
        let field = format!("{}{field}", self.prefix);
        if self.errors.len() < REPORTED && self.errors.iter().all(|error| error.field != field) {
            self.errors.push(FieldError { field, message: message.to_string() });
        }
    }

    pub fn finish(self) -> Result<(), Problem> {
        if self.errors.is_empty() { Ok(()) } else { Err(self.into_problem()) }
    }

    pub fn into_problem(self) -> Problem {
        let code = if self.too_large { Code::TooLarge } else { Code::Invalid };
        let each: Vec<String> = self.errors.iter().map(|error| format!("{} {}", error.field, error.message)).collect();
        let detail = format!("Correct this and send it again: {}.", each.join("; "));
        Problem { errors: self.errors, ..code.because(detail) }
    }

    /// Runs checks whose field names sit under `parent`.
    pub fn within<T>(&mut self, parent: &str, check: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.prefix.len();
        if !parent.is_empty() {
            self.prefix.extend([parent, "."]);
        }
        let result = check(self);
        self.prefix.truncate(outer);
        result
    }

    pub(crate) fn at_most(&mut self, field: &str, size: usize, limit: usize, unit: &str) -> bool {
        if size > limit {
            self.too_large = true;
            self.add(field, format!("has {size} {unit}, and the limit is {limit}"));
        }
        size <= limit
    }

    pub(crate) fn require(&mut self, field: &str, text: &str) {
        if text.trim().is_empty() {
            self.add(field, "is required");
        }
    }

    pub(crate) fn text_up_to(&mut self, field: &str, text: &str, bytes: usize) {
        if self.at_most(field, text.len(), bytes, "bytes") && text.contains('\0') {
            self.add(field, "contains a NUL character (U+0000), which text can't hold");
        }
    }

    pub(crate) fn text(&mut self, field: &str, text: &str) {
        self.text_up_to(field, text, limits::TEXT_BYTES);
    }

    pub(crate) fn optional_text(&mut self, field: &str, text: &Option<String>) {
        self.text(field, text.as_deref().unwrap_or_default());
    }

    pub(crate) fn required_text(&mut self, field: &str, text: &str) {
        self.require(field, text);
        self.text(field, text);
    }

    /// Required text of at most `chars` characters.
    pub fn short(&mut self, field: &str, text: &str, chars: usize) {
        self.at_most(field, text.chars().count(), chars, "characters");
        self.required_text(field, text);
    }

    pub(crate) fn tag(&mut self, field: &str, text: &str) {
        self.short(field, text, limits::TAG_CHARS);
    }

    pub(crate) fn range(&mut self, field: &str, number: Option<i64>, allowed: RangeInclusive<i64>) {
        if number.is_some_and(|number| !allowed.contains(&number)) {
            self.add(field, format!("must be from {} to {}", allowed.start(), allowed.end()));
        }
    }

    /// Checks a list's length and then, unless it is too long, each entry as `field[index]`.
    pub(crate) fn each<T>(
        &mut self,
        field: &str,
        list: &[T],
        limit: usize,
        mut check: impl FnMut(&mut Self, &str, &T),
    ) {
        if self.at_most(field, list.len(), limit, "entries") {
            for (index, entry) in list.iter().enumerate() {
                check(self, &format!("{field}[{index}]"), entry);
            }
        }
    }

    pub(crate) fn tags(&mut self, field: &str, list: &[String], limit: usize) {
        self.each(field, list, limit, |faults, field, text| faults.tag(field, text));
    }

    pub(crate) fn nested(&mut self, field: &str, list: &[impl Validate], limit: usize) {
        self.each(field, list, limit, |faults, field, entry| faults.within(field, |faults| entry.find_faults(faults)));
    }
}
