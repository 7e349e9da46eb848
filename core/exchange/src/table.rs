//! A table in CSV or its relatives, whatever its delimiter and whatever stands above its header.

use std::collections::BTreeMap;
use std::io::{self, Chain, Cursor, Read};

use csv::StringRecord;
use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

const DELIMITERS: [u8; 4] = [b',', b';', b'\t', b'|'];
/// Added as a last row. A quotation that is never closed swallows it, and so gives itself away.
const END: &str = "\n\u{fffe}\n";
/// How much is read to find the delimiter and the header.
const SAMPLE_BYTES: u64 = 256 << 10;

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TableError {
    #[error("it is not text in UTF-8 or UTF-16; save it as \"CSV UTF-8\"")]
    Encoding,
    #[error("it is empty")]
    Empty,
    #[error("line {line} {fault}")]
    Line { line: u64, fault: String },
    #[error("{0}")]
    Unreadable(String),
}

impl From<csv::Error> for TableError {
    fn from(error: csv::Error) -> Self {
        match error.kind() {
            csv::ErrorKind::Utf8 { .. } => Self::Encoding,
            _ => Self::Unreadable(error.to_string()),
        }
    }
}

/// UTF-8 as it is, and UTF-16 by its byte-order mark.
pub fn decoded<R: Read>(source: R) -> DecodeReaderBytes<R, Vec<u8>> {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(source)
}

/// Whether a cell is one of the usual ways to write "no value".
pub fn is_missing(cell: &str) -> bool {
    ["", "na", "n/a", "#n/a", "nan", "null", ".", "-", "?"].iter().any(|marker| cell.eq_ignore_ascii_case(marker))
}

/// Trimmed cells, exactly as many as the header has.
pub struct Row<'a> {
    pub line: u64,
    record: &'a StringRecord,
    width: usize,
}

impl Row<'_> {
    pub fn cell(&self, column: usize) -> &str {
        self.record.get(column).unwrap_or_default().trim()
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.width).map(|column| self.cell(column))
    }
}

type Text<R> = Chain<Chain<Cursor<Vec<u8>>, DecodeReaderBytes<R, Vec<u8>>>, &'static [u8]>;

/// Reads row by row, so a table of any length takes little memory.
pub struct TableReader<R> {
    pub header: Vec<String>,
    pub delimiter: u8,
    /// Otherwise a short row is refused, as nothing tells which of its cells is missing.
    pub last_cell_is_optional: bool,
    reader: csv::Reader<Text<R>>,
    record: StringRecord,
}

fn csv_format(delimiter: u8) -> csv::ReaderBuilder {
    let mut format = csv::ReaderBuilder::new();
    format.delimiter(delimiter).has_headers(false).flexible(true);
    format
}

/// How many cells a row has, up to its last that isn't empty.
fn filled_width(record: &StringRecord) -> usize {
    record.len() - record.iter().rev().take_while(|cell| cell.trim().is_empty()).count()
}

impl<R: Read> TableReader<R> {
    pub fn new(source: R) -> Result<Self, TableError> {
        let (mut text, mut sample) = (decoded(source), Vec::new());
        text.by_ref()
            .take(SAMPLE_BYTES)
            .read_to_end(&mut sample)
            .map_err(|error: io::Error| TableError::Unreadable(error.to_string()))?;
        if sample.contains(&0) {
            return Err(TableError::Encoding);
        }
        // The delimiter is the one that splits the largest share of rows alike. A comma wins a tie.
        let shapes = DELIMITERS.into_iter().rev().map(|delimiter| (delimiter, commonest_width(&sample, delimiter)));
        let (delimiter, (_, width)) = shapes.max_by_key(|(_, shape)| *shape).unwrap_or_default();

        let mut format = csv_format(delimiter);
        // By default a row would end at its CR, with its line not yet counted. This leaves the CR to be trimmed.
        if sample.windows(2).any(|pair| pair == b"\r\n") {
            format.terminator(csv::Terminator::Any(b'\n'));
        }
        let mut table = Self {
            header: vec![],
            delimiter,
            last_cell_is_optional: false,
            reader: format.from_reader(Cursor::new(sample).chain(text).chain(END.as_bytes())),
            record: StringRecord::new(),
        };
        while table.advance()? {
            // A title or a note fills one cell, or a few where the table has many.
            let filled = table.record.iter().filter(|cell| !cell.trim().is_empty()).count();
            if filled >= width.clamp(1, 2) && (table.record.len() + 1 >= width) && filled * 2 >= width.min(8) {
                table.header =
                    table.record.iter().take(filled_width(&table.record)).map(|name| name.trim().into()).collect();
                return Ok(table);
            }
        }
        Err(TableError::Empty)
    }

    fn advance(&mut self) -> Result<bool, TableError> {
        let has_more = self.reader.read_record(&mut self.record)?;
        if self.record.iter().next_back().is_some_and(|cell| cell.ends_with(END)) {
            return Err(TableError::Line {
                line: self.line(0),
                fault: "opens a quotation mark that is never closed".into(),
            });
        }
        Ok(has_more && self.record.as_slice() != END.trim())
    }

