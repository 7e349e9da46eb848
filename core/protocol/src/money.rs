use std::fmt;
use std::str::FromStr;

/// Billionths of a US dollar, so that sums are exact. Travels as a decimal in a string.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Usd(pub u64);

const PLACES: usize = 9;
const ONE: u64 = 1_000_000_000;

impl Usd {
    /// Nothing for a number that is no amount: one that is negative or not finite.
    pub fn from_dollars(dollars: f64) -> Option<Self> {
        (dollars.is_finite() && dollars >= 0.0).then(|| Self((dollars * ONE as f64).round() as u64))
    }

    pub fn plus(self, more: Self) -> Self {
        Self(self.0.saturating_add(more.0))
    }

    /// `$1.50`, or `$0.0042` for what cents would hide. Rounded up, so that nothing shows as free.
    pub fn shown(self) -> String {
        let places = if self.0.is_multiple_of(ONE / 100) || self.0 >= ONE { 2 } else { 4 };
        let unit = 10_u64.pow(places);
        let rounded = self.0.div_ceil(ONE / unit);
        format!("${}.{:02$}", rounded / unit, rounded % unit, places as usize)
    }
}

impl fmt::Display for Usd {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = format!("{}.{:0PLACES$}", self.0 / ONE, self.0 % ONE);
        f.write_str(text.trim_end_matches('0').trim_end_matches('.'))
    }
}

impl FromStr for Usd {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
        let billionths = format!("{whole}{fraction:0<PLACES$}").parse().ok().filter(|_| fraction.len() <= PLACES);
        billionths.map(Self).ok_or("must be an amount of dollars, like \"0.25\"")
    }
}

travels_as_text!(Usd, "0.0042");

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amounts_are_exact_as_text_and_never_shown_as_free() {
        for (billionths, text, shown) in [(0, "0", "$0.00"), (1, "0.000000001", "$0.0001"), (10 * ONE, "10", "$10.00")]
        {
            let amount = Usd(billionths);
            assert_eq!((amount.to_string(), text.parse(), amount.shown()), (text.into(), Ok(amount), shown.into()));
        }
    }
}
