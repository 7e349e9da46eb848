use serde::de::DeserializeOwned;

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
