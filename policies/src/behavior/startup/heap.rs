//! The most memory that a runtime's settings let its heap take.

use super::jvm::{Jvm, JvmHeap};
use super::process::{Process, is_opaque, own_options, split_options};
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
    /// .NET ignores a share of 100% or more.
    OutOfRange,
}

#[derive(Clone, Debug)]
pub(crate) struct Heap<'a> {
    pub(crate) runtime: Runtime,
    pub(crate) size: Quantity,
    /// The option or variable, as written.
    pub(crate) setting: String,
    pub(crate) origin: Origin,
    pub(crate) config_map: Option<&'a Object>,
    pub(crate) caveat: Option<Caveat>,
}

impl<'a> Heap<'a> {
    pub(super) fn new(runtime: Runtime, size: Quantity, setting: String, word: &Word<'a>) -> Self {
        Self {
            runtime,
            size,
            setting,
            origin: word.origin,
            config_map: word.config_map,
            caveat: None,
        }
    }
}

impl<'a> Process<'_, 'a> {
    /// The heap that the container's settings ask for under this memory limit, if they can be seen.
    pub(crate) fn heap(&self, limit: Quantity) -> Option<Heap<'a>> {
        let jvm = Jvm::of(self);
        let node = self.invocation("node");
        if let (JvmHeap::Set(heap), None) = (jvm.heap(limit), node) {
            return self.check_env_from(heap, jvm.evidence.is_some());
        }
        // Another runtime's variables say nothing about a JVM.
        if jvm.is_run_directly() {
            return None;
        }
        let heap = self.node_heap(node.map(|(_, arguments)| arguments));
        let heap = heap.or_else(|| self.dotnet_heap(limit)).or_else(|| self.go_heap())?;
        let is_evident = match heap.runtime {
            Runtime::Node => node.is_some(),
            Runtime::DotNet => self.invocation("dotnet").is_some(),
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

    /// `arguments` are those of `node`, if it is run directly. They beat `NODE_OPTIONS`.
    fn node_heap(&self, arguments: Option<&[Word<'a>]>) -> Option<Heap<'a>> {
        let variable = self.variable("NODE_OPTIONS").known();
        let from_variable = variable
            .iter()
            .flat_map(|word| split_options(&word.text).map(move |text| (text, word, true)));
        let words = match arguments {
            Some(arguments) => own_options(arguments, &["-r", "--require", "--import", "--loader"]),
            None => self
                .commands
                .iter()
                .flatten()
                .filter(|word| word.text.starts_with("--max"))
                .collect(),
        };
        let options = from_variable
            .chain(words.into_iter().map(|word| (&*word.text, word, arguments.is_some())));
        let is_heap_flag = |text: &str| {
            text.starts_with("--max") && text.replace('_', "-").starts_with("--max-old-space-size")
        };
        let (text, word, is_read) =
            options.filter(|(text, ..)| is_heap_flag(text) || is_opaque(text)).last()?;
        let mebibytes: u32 = text
            .strip_prefix("--")?
            .split_once('=')
            .filter(|(name, _)| name.ends_with("size"))?
            .1
            .parse()
            .ok()?;
        let heap =
            Heap::new(Runtime::Node, Quantity::mebibytes(mebibytes.into()), text.to_owned(), word);
        Some(Heap {
            caveat: (!is_read).then(|| Caveat::PassedOn("its arguments".to_owned())),
            ..heap
        })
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
            return Some(Heap::new(Runtime::DotNet, Quantity::from_units(number), setting, &word));
        }
        let setting = format!("{name}={} (hexadecimal for {number}%)", word.text);
        let heap = Heap::new(Runtime::DotNet, limit.scaled(number.into(), 100), setting, &word);
        Some(Heap { caveat: (number >= 100).then_some(Caveat::OutOfRange), ..heap })
    }

    fn go_heap(&self) -> Option<Heap<'a>> {
        let Setting::Is(word) = self.variable("GOMEMLIMIT") else { return None };
        let size = sized(&word.text, |unit| {
            ["", "KiB", "MiB", "GiB", "TiB"]
                .iter()
                .position(|known| *known == unit)
                .or((unit == "B").then_some(0))
        })?;
        Some(Heap::new(Runtime::Go, size, format!("GOMEMLIMIT={}", word.text), &word))
    }
}

/// A whole number of bytes with a unit, for which `power` gives the power of 1024.
pub(super) fn sized(text: &str, power: impl Fn(&str) -> Option<usize>) -> Option<Quantity> {
    let (digits, unit) =
        text.split_at(text.find(|letter: char| !letter.is_ascii_digit()).unwrap_or(text.len()));
    digits.parse::<i64>().ok()?.checked_mul(1 << (10 * power(unit)?)).map(Quantity::from_units)
}
