//! The data that the example analyses, read from a CSV file as people save one.

use std::collections::BTreeMap;

use countersign_protocol::text::{listed, sha256};

pub(crate) const ISLAND: &str = "island";
pub(crate) const SPECIES: &str = "species";
pub(crate) const SEX: &str = "sex";
const COLUMNS: [&str; 3] = [ISLAND, SPECIES, SEX];

/// What stands for a missing value, in the counts.
pub(crate) const UNKNOWN: &str = "unknown";

/// Keeps every count, and the summary that lists them, far below the size of an artifact.
const MOST_VALUES: usize = 500;
const LONGEST_VALUE: usize = 200;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TableError {
    #[error("it is neither UTF-8 nor UTF-16 text; save it as \"CSV UTF-8\"")]
    Encoding,
    #[error("no row names the columns {}, which the example counts", listed(COLUMNS))]
    NoHeader,
    #[error("it has no rows under its header")]
    NoRows,
    #[error("line {line} {fault}")]
    Line { line: u64, fault: String },
}

#[derive(Debug)]
pub struct Table {
    pub(crate) name: String,
    pub(crate) sha256: String,
    pub(crate) rows: usize,
    /// The columns that the example doesn't count.
    pub(crate) other_columns: Vec<String>,
    /// For each counted column, by value in lower case: its first spelling, and its rows.
    counts: BTreeMap<&'static str, BTreeMap<String, (String, usize)>>,
}

impl Table {
    pub fn penguins() -> Self {
        Self::parse("penguins.csv", include_bytes!("../data/penguins.csv")).expect("the shipped data is sound")
    }

    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, TableError> {
        let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
        if malformed || text.contains('\0') {
            return Err(TableError::Encoding);
        }
        // The header settles the delimiter: only the right one splits it into the three names.
        let (header, rows) =
            b",;\t|".iter().find_map(|delimiter| from_header(&text, *delimiter)).ok_or(TableError::NoHeader)?;
        let mut table = Self {
            name: name.into(),
            sha256: sha256(bytes),
            rows: 0,
            other_columns: header
                .iter()
                .filter(|name| !name.is_empty() && !COLUMNS.contains(&name.as_str()))
                .cloned()
                .collect(),
            counts: BTreeMap::new(),
        };
        for row in rows.filter(|row| row.iter().any(|cell| !cell.is_empty())) {
            let line = row.position().map_or(0, csv::Position::line);
            table.count_row(&header, &row).map_err(|fault| TableError::Line { line, fault })?;
        }
        if table.rows == 0 { Err(TableError::NoRows) } else { Ok(table) }
    }

    fn count_row(&mut self, header: &[String], row: &csv::StringRecord) -> Result<(), String> {
        let wrong_width = || format!("has {} cells, and the header has {}", row.len(), header.len());
        if row.iter().skip(header.len()).any(|cell| !cell.is_empty()) {
            return Err(wrong_width());
        }
        for column in COLUMNS {
            let cell = header
                .iter()
                .position(|name| name == column)
                .and_then(|index| row.get(index))
                .ok_or_else(wrong_width)?;
            let value = match (column, cell.to_lowercase().as_str()) {
                (_, "" | "na" | "n/a" | "#n/a" | "nan" | "null" | "none" | "." | "-" | "?" | UNKNOWN) => UNKNOWN,
                (SEX, "f" | "female") => "female",
                (SEX, "m" | "male") => "male",
                (SEX, _) => return Err(format!("has the sex \"{cell}\"; write female or male, or leave it empty")),
                _ if cell.chars().count() > LONGEST_VALUE || cell.contains('\n') => {
                    return Err(format!(
                        "has a {column} of over {LONGEST_VALUE} characters or one line; is a quote left open?"
                    ));
                }
                _ => cell,
            };
            let values = self.counts.entry(column).or_default();
            values.entry(value.to_lowercase()).or_insert_with(|| (value.into(), 0)).1 += 1;
            if values.len() > MOST_VALUES {
                return Err(format!("brings the kinds of {column} past the limit of {MOST_VALUES}"));
            }
        }
        self.rows += 1;
        Ok(())
    }

    /// Rows by value, in alphabetical order.
    pub(crate) fn counts(&self, column: &str) -> Vec<(String, usize)> {
        self.counts[column].values().cloned().collect()
    }

    pub(crate) fn rows_with(&self, column: &str, value: &str) -> usize {
        self.counts[column].get(value).map_or(0, |(_, rows)| *rows)
    }
}

/// The header in lower case, and the rows after it. Titles and notes above it are passed over.
fn from_header(text: &str, delimiter: u8) -> Option<(Vec<String>, impl Iterator<Item = csv::StringRecord>)> {
    let reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .trim(csv::Trim::All)
        .from_reader(text.as_bytes());
    // Valid text of any shape parses, so no row is lost here.
    let mut rows = reader.into_records().map_while(Result::ok);
    let mut candidates = rows.by_ref().map(|row| row.iter().map(str::to_lowercase).collect::<Vec<_>>());
    let header = candidates.find(|names| COLUMNS.iter().all(|column| names.iter().any(|name| name == column)))?;
    Some((header, rows))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn islands(bytes: &[u8]) -> Result<Vec<(String, usize)>, TableError> {
        Table::parse("t.csv", bytes).map(|table| table.counts(ISLAND))
    }

    #[test]
    fn the_shipped_data_has_its_published_counts() {
        let table = Table::penguins();
        assert_eq!((table.rows, table.rows_with(SEX, "female"), table.rows_with(SEX, UNKNOWN)), (344, 165, 11));
        assert_eq!(table.counts(ISLAND), [("Biscoe".into(), 168), ("Dream".into(), 124), ("Torgersen".into(), 52)]);
    }

    #[test]
    fn a_file_as_spreadsheets_save_it_reads_like_a_clean_one() {
        let clean = "species,island,sex\nAdélie,Dream,female\nGentoo,Dream,NA\n";
        let utf16: Vec<u8> =
            format!("\u{feff}{}", clean.replace(',', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
        let untidy =
            "\u{feff}Penguins, 2009\r\n\r\nSex; Species ;ISLAND;\r\nF;Adélie;Dream ;\r\n;;;\r\n;Gentoo;dream;\r\n";
        for bytes in [clean.as_bytes(), &utf16, untidy.as_bytes()] {
            assert_eq!(islands(bytes), Ok(vec![("Dream".into(), 2)]));
        }
    }

    #[test]
    fn a_broken_file_names_its_fault() {
        let fault = |bytes: &[u8]| islands(bytes).unwrap_err().to_string();
        assert!(fault(b"a,b\n1,2\n").contains("island, species and sex"));
        assert!(fault(b"species,island,sex\n").contains("no rows"));
        assert!(fault(b"species,island,sex\nAd\xe9lie,Dream,male\n").contains("UTF-8"));
        assert_eq!(fault(b"species,island,sex\nA,D,male\nA,D\n"), "line 3 has 2 cells, and the header has 3");
        assert!(fault(b"species,island,sex\nA,D,1\n").starts_with("line 2 has the sex \"1\""));
    }
}
