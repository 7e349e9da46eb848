//! A file that a person hands in, as an artifact.

use std::io::{self, Cursor, Read};

use countersign_protocol::limits::{ARTIFACT_BYTES, STREAM_BYTES};
use countersign_protocol::{Code, NewArtifact, Problem};
use sha2::{Digest, Sha256};

use crate::{TableError, decoded, profile};

pub fn is_table(name: &str) -> bool {
    name.rsplit_once('.')
        .is_some_and(|(_, extension)| ["csv", "tsv", "tab"].contains(&extension.to_lowercase().as_str()))
}

/// Hashes and counts what passes through.
struct Measured<R> {
    source: R,
    digest: Sha256,
    bytes: u64,
}

impl<R: Read> Read for Measured<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.source.read(buffer)?;
        self.digest.update(&buffer[..length]);
        self.bytes += length as u64;
        Ok(length)
    }
}

/// Its text, or for a table that is too large to keep, its profile and digest. Refusals name the field `files`.
pub fn attachment(name: &str, source: impl Read) -> Result<NewArtifact, Problem> {
    let unusable = |why: &dyn std::fmt::Display| Problem::invalid("files", format!("can't include {name}: {why}"));
    let too_large =
        |limit: &str| Problem { code: Code::TooLarge, ..unusable(&format!("it is over the limit of {limit}")) };
    let mut file = Measured { source: source.take(STREAM_BYTES + 1), digest: Sha256::new(), bytes: 0 };
    let (mut text, mut start) = (decoded(&mut file), Vec::new());
    text.by_ref().take(ARTIFACT_BYTES as u64 + 1).read_to_end(&mut start).map_err(|error| unusable(&error))?;
    if start.len() <= ARTIFACT_BYTES {
        if is_table(name) {
            profile(start.as_slice()).map_err(|fault| unusable(&fault))?;
        }
        let text = String::from_utf8(start).ok().filter(|text| !text.contains('\0'));
        let not_text = || {
            if is_table(name) {
                unusable(&TableError::Encoding)
            } else {
                unusable(&"it is not text in UTF-8 or UTF-16; save a workbook as CSV, and a document as text")
            }
        };
        return Ok(NewArtifact { name: name.into(), text: text.ok_or_else(not_text)? });
    }
    if !is_table(name) {
        return Err(too_large("1 MiB for a file that is not a table"));
    }
    let described = profile(Cursor::new(start).chain(text));
    if file.bytes > STREAM_BYTES {
        return Err(too_large("100 MB"));
    }
    let (described, digest) = (described.map_err(|fault| unusable(&fault))?, hex::encode(file.digest.finalize()));
    let text =
        format!("Profile of {name} ({} bytes, SHA-256 {digest}). Its rows are not kept.\n\n{described}", file.bytes);
    Ok(NewArtifact { name: format!("{name}.profile.txt"), text })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_large_table_is_kept_as_its_profile_and_digest() {
        let table = format!("id,mass\n{}", "a,1\n".repeat(300_000));
        let kept = attachment("big.CSV", table.as_bytes()).unwrap();
        assert!(kept.text.contains(&countersign_protocol::text::sha256(&table)) && kept.text.contains("300,000 rows"));
        assert_eq!(attachment("big.txt", table.as_bytes()).unwrap_err().code, Code::TooLarge);
    }

    #[test]
    fn a_file_that_cannot_be_used_is_named_with_the_cause() {
        let refusal = |name, bytes: &[u8]| attachment(name, bytes).unwrap_err().errors.remove(0).message;
        assert_eq!(
            refusal("a.csv", b"a,b\n1,2\n3,4\n5\n"),
            "can't include a.csv: line 4 doesn't have the header's 2 cells, but 1"
        );
        assert!(refusal("a.xlsx", b"PK\x03\x04\0").contains("save a workbook as CSV"));
    }
}
