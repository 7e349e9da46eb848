//! A table described in a few lines, so that a model can judge it without reading its rows.

use std::collections::{BTreeMap, HashSet};
use std::hash::{BuildHasher, RandomState};
use std::io::Read;

use countersign_protocol::text::{count, excerpt};

use crate::number::{Notation, shown};
use crate::{TableError, TableReader, is_missing};

const MOST_COLUMNS: usize = 2_000;
/// Distinct values are counted exactly up to this many for all columns together, which bounds memory.
const DISTINCT_VALUES: usize = 2_000_000;
const LISTED_VALUES: usize = 12;

#[derive(Clone, Copy)]
struct Range {
    least: f64,
    most: f64,
    sum: f64,
}

struct Column {
    missing: u64,
    present: u64,
    distinct: HashSet<u64>,
    /// By hash, with the first spelling. Emptied for good once there are too many.
    counts: BTreeMap<u64, (String, u64)>,
    /// For each notation, unless a cell has ruled it out.
    ranges: [Option<Range>; 2],
    /// A cell that reads as two different numbers.
    ambiguous: Option<String>,
    all_dates: bool,
    all_whole: [bool; 2],
}

/// The same table gives the same text, however it was saved.
pub fn profile(source: impl Read) -> Result<String, TableError> {
    let mut table = TableReader::new(source)?;
    let (width, hasher) = (table.header.len(), RandomState::new());
    if width > MOST_COLUMNS {
        return Err(TableError::Unreadable(format!("it has {width} columns, and the limit is {MOST_COLUMNS}")));
    }
    let mut columns: Vec<Column> = (0..width).map(|_| Column::new()).collect();
    let (mut rows, mut complete, mut distinct_rows, mut keys) = (0_u64, 0, HashSet::new(), Vec::new());
    let mut add_row = |columns: &mut [Column], cells: &mut dyn Iterator<Item = &str>| {
        keys.clear();
        keys.extend(
            columns.iter_mut().zip(cells).map(|(column, cell)| column.count(cell, &hasher, DISTINCT_VALUES / width)),
        );
        distinct_rows.insert(hasher.hash_one(&keys));
        rows += 1;
        complete += u64::from(keys.iter().all(Option::is_some));
    };
    let (mut names, mut repeats_header) = (table.header.clone(), false);
    let is_all_text = names.iter().all(|name| numbers(name) == [None; 2] && !is_date(name));
    while let Some(row) = table.next_row()? {
        // Joining two exports repeats their header.
        repeats_header |= is_all_text && row.cells().eq(&names);
        add_row(&mut columns, &mut row.cells());
    }
    // Taken for names, a first row of data would be sent.
    let is_series = is_series(&names);
    let is_data = |(name, column): (&String, &Column)| match numbers(name) {
        [None, None] => {
            (column.present > 0 && column.all_dates && is_date(name))
                || column.distinct.contains(&hasher.hash_one(name.as_str()))
        }
        numbers => !is_series && column.is_near(numbers),
    };
    let has_no_header = !repeats_header && names.iter().zip(&columns).any(is_data);
    if has_no_header {
        add_row(&mut columns, &mut names.iter().map(String::as_str));
        names.fill(String::new());
    }
    if rows == 0 {
        return Err(TableError::Unreadable("it has no rows under its header".into()));
    }
    let repeats = rows - distinct_rows.len() as u64;
    let mut text = format!(
        "{}, {}{}\nRows with no missing value: {complete}\nRows that repeat an earlier row: {repeats}\n\n",
        count(rows, "row"),
        count(width, "column"),
        if has_no_header { ". The first row looks like data, so the columns have no names" } else { "" }
    );
    // Spreadsheets that write decimal commas separate cells with semicolons.
    let may_group_by_point = table.delimiter == b';';
    for (number, (name, column)) in (1..).zip(names.iter().zip(&columns)) {
        let name = if name.is_empty() { format!("(column {number})") } else { excerpt(name) };
        text += &format!("- {name}: {}\n", column.describe(DISTINCT_VALUES / width, may_group_by_point));
    }
    Ok(text)
}

