//! Label matchers. All text that enters a query goes through here and is quoted.

use std::collections::BTreeSet;
use std::fmt::{self, Display};
use std::str::FromStr;

/// VictoriaMetrics refuses a query over 16 KiB.
const LONGEST_PATTERN: usize = 12_000;

#[derive(Clone, Debug)]
pub(crate) struct Matcher {
    label: String,
    operator: &'static str,
    value: String,
}

impl Matcher {
    pub(crate) fn equal(label: &str, value: &str) -> Self {
        Self { label: label.to_owned(), operator: "=", value: value.to_owned() }
    }

    /// Matches each of `values`. When they are too many to list it matches by their beginnings,
    /// and so may match other values too.
    pub(crate) fn covering<'a>(label: &str, values: impl IntoIterator<Item = &'a str>) -> Self {
        let values: Vec<&str> = values.into_iter().collect();
        let cut_to = |length: usize| {
            let choices = values.iter().map(|value| match value.char_indices().nth(length) {
                Some((end, _)) => regex::escape(&value[..end]) + ".*",
                None => regex::escape(value),
            });
            Vec::from_iter(choices.collect::<BTreeSet<_>>()).join("|")
        };
        let mut patterns = [253, 48, 32, 24, 20, 16, 12, 8, 4].into_iter().map(cut_to);
        let value = patterns
            .find(|pattern| pattern.len() <= LONGEST_PATTERN)
            .unwrap_or_else(|| ".+".to_owned());
        Self { label: label.to_owned(), operator: "=~", value }
    }
}

impl FromStr for Matcher {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected one matcher, such as cluster=prod or 'cluster=~\"prod-.*\"'";
        let text = text.trim();
        let end = text
            .find(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_')
            .ok_or(FORM)?;
        let (label, rest) = (&text[..end], text[end..].trim_start());
        let operator = ["=~", "!~", "!=", "="]
            .into_iter()
            .find(|operator| rest.starts_with(operator))
            .ok_or(FORM)?;
        let written = rest[operator.len()..].trim_start();
        let value = match written.strip_prefix('\'') {
            Some(rest) => rest
                .strip_suffix('\'')
                .filter(|value| !value.contains('\''))
                .ok_or(FORM)?
                .to_owned(),
            None if written.starts_with('"') => serde_json::from_str(written).map_err(|_| FORM)?,
            None if written.contains('=') => return Err(FORM),
            None => written.to_owned(),
        };
        if !label.starts_with(|letter: char| !letter.is_ascii_digit()) {
            return Err(FORM);
        }
        Ok(Self { label: label.to_owned(), operator, value })
    }
}

impl Display for Matcher {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Every escape that serde_json writes means the same in PromQL.
        write!(
            out,
            "{}{}{}",
            self.label,
            self.operator,
            serde_json::Value::from(self.value.as_str())
        )
    }
}

#[cfg(test)]
mod tests {
    use super::{LONGEST_PATTERN, Matcher};

    #[test]
    fn a_value_cannot_leave_its_quotes() {
        assert_eq!(Matcher::equal("a", "x\"} or up{\\\n").to_string(), r#"a="x\"} or up{\\\n""#);
        assert_eq!(Matcher::covering("pod", ["a.b", "c|d"]).to_string(), r#"pod=~"a\\.b|c\\|d""#);
    }

    #[test]
    fn reads_one_matcher_with_or_without_quotes() {
        for text in ["cluster=~prod.*", " cluster =~ \"prod.*\"", "cluster=~'prod.*'"] {
            assert_eq!(text.parse::<Matcher>().unwrap().to_string(), r#"cluster=~"prod.*""#);
        }
        for text in [
            "",
            "prod",
            "=prod",
            "1a=b",
            "a=\"b\",c=\"d\"",
            "a=b,c=d",
            "a=\"b\"} or up{",
            "{a=\"b\"}",
        ] {
            assert!(text.parse::<Matcher>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_long_list_is_shortened_and_still_matches_all_of_it() {
        let pods: Vec<String> =
            (0..5000).map(|n| format!("service-{:03}-5d9f7c8b6d-{n:05}", n % 200)).collect();
        let pattern = Matcher::covering("pod", pods.iter().map(String::as_str)).value;
        assert!(pattern.len() <= LONGEST_PATTERN);
        let pattern = regex::Regex::new(&format!("^(?:{pattern})$")).unwrap();
        assert!(pods.iter().step_by(37).all(|pod| pattern.is_match(pod)));
        assert!(!pattern.is_match("service-200-5d9f7c8b6d-00000"));
    }
}
