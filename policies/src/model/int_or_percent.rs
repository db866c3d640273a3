//! The `IntOrString` of budgets and rollouts.

use std::fmt;

/// A number of pods, or a share of them.
#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum IntOrPercent {
    Int(i32),
    Percent(i32),
}

impl IntOrPercent {
    pub(crate) fn is_zero(self) -> bool {
        matches!(self, Self::Int(0) | Self::Percent(0))
    }

    pub(crate) fn rounded_up(self, total: u32) -> u32 {
        self.resolve(total, 99)
    }

    pub(crate) fn rounded_down(self, total: u32) -> u32 {
        self.resolve(total, 0)
    }

    fn resolve(self, total: u32, bias: i64) -> u32 {
        let count = match self {
            Self::Int(count) => i64::from(count),
            Self::Percent(percent) => (i64::from(percent) * i64::from(total) + bias) / 100,
        };
        u32::try_from(count.max(0)).unwrap_or(u32::MAX)
    }
}

impl fmt::Display for IntOrPercent {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(count) => write!(formatter, "{count}"),
            Self::Percent(percent) => write!(formatter, "{percent}%"),
        }
    }
}