/// Whether those that are whole numbers count up evenly, as a wide table's years do.
fn is_series(names: &[String]) -> bool {
    let numbers: Vec<i64> = names.iter().filter_map(|name| name.parse::<i32>().ok().map(Into::into)).collect();
    let steps: Vec<i64> = numbers.windows(2).map(|pair| pair[1] - pair[0]).collect();
    steps == [1] || (steps.len() > 1 && steps.iter().all(|step| *step > 0 && *step == steps[0]))
}

/// In each notation. A code with leading zeros, such as a postcode, is no number.
fn numbers(cell: &str) -> [Option<f64>; 2] {
    let is_code = cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit());
    if is_code { [None; 2] } else { Notation::BOTH.map(|notation| notation.parse(cell)) }
}

/// Three numbers with one kind of separator, and perhaps a time. Their order is never guessed at.
fn is_date(cell: &str) -> bool {
    let day = cell.split(['T', ' ']).next().unwrap_or_default();
    ['-', '/', '.'].iter().any(|separator| {
        let lengths: Vec<usize> = day.split(*separator).map(str::len).collect();
        matches!(lengths[..], [4, 1 | 2, 1 | 2] | [1 | 2, 1 | 2, 2 | 4])
            && day.chars().all(|c| c.is_ascii_digit() || c == *separator)
    })
}

impl Column {
    fn new() -> Self {
        Self {
            missing: 0,
            present: 0,
            distinct: HashSet::new(),
            counts: BTreeMap::new(),
            ranges: [Some(Range { least: f64::INFINITY, most: f64::NEG_INFINITY, sum: 0.0 }); 2],
            ambiguous: None,
            all_dates: true,
            all_whole: [true; 2],
        }
    }

    /// Gives the hash of the cell's value, unless it has none.
    fn count(&mut self, cell: &str, hasher: &RandomState, most_distinct: usize) -> Option<u64> {
        if is_missing(cell) {
            self.missing += 1;
            return None;
        }
        self.present += 1;
        self.all_dates = self.all_dates && is_date(cell);
        let numbers = numbers(cell);
        for ((range, whole), number) in self.ranges.iter_mut().zip(&mut self.all_whole).zip(numbers) {
            *range = range.zip(number).map(|(it, number)| Range {
                least: it.least.min(number),
                most: it.most.max(number),
                sum: it.sum + number,
            });
            *whole &= number.is_some_and(|number| number.fract() == 0.0);
        }
        if matches!(numbers, [Some(one), Some(other)] if one != other) {
            self.ambiguous.get_or_insert_with(|| cell.into());
        }
        // Spreadsheets write these in capitals.
        let cell = ["true", "false"].into_iter().find(|word| cell.eq_ignore_ascii_case(word)).unwrap_or(cell);
        let key = numbers[0]
            .or(numbers[1])
            .map_or_else(|| hasher.hash_one(cell), |number| hasher.hash_one((number + 0.0).to_bits()));
        if self.distinct.len() <= most_distinct {
            self.distinct.insert(key);
        }
        if self.distinct.len() <= LISTED_VALUES {
            self.counts.entry(key).or_insert_with(|| (excerpt(cell), 0)).1 += 1;
        } else {
            self.counts.clear();
        }
        Some(key)
    }

    /// Whether a cell that reads as `numbers` could be one more of this column's.
    fn is_near(&self, numbers: [Option<f64>; 2]) -> bool {
        let is_near = |(Range { least, most, .. }, number): (Range, f64)| {
            let span = (most - least).max(1.0);
            (least - span..=most + span).contains(&number)
        };
        self.present > 0 && self.ranges.iter().zip(numbers).filter_map(|(range, number)| range.zip(number)).any(is_near)
    }

    fn describe(&self, most_distinct: usize, may_group_by_point: bool) -> String {
        let distinct = match self.distinct.len() {
            distinct if distinct > most_distinct => format!("over {most_distinct}"),
            distinct => distinct.to_string(),
        };
        let facts = format!("{} missing, {distinct} distinct", self.missing);
        let doubt = self
            .ambiguous
            .as_ref()
            .filter(|cell| self.ranges.iter().all(Option::is_some) && (may_group_by_point || cell.contains(',')));
        if self.present == 0 {
            return format!("empty, {} missing", self.missing);
        } else if self.all_dates {
            return format!("date, {facts}");
        } else if let Some(cell) = doubt {
            return format!(
                "number, {facts}; no range is given, as the separator in \"{cell}\" could mark decimals or thousands"
            );
        }
        let Some((index, range)) = self.ranges.iter().enumerate().find_map(|(index, range)| Some((index, (*range)?)))
        else {
            return format!("text, {facts}{}", self.values(|text| text.into()));
        };
        let kind = if self.all_whole[index] { "integer" } else { "number" };
        let [least, most, mean] = [range.least, range.most, range.sum / self.present as f64].map(shown);
        let values = self.values(|text| Notation::BOTH[index].parse(text).map(shown).unwrap_or_default());
        format!("{kind}, {facts}, from {least} to {most}, mean {mean}{values}")
    }

