//! How a JVM sizes its heap from its options and the memory that it sees.

use super::heap::{Caveat, Heap, Notation, Runtime, sized};
use super::jvm::{Jvm, is_heap_option};
use super::products::Use;
use crate::Quantity;
use crate::behavior::launch::Word;
use crate::model::Setting;

/// HotSpot's own default for `MaxHeapSize`. If `MinRAMPercentage` of the memory is less than this,
/// that sizes the heap. Otherwise `MaxRAMPercentage` does.
const DEFAULT_HEAP: Quantity = Quantity::from_units(130_862_280);

pub(super) const MAXIMUM: [&str; 2] = ["-Xmx", "-XX:MaxHeapSize="];
pub(super) const INITIAL: [&str; 2] = ["-Xms", "-XX:InitialHeapSize="];
pub(super) const INITIAL_PERCENTAGE: &str = "-XX:InitialRAMPercentage=";
const MAX_RAM: &str = "-XX:MaxRAM=";
const WHEN_SMALL: &str = "-XX:MinRAMPercentage=";
const WHEN_LARGE: &str = "-XX:MaxRAMPercentage=";
const FRACTION: &str = "-XX:MaxRAMFraction=";
const NO_CONTAINER_SUPPORT: &str = "-XX:-UseContainerSupport";

pub(crate) enum JvmHeap<'a> {
    Set(Box<Heap<'a>>),
    /// No option sizes it, so it is this share of the limit.
    Default(Quantity),
    /// Something that is not in view may size it.
    Unknown,
}

/// An option that the JVM is given, or may be.
pub(super) struct JvmOption<'a> {
    pub(super) text: String,
    /// The argument or the variable's value that holds it.
    pub(super) word: Word<'a>,
    pub(super) caveat: Option<Caveat>,
    /// The variable from which a launch script makes the option, if that holds only a size.
    pub(super) size_variable: Option<(&'static str, Use)>,
    /// The rule set from which the option is read.
    pub(super) ruleset: u32,
}

/// A size, and the option that gave it unless it is a default.
pub(super) type Chosen<'o, 'a> = (Quantity, Option<&'o JvmOption<'a>>);

impl<'a> JvmOption<'a> {
    pub(super) fn new(text: &str, word: &Word<'a>, caveat: Option<Caveat>) -> Self {
        // A variable can hold thousands of options, so its whole text is not copied for each.
        let word = Word { text: "".into(), ..*word };
        Self { text: text.to_owned(), word, caveat, size_variable: None, ruleset: 1 }
    }

    pub(super) fn from_size_variable(name: &'static str, used_as: Use, word: &Word<'a>) -> Self {
        let text = match used_as {
            Use::Initial => format!("-Xms{}", word.text),
            Use::MaximumInMebibytes => format!("-Xmx{}m", word.text),
            Use::Maximum | Use::Options => format!("-Xmx{}", word.text),
        };
        Self {
            text,
            word: word.clone(),
            caveat: Some(Caveat::PassedOn(name.to_owned())),
            size_variable: Some((name, used_as)),
            ruleset: 2,
        }
    }

    pub(super) fn as_written(&self) -> String {
        match self.size_variable {
            Some((name, _)) => format!("{name}={}", self.word.text),
            None => self.text.clone(),
        }
    }

    /// How to write another size in this option's place.
    fn notation(&self) -> Notation {
        match self.size_variable {
            Some((name, Use::MaximumInMebibytes)) => Notation::mebibytes(format!("{name}="), ""),
            Some((name, _)) => Notation::mebibytes(format!("{name}="), "m"),
            None if self.is_initial() => Notation::mebibytes("-Xms", "m"),
            None if self.text.starts_with(WHEN_SMALL) => Notation::JvmPercent(WHEN_SMALL),
            None if self.text.starts_with(WHEN_LARGE) => Notation::JvmPercent(WHEN_LARGE),
            // A fraction suggests a Java from before 8u191, which does not start on a percentage.
            None => Notation::mebibytes("-Xmx", "m"),
        }
    }

    fn is_initial(&self) -> bool {
        INITIAL.iter().any(|start| self.text.starts_with(start))
    }
}

