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
    while let Some(row) = table.next_row()? {
        keys.clear();
        keys.extend(
            columns
                .iter_mut()
                .zip(row.cells())
                .map(|(column, cell)| column.count(cell, &hasher, DISTINCT_VALUES / width)),
        );
        distinct_rows.insert(hasher.hash_one(&keys));
        rows += 1;
        complete += u64::from(keys.iter().all(Option::is_some));
    }
    if rows == 0 {
        return Err(TableError::Unreadable("it has no rows under its header".into()));
    }
    let repeats = rows - distinct_rows.len() as u64;
    let mut text = format!(
        "{}, {}\nRows with no missing value: {complete}\nRows that repeat an earlier row: {repeats}\n\n",
        count(rows, "row"),
        count(width, "column")
    );
    // Spreadsheets that write decimal commas separate cells with semicolons.
    let may_group_by_point = table.delimiter == b';';
    for (number, (name, column)) in (1..).zip(table.header.iter().zip(&columns)) {
        let name = if name.is_empty() { format!("(column {number})") } else { excerpt(name) };
        text += &format!("- {name}: {}\n", column.describe(DISTINCT_VALUES / width, may_group_by_point));
    }
    Ok(text)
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
        let numbers = Notation::BOTH.map(|notation| notation.parse(cell));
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
    fn an_ambiguous_number_is_named_and_not_guessed() {
        assert!(
            profile(&b"id,mass\na,\"3,750\"\nb,12\n"[..])
                .unwrap()
                .contains("\"3,750\" could mark decimals or thousands")
        );
        assert!(profile(&b"id,mass\na,3.750\nb,12\n"[..]).unwrap().contains("from 3.75 to 12"));
    }
}
