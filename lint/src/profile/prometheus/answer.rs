//! The JSON that the query API answers with.

use std::collections::BTreeMap;

use serde::Deserialize;

#[derive(Deserialize)]
pub(super) struct SuccessBody<T> {
    pub(super) data: T,
    #[serde(default)]
    pub(super) warnings: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct ErrorBody {
    #[serde(default, rename = "errorType")]
    pub(super) kind: String,
    pub(super) error: String,
}

#[derive(Deserialize)]
pub(super) struct Results {
    pub(super) result: Option<Vec<Series>>,
}

/// A row of a vector or of a matrix.
#[derive(Debug, Deserialize)]
pub(crate) struct Series {
    #[serde(rename = "metric")]
    pub(crate) labels: BTreeMap<String, String>,
    value: Option<Sample>,
    #[serde(default)]
    values: Vec<Sample>,
}

#[derive(Clone, Copy, Debug, Deserialize, PartialEq)]
#[serde(try_from = "(f64, &str)")]
pub(crate) struct Sample {
    pub(crate) time: f64,
    pub(crate) value: f64,
}

impl TryFrom<(f64, &str)> for Sample {
    type Error = std::num::ParseFloatError;

    fn try_from((time, value): (f64, &str)) -> Result<Self, Self::Error> {
        Ok(Self { time, value: value.parse()? })
    }
}

impl Series {
    /// Empty when absent, as in PromQL.
    pub(crate) fn label(&self, name: &str) -> &str {
        self.labels.get(name).map_or("", String::as_str)
    }

    /// The number that `count_values` wrote into a label.
    pub(crate) fn number_in(&self, label: &str) -> Option<f64> {
        self.label(label).parse().ok().filter(|number: &f64| number.is_finite())
    }

    /// The value of a vector's row, unless it is NaN or infinite.
    pub(crate) fn value(&self) -> Option<f64> {
        self.value.map(|sample| sample.value).filter(|value| value.is_finite())
    }

    /// The samples of a matrix's row, without those that are NaN or infinite.
    pub(crate) fn samples(&self) -> impl Iterator<Item = Sample> {
        self.values.iter().copied().filter(|sample| sample.value.is_finite())
    }
}
