//! Files that people write by hand.

use std::io::Read;
use std::path::Path;

use serde::de::DeserializeOwned;

pub fn read_text(path: &Path) -> Result<String, String> {
    let mut text = String::new();
    let read = std::fs::File::open(path).and_then(|file| crate::decoded(file).read_to_string(&mut text));
    read.map(|_| text).map_err(|error| format!("can't read {}: {error}", path.display()))
}

pub fn read_toml<T: DeserializeOwned>(path: &Path) -> Result<T, String> {
    parse_toml(&read_text(path)?).map_err(|fault| format!("{}: {fault}", path.display()))
}

/// The error names the line but quotes nothing from it, as someone may have pasted a secret there.
pub fn parse_toml<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    toml::from_str(text).map_err(|error| {
        let mut message = error.message().to_owned();
        if let Some((first, last)) =
            message.find('"').zip(message.rfind('"')).filter(|_| message.starts_with("invalid"))
        {
            message.replace_range(first..=last, "…");
        }
        match error.span().and_then(|span| text.get(..span.start)) {
            Some(before) => format!("line {}: {message}", before.matches('\n').count() + 1),
            None => message,
        }
    })
}
