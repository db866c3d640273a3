//! Whether a container runs a JVM, and how that JVM sizes its heap.

use super::heap::{Caveat, Heap, Runtime, sized};
use super::process::{Process, is_opaque, own_options, split_options};
use crate::behavior::launch::{Origin, Word};
use crate::model::Setting;
use crate::pointer::{PointerBuf, pointer};
use crate::{Object, Quantity};

/// The CPU time that an unmeasured JVM service is taken to need before it answers.
const ESTIMATED_CPU_SECONDS: i128 = 15;
/// HotSpot's own default for `MaxHeapSize`. If `MinRAMPercentage` of the memory is less than this,
/// that sizes the heap. Otherwise `MaxRAMPercentage` does.
const DEFAULT_HEAP: Quantity = Quantity::from_units(130_862_280);

/// Variables that the JVM does not read itself, but that launch scripts pass to it by convention.
const SCRIPT_VARIABLES: [&str; 4] = ["JAVA_OPTS", "JVM_OPTS", "JAVA_OPTIONS", "CATALINA_OPTS"];
/// Products have such variables of their own, such as `KAFKA_HEAP_OPTS`, whose names end in these.
const SCRIPT_ENDINGS: [&str; 7] = [
    "_JAVA_OPTS",
    "_JVM_OPTS",
    "HEAP_OPTS",
    "JAVA_ARGS",
    "JVM_ARGS",
    "JVM_OPTIONS",
    "JAVA_OPTS_APPEND",
];
/// Images whose entrypoint starts a JVM, and may well size its heap.
const IMAGES: [&str; 14] = [
    "activemq",
    "cassandra",
    "cp-kafka",
    "elasticsearch",
    "jenkins",
    "jetty",
    "kafka",
    "keycloak",
    "logstash",
    "opensearch",
    "solr",
    "tomcat",
    "wildfly",
    "zookeeper",
];
const OPTIONS_WITH_VALUE: [&str; 9] = [
    "-cp",
    "-classpath",
    "--class-path",
    "-p",
    "--module-path",
    "--add-modules",
    "--add-opens",
    "--add-exports",
    "--add-reads",
];

/// What shows that a container runs a JVM.
#[derive(Clone, Debug)]
pub(crate) struct JvmEvidence {
    /// A JSON Pointer from the container.
    pub(crate) pointer: PointerBuf,
    pub(crate) message: String,
}

pub(crate) enum JvmHeap<'a> {
    Set(Heap<'a>),
    /// No option sizes it, so it is this share of the limit.
    Default(Quantity),
    /// Something that is not in view may size it.
    Unknown,
}

/// An option that the JVM is given, or may be.
#[derive(Clone)]
struct JvmOption<'a> {
    text: String,
    origin: Origin,
    config_map: Option<&'a Object>,
    caveat: Option<Caveat>,
}

#[derive(Default)]
pub(crate) struct Jvm<'a> {
    pub(crate) evidence: Option<JvmEvidence>,
    /// A launch script's variable that sizes the heap, where no script runs to pass it on.
    pub(crate) unread_variable: Option<&'a str>,
    is_run_directly: bool,
    /// The image or a variable that is not in view could size the heap.
    may_be_sized_elsewhere: bool,
    /// In the order that the JVM reads them, so a later one overrides an earlier one. `None` stands
    /// for options that cannot be seen.
    options: Vec<Option<JvmOption<'a>>>,
}

/// A guess at the seconds that a JVM service takes to start under a CPU limit.
pub(crate) fn estimated_start_seconds(limit: Quantity) -> u64 {
    u64::try_from(ESTIMATED_CPU_SECONDS * 1000 / limit.millis().max(1)).unwrap_or_default()
}

