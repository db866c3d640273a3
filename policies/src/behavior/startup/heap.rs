//! The most memory that a runtime's settings let its heap take.

use super::ergonomics::JvmHeap;
use super::jvm::Jvm;
use super::process::Process;
use super::products::HEAP_PERCENT;
use crate::behavior::launch::{Origin, Word};
use crate::model::Setting;
use crate::{Object, Quantity};

#[derive(Clone, Copy, Debug, Eq, PartialEq)]
pub(crate) enum Runtime {
    Jvm,
    Node,
    DotNet,
    Go,
}

/// Why a setting may not take effect.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) enum Caveat {
    /// It is in a variable or in arguments, named here, that the runtime does not read itself.
    PassedOn(String),
    /// It comes with a whole ConfigMap, which programs of other languages may share.
    SharedEnvironment,
}

impl Caveat {
    /// A clause to end a message with.
    pub(crate) fn proviso(&self) -> String {
        match self {
            Self::PassedOn(source) => format!(", if the image's launch script passes {source} on"),
            Self::SharedEnvironment => ", if the image runs a program that reads it".to_owned(),
        }
    }
}

/// How another size is written in a setting's place.
#[derive(Clone, Debug, Eq, PartialEq)]
pub(crate) enum Notation {
    /// A number of mebibytes between these two texts.
    Mebibytes(String, &'static str),
    /// This option, `=` and a percentage of the limit.
    Percent(&'static str),
    /// This text and a percentage with a decimal point, without which Java 8 refuses to start.
    JvmPercent(&'static str),
    HexadecimalBytes,
    HexadecimalPercent,
}

impl Notation {
    pub(super) fn mebibytes(before: impl Into<String>, after: &'static str) -> Self {
        Self::Mebibytes(before.into(), after)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Heap<'a> {
    pub(crate) runtime: Runtime,
    pub(crate) size: Quantity,
    /// The option or variable, as written.
    pub(crate) setting: String,
    pub(crate) notation: Notation,
    pub(crate) origin: Origin,
    pub(crate) config_map: Option<&'a Object>,
    pub(crate) caveat: Option<Caveat>,
    /// The rule set from which the setting is read.
    pub(crate) ruleset: u32,
    /// A JVM's initial heap, if another setting gives it. The maximum may not be lower.
    pub(crate) initial: Option<(Quantity, Notation)>,
    /// The share of the container's memory that suits this program's heap.
    pub(crate) advised_percent: i128,
    pub(crate) is_under_buildpack: bool,
    /// Set when a JVM sizes its heap from the node's memory: how much of that makes the heap reach
    /// the limit. `size` is then for a node no larger than the limit.
    pub(crate) node_memory_to_exceed: Option<Quantity>,
}

impl<'a> Heap<'a> {
    pub(super) fn new(
        runtime: Runtime,
        size: Quantity,
        setting: String,
        notation: Notation,
        word: &Word<'a>,
    ) -> Self {
        Self {
            runtime,
            size,
            setting,
            notation,
            origin: word.origin,
            config_map: word.config_map,
            caveat: None,
            ruleset: 1,
            initial: None,
            advised_percent: HEAP_PERCENT,
            is_under_buildpack: false,
            node_memory_to_exceed: None,
        }
    }
}

impl<'a> Process<'_, 'a> {
    /// The heap that the container's settings ask for under this memory limit, if they can be seen.
    pub(crate) fn heap(&self, limit: Quantity) -> Option<Heap<'a>> {
        let node = self.invocation(&["node", "nodejs"]);
        let heap = self.heap_of_runtime(node.map(|(_, arguments)| arguments), limit)?;
        if self.uses_ruleset_2 || node.is_none_or(|(word, _)| !word.text.ends_with("nodejs")) {
            return Some(heap);
        }
        // Rule set 1 takes `nodejs` for a script, so what is only a warning there must stay one.
        let as_script = self.heap_of_runtime(None, limit).filter(|it| it.size == heap.size);
        Some(as_script.unwrap_or(Heap { ruleset: 2, ..heap }))
    }

    /// `node` holds the arguments of Node, if it is run directly.
    fn heap_of_runtime(&self, node: Option<&[Word<'a>]>, limit: Quantity) -> Option<Heap<'a>> {
        let jvm = Jvm::of(self);
        if let (JvmHeap::Set(heap), None) = (jvm.heap(limit), node) {
            // The evidence of rule set 2 is a guess about the image, which lifts no doubt from a
            // setting that would then be an error.
            let is_evident = jvm.evidence.is_some_and(|it| it.ruleset <= heap.ruleset);
            return self.check_env_from(*heap, is_evident);
        }
        // Another runtime's variables say nothing about a JVM.
        if jvm.is_run_directly() {
            return None;
        }
        let heap = self.node_heap(node, limit);
        let heap = heap.or_else(|| self.dotnet_heap(limit)).or_else(|| self.go_heap())?;
        let is_evident = match heap.runtime {
            Runtime::Node => node.is_some(),
            Runtime::DotNet => self.invocation(&["dotnet"]).is_some(),
            Runtime::Jvm | Runtime::Go => false,
        };
        self.check_env_from(heap, is_evident)
    }

    /// A variable from `envFrom` reaches every container that shares the ConfigMap, whatever it
    /// runs. So unless the runtime is evident, the setting counts only in a pod with one container,
    /// and then with a caveat.
    fn check_env_from(&self, mut heap: Heap<'a>, runtime_is_evident: bool) -> Option<Heap<'a>> {
        if runtime_is_evident || !matches!(heap.origin, Origin::EnvFrom(_)) {
            return Some(heap);
        }
        heap.caveat.get_or_insert(Caveat::SharedEnvironment);
        self.is_only_container.then_some(heap)
    }

    fn dotnet_heap(&self, limit: Quantity) -> Option<Heap<'a>> {
        const NAMES: [&str; 4] = [
            "DOTNET_GCHeapHardLimit",
            "COMPlus_GCHeapHardLimit",
            "DOTNET_GCHeapHardLimitPercent",
            "COMPlus_GCHeapHardLimitPercent",
        ];
        let (name, value) = NAMES
            .into_iter()
            .map(|name| (name, self.variable(name)))
            .find(|(_, value)| !value.is_unset())?;
        let word = value.known()?;
        let digits = word.text.trim().trim_start_matches("0x").trim_start_matches("0X");
        let number = i64::from_str_radix(digits, 16).ok().filter(|number| *number > 0)?;
        if !name.ends_with("Percent") {
            let setting = format!("{name}={} (hexadecimal)", word.text);
            let size = Quantity::from_units(number);
            return Some(Heap::new(
                Runtime::DotNet,
                size,
                setting,
                Notation::HexadecimalBytes,
                &word,
            ));
        }
        // .NET ignores a share of 100% or more, so `75`, which is 117%, leaves the default of 75%.
        if number >= 100 {
            return None;
        }
        let setting = format!("{name}={} (hexadecimal for {number}%)", word.text);
        let size = limit.scaled(number.into(), 100);
        Some(Heap::new(Runtime::DotNet, size, setting, Notation::HexadecimalPercent, &word))
    }

    fn go_heap(&self) -> Option<Heap<'a>> {
        let Setting::Is(word) = self.variable("GOMEMLIMIT") else { return None };
        let size = go_bytes(&word.text)?;
        let setting = format!("GOMEMLIMIT={}", word.text);
        let notation = Notation::mebibytes("GOMEMLIMIT=", "MiB");
        // The limit covers all of Go's memory, and not only its heap.
        Some(Heap { advised_percent: 90, ..Heap::new(Runtime::Go, size, setting, notation, &word) })
    }
}

/// A size as Go's runtime reads it.
pub(super) fn go_bytes(text: &str) -> Option<Quantity> {
    sized(text, |unit| {
        let power = ["", "KiB", "MiB", "GiB", "TiB"].iter().position(|known| *known == unit);
        power.or((unit == "B").then_some(0))
    })
}

/// A whole number of bytes with a unit, for which `power` gives the power of 1024.
pub(super) fn sized(text: &str, power: impl Fn(&str) -> Option<usize>) -> Option<Quantity> {
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    digits.parse::<i64>().ok()?.checked_mul(1 << (10 * power(unit)?)).map(Quantity::from_units)
}
