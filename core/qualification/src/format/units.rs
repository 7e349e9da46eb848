//! Between the format's decimals and the board's integers.

use bigdecimal::{BigDecimal, ToPrimitive};
use countersign_protocol::{Limits, Usage, Usd};

use super::{Budget, Decimal, Rules, RunUsage};

impl Decimal {
    /// In units of ten to the power of minus `places`, rounded down.
    pub fn in_units(&self, places: u32) -> u64 {
        (&self.0 * BigDecimal::from(10_u64.pow(places))).to_u64().unwrap_or(u64::MAX)
    }
}

impl From<Limits> for Budget {
    fn from(limits: Limits) -> Self {
        Self {
            maximum_seconds: Decimal::new(limits.milliseconds, 3),
            maximum_model_calls: limits.model_calls.into(),
            maximum_tokens: limits.tokens,
            maximum_reported_cost_usd: Decimal::new(limits.cost_usd.0, 9),
            maximum_actions: limits.actions.into(),
        }
    }
}

impl Budget {
    pub fn limits(&self) -> Limits {
        Limits {
            milliseconds: self.maximum_seconds.in_units(3),
            model_calls: self.maximum_model_calls as u32,
            tokens: self.maximum_tokens,
            cost_usd: Usd(self.maximum_reported_cost_usd.in_units(9)),
            actions: self.maximum_actions as u32,
        }
    }

    pub fn validate(&self) -> Result<(), String> {
        self.check()
    }
}

impl RunUsage {
    pub fn new(usage: Usage, approved_calls: u64, elapsed_seconds: Decimal) -> Self {
        Self {
            input_tokens: usage.input_tokens,
            output_tokens: usage.output_tokens,
            model_calls: Some(usage.model_calls.into()),
            proposed_actions: Some(approved_calls),
            reported_cost_usd: usage.cost_usd.map(|cost| Decimal::new(cost.0, 9)),
            elapsed_seconds,
        }
    }

    pub fn usage(&self) -> Usage {
        Usage {
            model_calls: self.model_calls.unwrap_or_default().try_into().unwrap_or(u32::MAX),
            input_tokens: self.input_tokens,
            output_tokens: self.output_tokens,
            cost_usd: self.reported_cost_usd.as_ref().map(|cost| Usd(cost.in_units(9))),
        }
    }
}
