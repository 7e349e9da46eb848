//! The evidence document. Field names and values are the wire format, and it is read strictly.

/// Declares an object of the format. Plain serde would also take an array for it, so it is read as a
/// map, and then held to its own [`Rules`].
macro_rules! records {
    ($($(#[$meta:meta])* pub struct $name:ident { $($fields:tt)* })+) => {$(
        #[derive(Clone, Debug, PartialEq, serde::Serialize, serde::Deserialize)]
        #[serde(remote = "Self", deny_unknown_fields)]
        $(#[$meta])*
        pub struct $name { $($fields)* }

        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                Self::serialize(self, serializer)
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                struct Object;
                impl<'de> serde::de::Visitor<'de> for Object {
                    type Value = $name;

                    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                        f.write_str("an object")
                    }

                    fn visit_map<M: serde::de::MapAccess<'de>>(self, map: M) -> Result<$name, M::Error> {
                        let record = $name::deserialize(serde::de::value::MapAccessDeserializer::new(map))?;
                        $crate::format::Rules::check(&record).map_err(serde::de::Error::custom)?;
                        Ok(record)
                    }
                }
                deserializer.deserialize_map(Object)
            }
        }
    )+};
}

/// Declares a set of strings. Plain serde would also take `{"passed": null}` for one.
macro_rules! strings {
    ($($(#[$meta:meta])* pub enum $name:ident { $($(#[$each:meta])* $variant:ident = $text:literal),+ $(,)? })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
        $(#[$meta])*
        pub enum $name { $($(#[$each])* #[serde(rename = $text)] $variant),+ }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                match String::deserialize(deserializer)?.as_str() {
                    $($text => Ok(Self::$variant),)+
                    _ => Err(serde::de::Error::custom(concat!("must be one of:", $(" ", $text),+))),
                }
            }
        }
    )+};
}

mod route;
mod run;
mod runtime;
mod scalars;
mod units;

use std::collections::BTreeSet;

pub use route::*;
pub use run::*;
pub use runtime::*;
pub use scalars::*;
use serde::Serialize;

/// What an object must satisfy beyond the types of its fields.
trait Rules {
    fn check(&self) -> Result<(), String> {
        Ok(())
    }
}

fn require(holds: bool, rule: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(rule.into()) }
}

fn all_differ<T: Ord>(things: impl IntoIterator<Item = T>) -> bool {
    let mut seen = BTreeSet::new();
    things.into_iter().all(|thing| seen.insert(thing))
}

fn one() -> u64 {
    1
}

/// The SHA-256 of a value as JSON, with sorted keys and no whitespace.
pub fn fingerprint(value: &impl Serialize) -> Sha {
    let mut json = serde_json::to_value(value).expect("the format's types have only string keys");
    json.sort_all_objects();
    Sha::of(json.to_string())
}

impl ReviewQualifications {
    /// The error says where the first fault is.
    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        // Tracking the path takes time, so only a document that fails is read for it.
        serde_json::from_slice(bytes).map_err(|fault| {
            match serde_path_to_error::deserialize::<_, Self>(&mut serde_json::Deserializer::from_slice(bytes)) {
                Err(placed) if placed.path().iter().next().is_some() => format!("at {}: {fault}", placed.path()),
                _ => fault.to_string(),
            }
        })
    }
}
