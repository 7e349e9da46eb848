//! The specialists: each is a Markdown file that says what to look for.

use std::collections::BTreeMap;
use std::path::Path;

use countersign_exchange::read_text;
use countersign_qualification::Id;

pub type Catalog = BTreeMap<Id, String>;

pub const BUILT_IN: [(&str, &str); 4] = [
    ("planner", include_str!("../specialists/planner.md")),
    ("statistics", include_str!("../specialists/statistics.md")),
    ("data-quality", include_str!("../specialists/data-quality.md")),
    ("reproducibility", include_str!("../specialists/reproducibility.md")),
];

/// The built-in ones, and each `NAME.md` in `directory`, which may replace one.
pub fn catalog(directory: Option<&Path>) -> Result<Catalog, String> {
    let mut catalog: Catalog = BUILT_IN.iter().map(|(name, text)| (Id::naming(name), text.trim().into())).collect();
    let Some(directory) = directory else { return Ok(catalog) };
    let unreadable = |error| format!("can't read the specialists in {}: {error}", directory.display());
    for entry in directory.read_dir().map_err(unreadable)? {
        let path = entry.map_err(unreadable)?.path();
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        // Editors and macOS leave hidden files beside the real ones.
        if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("md")) && !name.starts_with('.') {
            let name = name.parse().map_err(|rule| format!("the name of {} {rule}", path.display()))?;
            let text = read_text(&path)?.replace("\r\n", "\n").trim().to_owned();
            if text.is_empty() || text.contains('\0') {
                return Err(format!("{} must say, in plain text, what the specialist looks for", path.display()));
            }
            catalog.insert(name, text);
        }
    }
    Ok(catalog)
}

/// The system message. The schema is in it because some providers ignore `response_format`.
pub fn instructions(specialist: &str) -> String {
    include_str!("frame.md").replace("{schema}", crate::answer::SCHEMA.get()).replace("{specialist}", specialist)
}
