//! A PodDisruptionBudget.

use seaworthy_document::Value;

use super::{CompactString, Field, IntOrPercent, Selector, Setting, is_placeholder};

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Budget {
    /// `None` selects no pod.
    pub(crate) selector: Option<Selector>,
    pub(crate) min_available: Setting<IntOrPercent>,
    pub(crate) max_unavailable: Setting<IntOrPercent>,
    /// Strings in those two fields that are no percentage, by field name.
    pub(crate) malformed: Box<[(&'static str, CompactString)]>,
    /// `unhealthyPodEvictionPolicy` is `AlwaysAllow`.
    pub(crate) always_allow: Setting<bool>,
}

pub(crate) const MIN_AVAILABLE: &str = "minAvailable";
pub(crate) const MAX_UNAVAILABLE: &str = "maxUnavailable";

impl Budget {
    pub(crate) fn read(spec: Field<'_>, api_version: &str) -> Self {
        let mut malformed = Vec::new();
        let mut amount = |key| match spec.get(key).value() {
            Value::Str(text) if !is_placeholder(text) && !is_percentage(text) => {
                malformed.push((key, text.into()));
                Setting::Unknown
            }
            _ => spec.get(key).int_or_percent(),
        };
        let (min_available, max_unavailable) = (amount(MIN_AVAILABLE), amount(MAX_UNAVAILABLE));
        let empty_selects_all = api_version != "policy/v1beta1";
        Self {
            selector: Selector::read(spec.get("selector"))
                .filter(|selector| empty_selects_all || !selector.is_empty()),
            min_available,
            max_unavailable,
            malformed: malformed.into(),
            always_allow: match spec.get("unhealthyPodEvictionPolicy").str() {
                None => Setting::Unset,
                Some(policy) if is_placeholder(policy) => Setting::Unknown,
                Some(policy) => Setting::Is(policy == "AlwaysAllow"),
            },
        }
    }
}

fn is_percentage(text: &str) -> bool {
    text.strip_suffix('%').is_some_and(|digits| digits.parse::<i32>().is_ok())
}
