//! The counts that the example takes from its table.

use std::collections::BTreeMap;

use countersign_exchange::{Row, TableReader, is_missing};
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
    #[error(transparent)]
    Unreadable(#[from] countersign_exchange::TableError),
    #[error("the example counts the columns {}, and its header has no {}", listed(COLUMNS), .0)]
    NoColumn(&'static str),
    #[error("it has no rows under its header")]
    NoRows,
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
        let mut reader = TableReader::new(bytes)?;
        let header: Vec<String> = reader.header.iter().map(|name| name.to_lowercase()).collect();
        let place =
            |column| Ok((column, header.iter().position(|name| name == column).ok_or(TableError::NoColumn(column))?));
        let places = COLUMNS.into_iter().map(place).collect::<Result<Vec<_>, TableError>>()?;
        let other_columns =
            header.iter().filter(|name| !name.is_empty() && !COLUMNS.contains(&name.as_str())).cloned().collect();
        let mut table =
            Self { name: name.into(), sha256: sha256(bytes), rows: 0, other_columns, counts: BTreeMap::new() };
        while let Some(row) = reader.next_row()? {
            table
                .count_row(&places, &row)
                .map_err(|fault| countersign_exchange::TableError::Line { line: row.line, fault })?;
        }
        if table.rows == 0 { Err(TableError::NoRows) } else { Ok(table) }
    }

    fn count_row(&mut self, places: &[(&'static str, usize)], row: &Row) -> Result<(), String> {
        for &(column, place) in places {
            let cell = row.cell(place);
            let value = match (column, cell.to_lowercase().as_str()) {
                (_, value) if is_missing(value) || value == UNKNOWN => UNKNOWN,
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
        assert_eq!(fault(b"species,island,sex\nA,D,male\nA,D\n"), "line 3 doesn't have the header's 3 cells, but 2");
        assert!(fault(b"species,island,sex\nA,D,1\n").starts_with("line 2 has the sex \"1\""));
    }
}
