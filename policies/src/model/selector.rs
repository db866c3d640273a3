//! Label selectors, and node selector terms, which share their operators.

use std::fmt;

use super::{CompactString, Field, Labels, is_placeholder};

#[derive(Clone, Copy, Debug, Eq, Hash, PartialEq)]
pub(crate) enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
    Gt,
    Lt,
}

#[derive(Clone, Debug, Eq, Hash, PartialEq)]
pub(crate) struct Requirement {
    pub(crate) key: CompactString,
    pub(crate) operator: Operator,
    pub(crate) values: Box<[CompactString]>,
}

impl Requirement {
    pub(crate) fn equals(key: &str, value: &str) -> Self {
        Self { key: key.into(), operator: Operator::In, values: Box::new([value.into()]) }
    }

    pub(super) fn read(field: Field<'_>) -> Self {
        let operator = match field.get("operator").str() {
            Some("In") => Operator::In,
            Some("NotIn") => Operator::NotIn,
            Some("Exists") => Operator::Exists,
            Some("DoesNotExist") => Operator::DoesNotExist,
            Some("Gt") => Operator::Gt,
            Some("Lt") => Operator::Lt,
            _ => {
                field.refuse(
                    "the operator must be In, NotIn, Exists or DoesNotExist (or Gt or Lt, for \
                     nodes)",
                );
                Operator::In
            }
        };
        Self { key: field.get("key").string(), operator, values: field.get("values").strings() }
    }

    /// Whether a label with this value, or no such label, passes.
    pub(crate) fn accepts(&self, value: Option<&str>) -> bool {
        let listed = || value.is_some_and(|value| self.values.iter().any(|listed| listed == value));
        let order = || Some(value?.parse::<i64>().ok()?.cmp(&self.values.first()?.parse().ok()?));
        match self.operator {
            Operator::In => listed(),
            Operator::NotIn => !listed(),
            Operator::Exists => value.is_some(),
            Operator::DoesNotExist => value.is_none(),
            Operator::Gt => order().is_some_and(|order| order.is_gt()),
            Operator::Lt => order().is_some_and(|order| order.is_lt()),
        }
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (key, values) = (&self.key, self.values.join(","));
        match self.operator {
            Operator::In if self.values.len() == 1 => write!(formatter, "{key}={values}"),
            Operator::In => write!(formatter, "{key} in ({values})"),
            Operator::NotIn => write!(formatter, "{key} notin ({values})"),
            Operator::Exists => write!(formatter, "{key}"),
            Operator::DoesNotExist => write!(formatter, "!{key}"),
            Operator::Gt => write!(formatter, "{key}>{values}"),
            Operator::Lt => write!(formatter, "{key}<{values}"),
        }
    }
}

/// Requirements that must all hold, so an empty selector matches everything. A selector that is
/// left out matches nothing, and is held as `None`.
#[derive(Clone, Debug, Default, Eq, Hash, PartialEq)]
pub(crate) struct Selector(pub(crate) Box<[Requirement]>);

impl Selector {
    /// A `LabelSelector`.
    pub(crate) fn read(field: Field<'_>) -> Option<Self> {
        field.then(|field| {
            let expressions = field.get("matchExpressions").items().map(Requirement::read);
            Self(
                Self::read_map(field.get("matchLabels")).0.into_iter().chain(expressions).collect(),
            )
        })
    }

    /// A plain map of labels, as in a Service or a `nodeSelector`. Sorted, as the server returns
    /// it.
    pub(crate) fn read_map(field: Field<'_>) -> Self {
        Self::of(&Labels::read(field))
    }

    pub(crate) fn read_expressions(field: Field<'_>) -> Self {
        Self(field.list(Requirement::read))
    }

    pub(crate) fn of(labels: &Labels) -> Self {
        Self(labels.iter().map(|(key, value)| Requirement::equals(key, value)).collect())
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn matches(&self, labels: &Labels) -> bool {
        self.0.iter().all(|requirement| requirement.accepts(labels.get(&requirement.key)))
    }

    pub(crate) fn has_placeholder(&self) -> bool {
        self.0.iter().flat_map(|requirement| &requirement.values).any(|value| is_placeholder(value))
    }

    /// The labels that every match must carry.
    pub(crate) fn required_labels(&self) -> Labels {
        let exact =
            self.0.iter().filter(|term| term.operator == Operator::In && term.values.len() == 1);
        exact.map(|term| (term.key.clone(), term.values[0].clone())).collect()
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return formatter.write_str("{}");
        }
        formatter
            .write_str(&self.0.iter().map(Requirement::to_string).collect::<Vec<_>>().join(","))
    }
}