    /// Where the row starts. It is counted back from its end, as its own position lies before any blank lines.
    fn line(&self, terminators: usize) -> u64 {
        let breaks = self.record.as_slice().bytes().filter(|byte| *byte == b'\n').count() + terminators;
        // Lines that end in a bare CR aren't counted, but rows are.
        self.reader.position().line().saturating_sub(breaks as u64).max(self.reader.position().record())
    }

    /// Passes over empty rows.
    pub fn next_row(&mut self) -> Result<Option<Row<'_>>, TableError> {
        while self.advance()? {
            let (line, width, filled) = (self.line(1), self.header.len(), filled_width(&self.record));
            if filled == 0 {
                continue;
            }
            if filled > width || self.record.len() + usize::from(self.last_cell_is_optional) < width {
                let cells = if filled > width { filled } else { self.record.len() };
                return Err(TableError::Line {
                    line,
                    fault: format!("doesn't have the header's {width} cells, but {cells}"),
                });
            }
            return Ok(Some(Row { line, record: &self.record, width }));
        }
        Ok(None)
    }
}

/// How many rows in a thousand have the commonest width, and that width. Zeros if the delimiter splits under half.
/// A count would favour a wrong delimiter, which takes each line of a quoted cell for a row.
fn commonest_width(sample: &[u8], delimiter: u8) -> (usize, usize) {
    let mut rows_by_width = BTreeMap::<usize, usize>::new();
    for record in csv_format(delimiter).from_reader(sample).byte_records().map_while(Result::ok).take(1000) {
        *rows_by_width.entry(record.len()).or_default() += 1;
    }
    let all: usize = rows_by_width.values().sum();
    let unsplit = rows_by_width.remove(&1).unwrap_or_default();
    let commonest = rows_by_width.into_iter().map(|(width, rows)| (rows, width)).max().unwrap_or_default();
    // A few lines of title may be all that is unsplit, even in a short table.
    if commonest.0 * 2 >= unsplit.saturating_sub(2) { (commonest.0 * 1000 / all.max(1), commonest.1) } else { (0, 0) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> Result<Vec<String>, TableError> {
        let mut table = TableReader::new(bytes)?;
        let mut rows = vec![table.header.join("/")];
        while let Some(row) = table.next_row()? {
            rows.push(row.cells().collect::<Vec<_>>().join("/"));
        }
        Ok(rows)
    }

    #[test]
    fn a_file_as_spreadsheets_save_it_reads_like_a_clean_one() {
        let clean = "species,mass,note\nAdélie,\"3,5\",a;b\nGentoo,\"4,5\",\n";
        let tabs = "\u{feff}species\tmass\tnote\r\nAdélie\t3,5\ta;b\r\nGentoo\t4,5\t\r\n";
        let utf16: Vec<u8> = tabs.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let untidy = "\u{feff}sep=;\r\nPenguins, 2009;;;\r\n\r\nspecies; mass ;note;\r\nAdélie;3,5;\"a;b\";\r\n;;;\r\nGentoo ;4,5;;\r\n";
        for bytes in [clean.as_bytes(), &utf16, untidy.as_bytes()] {
            assert_eq!(read(bytes).unwrap(), ["species/mass/note", "Adélie/3,5/a;b", "Gentoo/4,5/"]);
        }
        assert_eq!(read(b"mass\n1\n2\n").unwrap(), ["mass", "1", "2"]);
        assert_eq!(read(b"n,text\n1,\"a|b\nc|d\ne|f\"\n").unwrap(), ["n/text", "1/a|b\nc|d\ne|f"]);
        assert_eq!(read(b",a,b\n1,2,3\n").unwrap(), ["/a/b", "1/2/3"]);
    }

    #[test]
    fn a_row_has_its_line_whatever_ends_the_lines() {
        for (text, lines) in [
            ("a,b\n1,\"x\ny\"\n\n\n2,z", [2, 6]),
            ("a,b\r\n1,\"x\r\ny\"\r\n\r\n\r\n2,z\r\n", [2, 6]),
            ("a,b\r1,x\r2,z\r", [2, 3]),
        ] {
            let mut table = TableReader::new(text.as_bytes()).unwrap();
            assert_eq!([(); 2].map(|()| table.next_row().unwrap().unwrap().line), lines, "{text:?}");
        }
    }

    #[test]
    fn a_broken_file_names_its_fault() {
        assert_eq!(read(b"\n\n"), Err(TableError::Empty));
        assert_eq!(read(b"a,b\nAd\xe9lie,1\n"), Err(TableError::Encoding));
        assert_eq!(
            read(b"a,b\n1,2\n3,\"4\n5,6\n").unwrap_err().to_string(),
            "line 3 opens a quotation mark that is never closed"
        );
        assert_eq!(read(b"PK\x03\x04\0\0"), Err(TableError::Encoding));
        assert_eq!(
            read(b"a,b\n1,2\n3,4\n5\n").unwrap_err().to_string(),
            "line 4 doesn't have the header's 2 cells, but 1"
        );
    }
}