    /// Only a column whose few values recur. Listing any other would send the rows after all.
    fn values(&self, spell: impl Fn(&str) -> String) -> String {
        if self.counts.is_empty() || self.counts.len() as u64 * 2 > self.present {
            return String::new();
        }
        let sorted: BTreeMap<String, u64> = self.counts.values().map(|(text, rows)| (spell(text), *rows)).collect();
        let each: Vec<String> = sorted.iter().map(|(value, rows)| format!("{value} ({rows})")).collect();
        format!("; values: {}", each.join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLEAN: &str = "id,site,mass,seen,ok\na1,North,1250.5,2024-01-31,true\na2,North,NA,2024-02-01,false\n\
                         a3,South,3,2024-02-01,true\na3,South,3.0,2024-02-01,true\n";

    #[test]
    fn a_profile_counts_and_lists_no_identifier() {
        let expected = "4 rows, 5 columns\nRows with no missing value: 3\nRows that repeat an earlier row: 1\n\n\
                        - id: text, 0 missing, 3 distinct\n\
                        - site: text, 0 missing, 2 distinct; values: North (2), South (2)\n\
                        - mass: number, 1 missing, 2 distinct, from 3 to 1250.5, mean 418.833\n\
                        - seen: date, 0 missing, 2 distinct\n\
                        - ok: text, 0 missing, 2 distinct; values: false (1), true (3)\n";
        assert_eq!(profile(CLEAN.as_bytes()).unwrap(), expected);
    }

    #[test]
    fn a_table_as_a_spreadsheet_saves_it_has_the_same_profile() {
        let saved = "\u{feff}Survey;;;;\r\n\r\nid;site;mass;seen;ok\r\na1;North;1.250,50;31.01.2024;TRUE\r\na2; North;;01.02.2024;FALSE\r\n\
                     ;;;;\r\na3;South;3,00;01.02.2024;TRUE\r\na3;South;3,00;01.02.2024;TRUE\r\n";
        let utf16: Vec<u8> = saved.replace(';', "\t").encode_utf16().flat_map(u16::to_le_bytes).collect();
        for bytes in [saved.as_bytes(), &utf16] {
            assert_eq!(profile(bytes), profile(CLEAN.as_bytes()));
        }
    }

    #[test]
    fn a_first_row_of_data_is_counted_and_not_sent_as_names() {
        for rows in ["p-17,1950-03-02\np-18,1961-04-05\n", "p-17,61.5\np-18,70\np-19,58\n", "p-17,ill\np-18,ill\n"] {
            let text = profile(rows.as_bytes()).unwrap();
            assert!(text.starts_with(&format!("{} rows", rows.lines().count())) && !text.contains("p-17"), "{text}");
        }
        for named in ["site,2019,2020\na,5,9000\nb,4000,7\n", "site,2019\na,5\nb,7\n"] {
            assert!(profile(named.as_bytes()).unwrap().contains("- 2019: "), "{named}");
        }
    }

    #[test]
    fn a_code_keeps_its_leading_zeros() {
        let text = profile(&b"id,zip\na,02100\nb,02100\nc,10001\nd,10001\n"[..]).unwrap();
        assert!(text.contains("zip: text, 0 missing, 2 distinct; values: 02100 (2), 10001 (2)"), "{text}");
    }

    #[test]
    fn an_ambiguous_number_is_named_and_not_guessed() {
        assert!(
            profile(&b"id,mass\na,\"3,750\"\nb,12\n"[..])
                .unwrap()
                .contains("\"3,750\" could mark decimals or thousands")
        );
        assert!(profile(&b"id,mass\na,3.750\nb,12\n"[..]).unwrap().contains("from 3.75 to 12"));
    }
}