impl<'a> Jvm<'a> {
    pub(crate) fn of(process: &Process<'_, 'a>) -> Self {
        let java = process.invocation("java");
        let is_product =
            process.container.command.is_empty() && IMAGES.contains(&process.image_name());
        let mut jvm = Self { is_run_directly: java.is_some(), ..Self::default() };
        jvm.may_be_sized_elsewhere =
            (is_product && java.is_none()) || process.launch.has_unseen_env();
        if let Some((word, _)) = java {
            jvm.add_evidence(word.origin.pointer(), || "this runs a JVM".to_owned());
        }
        jvm.read_variable(process, "JAVA_TOOL_OPTIONS", None);
        jvm.read_variable(process, "JDK_JAVA_OPTIONS", None);
        let own_names = process.container.env.iter().map(|variable| variable.name.as_str());
        let own_names =
            own_names.filter(|name| SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending)));
        // Each look-up scans the environment, so their number is bounded.
        let script_variables = SCRIPT_VARIABLES.into_iter().chain(own_names.take(16));
        if let Some((_, arguments)) = java {
            let sizes_heap = |name: &&str| {
                process.variable(name).known().is_some_and(|value| is_heap_option(&value.text))
            };
            jvm.unread_variable = script_variables.into_iter().find(sizes_heap);
            for word in own_options(arguments, &OPTIONS_WITH_VALUE) {
                jvm.add(&word.text, word, None);
            }
        } else {
            for name in script_variables {
                jvm.read_variable(process, name, Some(Caveat::PassedOn(name.to_owned())));
            }
            jvm.read_arguments(process);
        }
        jvm.read_variable(process, "_JAVA_OPTIONS", None);
        if is_product {
            jvm.add_evidence(pointer!["image"], || "this image runs a JVM".to_owned());
        }
        jvm
    }

    pub(crate) fn is_run_directly(&self) -> bool {
        self.is_run_directly
    }

    fn add_evidence(&mut self, pointer: PointerBuf, message: impl FnOnce() -> String) {
        self.evidence.get_or_insert_with(|| JvmEvidence { pointer, message: message() });
    }

    fn read_variable(&mut self, process: &Process<'_, 'a>, name: &str, caveat: Option<Caveat>) {
        match process.variable(name) {
            Setting::Unset => {}
            Setting::Unknown => self.options.push(None),
            Setting::Is(word) => {
                // Containers in other languages often share the ConfigMap behind `envFrom`.
                if word.text.contains('-') && !matches!(word.origin, Origin::EnvFrom(_)) {
                    self.add_evidence(word.origin.pointer(), || format!("{name} is for a JVM"));
                }
                for text in split_options(&word.text) {
                    self.add(text, &word, caveat.clone());
                }
            }
        }
    }

    /// JVM options among the arguments of an entrypoint or a script that is not in view.
    fn read_arguments(&mut self, process: &Process<'_, 'a>) {
        for word in process.commands.iter().flatten() {
            let text = word.text.strip_prefix("-J").unwrap_or(&word.text);
            if ["-Xmx", "-Xms", "-XX:"].iter().any(|start| text.starts_with(start))
                || text == "-jar"
            {
                self.add_evidence(word.origin.pointer(), || "this option is for a JVM".to_owned());
                self.add(text, word, Some(Caveat::PassedOn("its arguments".to_owned())));
            }
        }
    }

    fn add(&mut self, text: &str, word: &Word<'a>, caveat: Option<Caveat>) {
        let from_a_file = text.starts_with("-XX:Flags=") || text.starts_with("-XX:VMOptionsFile=");
        if is_opaque(text) || from_a_file {
            self.options.push(None);
        } else if is_heap_option(text) {
            self.options.push(Some(JvmOption {
                text: text.to_owned(),
                origin: word.origin,
                config_map: word.config_map,
                caveat,
            }));
        }
    }

    /// The last option that begins in one of these ways, and its value.
    fn last(&self, beginnings: &[&str]) -> Setting<(&JvmOption<'a>, &str)> {
        let found = self.options.iter().rev().find_map(|option| {
            let Some(option) = option else { return Some(Setting::Unknown) };
            beginnings
                .iter()
                .find_map(|start| Some(Setting::Is((option, option.text.strip_prefix(start)?))))
        });
        found.unwrap_or_default()
    }

    /// The greatest heap under a container's memory limit.
    pub(crate) fn heap(&self, limit: Quantity) -> JvmHeap<'a> {
        match self.deciding_option(limit) {
            Some((size, Some(JvmOption { text, origin, config_map, caveat }))) => {
                let (setting, caveat) = (text.clone(), caveat.clone());
                JvmHeap::Set(Heap {
                    runtime: Runtime::Jvm,
                    size,
                    setting,
                    origin: *origin,
                    config_map: *config_map,
                    caveat,
                })
            }
            Some((size, None)) if self.options.is_empty() && !self.may_be_sized_elsewhere => {
                JvmHeap::Default(size)
            }
            _ => JvmHeap::Unknown,
        }
    }

    /// `None` when an option cannot be seen, or is one that the JVM would refuse.
    fn deciding_option(&self, limit: Quantity) -> Option<(Quantity, Option<&JvmOption<'a>>)> {
        let value_of = |beginnings: &[&str], read: &dyn Fn(&str) -> Option<Quantity>| match self
            .last(beginnings)
        {
            Setting::Unset => Some(None),
            Setting::Unknown => None,
            Setting::Is((option, text)) => Some(Some((read(text)?, Some(option)))),
        };
        // -Xmx from any source beats every percentage.
        if let Some(maximum) = value_of(&["-Xmx", "-XX:MaxHeapSize="], &bytes)? {
            return Some(maximum);
        }
        let memory = value_of(&["-XX:MaxRAM="], &bytes)?.map_or(limit, |(memory, _)| memory);
        let share = |text: &str| {
            Some(memory.scaled(text.parse::<Quantity>().ok()?.millis(), 100_000))
                .filter(|it| *it <= memory)
        };
        let fraction =
            |text: &str| Some(memory.scaled(1, text.parse().ok().filter(|parts| *parts > 0)?));
        let when_small =
            value_of(&["-XX:MinRAMPercentage="], &share)?.unwrap_or((memory.scaled(1, 2), None));
        let when_large = value_of(&["-XX:MaxRAMPercentage="], &share)?
            .or(value_of(&["-XX:MaxRAMFraction="], &fraction)?);
        let (size, option) = when_large.unwrap_or((memory.scaled(1, 4), None));
        let ergonomic =
            if when_small.0 < DEFAULT_HEAP { when_small } else { (size.max(DEFAULT_HEAP), option) };
        let initial = value_of(&["-Xms", "-XX:InitialHeapSize="], &bytes)?;
        Some(initial.filter(|(initial, _)| *initial > ergonomic.0).unwrap_or(ergonomic))
    }
}

fn is_heap_option(text: &str) -> bool {
    ["-Xmx", "-Xms", "HeapSize=", "-XX:MaxRAM", "-XX:MinRAM"].iter().any(|part| text.contains(part))
}

/// A JVM size: a whole number with k, m, g or t in either case, each a power of 1024.
fn bytes(text: &str) -> Option<Quantity> {
    sized(text, |unit| {
        ["", "k", "m", "g", "t"].iter().position(|known| known.eq_ignore_ascii_case(unit))
    })
}