impl<'a> Jvm<'a> {
    /// The greatest heap under a container's memory limit.
    pub(crate) fn heap(&self, limit: Quantity) -> JvmHeap<'a> {
        // -Xmx from any source beats every percentage.
        match self.value_of(&MAXIMUM, bytes) {
            Some(Some((size, Some(option)))) => {
                JvmHeap::Set(Box::new(self.heap_from(option, size)))
            }
            Some(_) => self.ergonomic_heap(limit).unwrap_or(JvmHeap::Unknown),
            None => JvmHeap::Unknown,
        }
    }

    /// The heap that the JVM commits as it starts, if an option sets that.
    pub(crate) fn initial_heap(&self, limit: Option<Quantity>) -> Option<Heap<'a>> {
        if let Some((size, option)) = self.value_of(&INITIAL, bytes)? {
            return Some(self.heap_from(option?, size));
        }
        let (option, limit) = (self.initial_percentage.as_ref()?, limit?);
        let percentage: Quantity = option.text.strip_prefix(INITIAL_PERCENTAGE)?.parse().ok()?;
        let greatest = match self.heap(limit) {
            JvmHeap::Set(heap) => heap.size,
            JvmHeap::Default(size) => size,
            JvmHeap::Unknown => return None,
        };
        Some(self.heap_from(option, limit.scaled(percentage.millis(), 100_000).min(greatest)))
    }

    /// `None` when an option cannot be seen, or is one that the JVM would refuse.
    fn ergonomic_heap(&self, limit: Quantity) -> Option<JvmHeap<'a>> {
        let stated_memory = self.value_of(&[MAX_RAM], bytes)?.map(|(memory, _)| memory);
        let share = self.share_of(stated_memory.unwrap_or(limit))?;
        let initial = self.value_of(&INITIAL, bytes)?;
        let (size, option) = initial.filter(|(initial, _)| *initial > share.0).unwrap_or(share);

        let support = self.last(&[NO_CONTAINER_SUPPORT, "-XX:+UseContainerSupport"]).known();
        let blind = support.map(|(option, _)| option).filter(|it| it.text == NO_CONTAINER_SUPPORT);
        let blind = if stated_memory.is_some() { None } else { blind };
        let Some(option) = option.or(blind) else {
            let is_sized = self.options.iter().flatten().any(|it| is_heap_option(&it.text));
            return (!is_sized && !self.may_be_sized_elsewhere).then_some(JvmHeap::Default(size));
        };
        let mut heap = self.heap_from(option, size);
        if let Some(blind) = blind {
            // Any memory that is not small gives the same share.
            let large = Quantity::mebibytes(1 << 20);
            let too_large = limit.scaled(large.units(), self.share_of(large)?.0.units());
            heap.node_memory_to_exceed = Some(too_large);
            heap.caveat = heap.caveat.or(blind.caveat.clone());
            if self.may_be_sized_elsewhere && std::ptr::eq(option, blind) {
                return None;
            }
        }
        // A lower percentage does not help when it is not a percentage of the limit.
        if blind.is_some() || (stated_memory.is_some() && !option.is_initial()) {
            heap.notation = Notation::mebibytes("-Xmx", "m");
            heap.initial = self.initial();
        }
        Some(JvmHeap::Set(Box::new(heap)))
    }

    /// The part of `memory` that the percentages give to the heap.
    fn share_of(&self, memory: Quantity) -> Option<Chosen<'_, 'a>> {
        let percentage = |text: &str| {
            let share = memory.scaled(text.parse::<Quantity>().ok()?.millis(), 100_000);
            (share <= memory).then_some(share)
        };
        let fraction =
            |text: &str| Some(memory.scaled(1, text.parse().ok().filter(|parts| *parts > 0)?));
        let when_small = self.value_of(&[WHEN_SMALL], percentage)?;
        let when_small = when_small.unwrap_or((memory.scaled(1, 2), None));
        let when_large =
            self.value_of(&[WHEN_LARGE], percentage)?.or(self.value_of(&[FRACTION], fraction)?);
        let (size, option) = when_large.unwrap_or((memory.scaled(1, 4), None));
        Some(if when_small.0 < DEFAULT_HEAP {
            when_small
        } else {
            (size.max(DEFAULT_HEAP), option)
        })
    }

    fn heap_from(&self, option: &JvmOption<'a>, size: Quantity) -> Heap<'a> {
        let setting = option.as_written();
        Heap {
            caveat: option.caveat.clone(),
            ruleset: option.ruleset,
            initial: if option.is_initial() { None } else { self.initial() },
            advised_percent: self.heap_percent(),
            is_under_buildpack: self.is_under_buildpack,
            ..Heap::new(Runtime::Jvm, size, setting, option.notation(), &option.word)
        }
    }

    fn initial(&self) -> Option<(Quantity, Notation)> {
        let (size, option) = self.value_of(&INITIAL, bytes)??;
        Some((size, option?.notation()))
    }

    /// `Some(None)` if no such option is given, and `None` if its value is not known.
    pub(super) fn value_of(
        &self,
        beginnings: &[&str],
        read: impl Fn(&str) -> Option<Quantity>,
    ) -> Option<Option<Chosen<'_, 'a>>> {
        match self.last(beginnings) {
            Setting::Unset => Some(None),
            Setting::Unknown => None,
            Setting::Is((option, text)) => Some(Some((read(text)?, Some(option)))),
        }
    }

    /// The last option that begins in one of these ways, and its value.
    fn last(&self, beginnings: &[&str]) -> Setting<(&JvmOption<'a>, &str)> {
        for option in self.options.iter().rev() {
            let Some(option) = option else { return Setting::Unknown };
            if let Some(value) = beginnings.iter().find_map(|it| option.text.strip_prefix(it)) {
                return Setting::Is((option, value));
            }
        }
        Setting::Unset
    }
}

/// A JVM size: a whole number with k, m, g or t in either case, each a power of 1024.
pub(super) fn bytes(text: &str) -> Option<Quantity> {
    sized(text, |unit| {
        ["", "k", "m", "g", "t"].iter().position(|known| known.eq_ignore_ascii_case(unit))
    })
}
