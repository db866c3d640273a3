//! Finds one controller's numbers in a container's flags, variables and ConfigMap.

use super::ParameterValue;
use super::table::COMMON;
use crate::Quantity;
use crate::behavior::launch::{Launch, Word, flag_value};
use crate::config::{Controller, Negative, Parameter};
use crate::model::{ConfigMap, Of, Setting};

/// What client-go uses for a QPS and a burst of zero.
const ZERO_QPS: Quantity = Quantity::from_units(5);
const ZERO_BURST: Quantity = Quantity::from_units(10);

pub(super) struct Reader<'r, 'a> {
    pub(super) controller: &'a Controller,
    pub(super) launch: &'r Launch<'r, 'a>,
    pub(super) words: &'r [Word<'a>],
    /// The ConfigMap that the controller's `config_dir` names, if it is in view.
    pub(super) config_dir: Option<Of<'a, ConfigMap>>,
}

impl<'a> Reader<'_, 'a> {
    pub(super) fn qps(&self) -> Setting<ParameterValue<'a>> {
        self.rate(&self.controller.qps, &COMMON.qps, ZERO_QPS)
    }

    pub(super) fn burst(&self) -> Setting<ParameterValue<'a>> {
        self.rate(&self.controller.burst, &COMMON.burst, ZERO_BURST)
    }

    /// The largest worker count that is set above its default.
    pub(super) fn raised_workers(&self) -> Option<ParameterValue<'a>> {
        let counts = self.controller.workers.iter().filter_map(|it| self.written(it).known());
        counts
            .filter(|it| it.value > Quantity::from_units(it.parameter.default.unwrap_or(0).into()))
            .max_by_key(|it| it.value)
    }

    pub(super) fn flag(&self, wanted: &str) -> Option<&Word<'a>> {
        flag_value(self.words, |name| name == wanted).map(|(word, _)| word)
    }

    /// `zero` is what client-go makes of a written 0.
    fn rate(
        &self,
        own: &'a Parameter,
        common: &'a Parameter,
        zero: Quantity,
    ) -> Setting<ParameterValue<'a>> {
        let found = self.written(own).or_else(self.written(common)).or_else(self.configured(own));
        let mut rate = match found {
            Setting::Is(rate) => rate,
            Setting::Unknown => return Setting::Unknown,
            Setting::Unset => return self.default(own),
        };
        let (quirks, multiplier) =
            (self.controller.quirks, self.controller.multiplier.unwrap_or(1));
        if rate.value < Quantity::ZERO {
            match quirks.negative {
                Negative::Unlimited => {}
                Negative::Ignored => return self.default(own),
                Negative::Refused => return Setting::Unknown,
            }
        }
        if rate.value != Quantity::ZERO {
            rate.value = rate.value.scaled(multiplier.into(), 1);
        } else if multiplier != 1 || quirks.zero_is_unknown {
            // A controller that multiplies the number may not pass a zero on to client-go either.
            return Setting::Unknown;
        } else {
            rate.value = zero;
        }
        Setting::Is(rate)
    }

    /// The number that a flag or a variable gives the parameter.
    fn written(&self, parameter: &'a Parameter) -> Setting<ParameterValue<'a>> {
        let flag = flag_value(self.words, |name| parameter.flags.iter().any(|flag| flag == name));
        let mut found =
            flag.map_or(Setting::Unset, |(word, offset)| Setting::Is((word.clone(), offset)));
        for name in &parameter.env {
            found = found.or_else(self.launch.env(name).map(|word| (word, 0)));
        }
        parse(found, parameter)
    }

    /// The number that the controller's config file or folder gives the parameter.
    fn configured(&self, parameter: &'a Parameter) -> Setting<ParameterValue<'a>> {
        let quirks = self.controller.quirks;
        if quirks.config_file.is_some_and(|flag| self.flag(flag).is_some()) {
            return Setting::Unknown;
        }
        let Some(folder) = quirks.config_dir.and_then(|(flag, _)| self.flag(flag)) else {
            return Setting::Unset;
        };
        let (Some(map), Some(key)) = (self.config_dir, parameter.flags.first()) else {
            return Setting::Unknown;
        };
        let word = map.spec.get(key).map(|text| Word {
            text: text.into(),
            origin: folder.origin,
            config_map: Some(map.object),
            verbatim: false,
        });
        parse(word.map(|word| (word, 0)), parameter)
            .map(|value| ParameterValue { is_in_config_dir: true, ..value })
    }

    fn default(&self, parameter: &'a Parameter) -> Setting<ParameterValue<'a>> {
        match parameter.default {
            _ if !parameter.env.is_empty() && self.launch.has_unseen_env() => Setting::Unknown,
            Some(default) => Setting::Is(ParameterValue {
                value: Quantity::from_units(default.into()),
                set_by: None,
                is_in_config_dir: false,
                parameter,
            }),
            None => Setting::Unset,
        }
    }
}

/// The number that starts at the offset in the word.
fn parse<'a>(
    found: Setting<(Word<'a>, usize)>,
    parameter: &'a Parameter,
) -> Setting<ParameterValue<'a>> {
    let Setting::Is((word, offset)) = found else {
        return if found.is_unset() { Setting::Unset } else { Setting::Unknown };
    };
    let text = word.text[offset..].trim();
    // The flag takes a plain number, although a quantity would also take a suffix.
    if !text.ends_with(|last: char| last.is_ascii_digit()) {
        return Setting::Unknown;
    }
    let Ok(value) = text.parse() else { return Setting::Unknown };
    let set_by = Some((word, offset));
    Setting::Is(ParameterValue { value, set_by, is_in_config_dir: false, parameter })
}
