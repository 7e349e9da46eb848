//! The format's strings and numbers.

use std::fmt;
use std::str::FromStr;

use bigdecimal::{BigDecimal, ToPrimitive, Zero};
use countersign_protocol::Timestamp;
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::value::RawValue;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id(String);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Sha(String);

/// Microseconds since the Unix epoch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(pub i64);

/// Ordered as its lowercase text is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uuid(uuid::Uuid);

/// A JSON number, exactly as it was written. `0.1` is one tenth, not the binary float nearest to it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Decimal(pub BigDecimal);

impl Id {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Any text as an id: itself if it is one, and its hash otherwise.
    pub fn naming(text: &str) -> Self {
        text.parse().unwrap_or_else(|_| Self(format!("sha256:{}", Sha::of(text))))
    }
}

impl Uuid {
    pub fn random() -> Self {
        Self(uuid::Uuid::new_v4())
    }
}

impl Time {
    pub fn now() -> Self {
        Self(jiff::Timestamp::now().as_microsecond())
    }
}

impl Sha {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(countersign_protocol::text::sha256(bytes))
    }
}

impl From<Timestamp> for Time {
    fn from(at: Timestamp) -> Self {
        Self(at.0 * 1000)
    }
}

impl From<Time> for Timestamp {
    fn from(at: Time) -> Self {
        Self(at.0.div_euclid(1000))
    }
}

impl Decimal {
    /// `digits` times ten to the power of minus `places`.
    pub fn new(digits: impl Into<u128>, places: i64) -> Self {
        Self(BigDecimal::new(digits.into().into(), places))
    }

    /// For showing, never for judging.
    pub fn approximate(&self) -> f64 {
        self.0.to_f64().unwrap_or(f64::MAX)
    }
}

impl FromStr for Id {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fits = text.len() <= 256
            && text.starts_with(|c: char| c.is_ascii_alphanumeric())
            && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_.:/+-".contains(&byte));
        let rule = "must be 1 to 256 ASCII letters, digits or _ . : / + - (no spaces), starting with a letter or digit";
        if fits { Ok(Self(text.into())) } else { Err(rule) }
    }
}

impl FromStr for Sha {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let fits = text.len() == 64 && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        if fits { Ok(Self(text.into())) } else { Err("must be 64 lowercase hex digits") }
    }
}

impl FromStr for Time {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Digits beyond microseconds are cut off, however many there are.
        let cut = text.split_once('.').map(|(whole, rest)| {
            let digits = rest.bytes().take_while(u8::is_ascii_digit).count();
            format!("{whole}.{}{}", &rest[..digits.min(6)], &rest[digits..])
        });
        let parsed = cut.as_deref().unwrap_or(text).parse::<jiff::Timestamp>().ok().filter(|_| !text.contains('['));
        parsed
            .map(|at| Self(at.as_microsecond()))
            .ok_or("must be a date and time with a UTC offset, like 2027-01-02T12:00:00Z")
    }
}

impl FromStr for Uuid {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        text.parse().map(Self).map_err(|_| "must be a UUID")
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        jiff::Timestamp::from_microsecond(self.0).map_err(|_| fmt::Error)?.fmt(f)
    }
}

macro_rules! shown_as_its_content {
    ($($name:ident),+) => {$(
        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                self.0.fmt(f)
            }
        }
    )+};
}
shown_as_its_content!(Id, Sha, Uuid);

macro_rules! written_as_a_string {
    ($($name:ident),+) => {$(
        impl Serialize for $name {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        impl<'de> Deserialize<'de> for $name {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(D::Error::custom)
            }
        }
    )+};
}
written_as_a_string!(Id, Sha, Time, Uuid);

/// Equal numbers are written alike, so reformatting a file changes no digest.
impl Serialize for Decimal {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        RawValue::from_string(self.0.normalized().to_plain_string())
            .map_err(serde::ser::Error::custom)?
            .serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Decimal {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        const LONGEST: usize = 1_000;
        let raw = Box::<RawValue>::deserialize(deserializer)?;
        // The range of a float also bounds the exponent, and so the cost of exact sums.
        match raw.get().parse::<f64>() {
            Ok(0.0) => Ok(Self(BigDecimal::zero())),
            Ok(float) if float.is_finite() && raw.get().len() <= LONGEST => {
                raw.get().parse().map(Self).map_err(D::Error::custom)
            }
            _ => Err(D::Error::custom("must be a finite number, without quotes")),
        }
    }
}
