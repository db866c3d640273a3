//! Whether a container runs a JVM, and which options reach it.

use super::buildpack;
use super::ergonomics::{INITIAL_PERCENTAGE, JvmOption};
use super::heap::Caveat;
use super::process::{Process, is_opaque, own_options, split_options};
use super::products::{HEAP_PERCENT, Product, Use};
use crate::Quantity;
use crate::behavior::launch::{Origin, Word};
use crate::model::{Role, Setting};
use crate::pointer::{PointerBuf, pointer};

/// The CPU time that an unmeasured JVM service is taken to need before it answers.
const ESTIMATED_CPU_SECONDS: i128 = 15;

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
    /// The rule set from which this counts.
    pub(crate) ruleset: u32,
}

#[derive(Default)]
pub(crate) struct Jvm<'a> {
    pub(crate) evidence: Option<JvmEvidence>,
    /// A launch script's variable that sizes the heap, where no script runs to pass it on.
    pub(crate) unread_variable: Option<&'a str>,
    /// It has the option by which Java saw a container's limit before 8u191 brought percentages.
    pub(crate) predates_percentages: bool,
    is_run_directly: bool,
    /// The image or a variable that is not in view could size the heap.
    pub(super) may_be_sized_elsewhere: bool,
    pub(super) is_under_buildpack: bool,
    product: Option<&'static Product>,
    /// In the order that the JVM reads them, so a later one overrides an earlier one. `None` stands
    /// for options that cannot be seen.
    pub(super) options: Vec<Option<JvmOption<'a>>>,
    /// The last `-XX:InitialRAMPercentage`. It has no bearing on the greatest heap.
    pub(super) initial_percentage: Option<JvmOption<'a>>,
}

/// A guess at the seconds that a JVM service takes to start under a CPU limit.
pub(crate) fn estimated_start_seconds(limit: Quantity) -> u64 {
    u64::try_from(ESTIMATED_CPU_SECONDS * 1000 / limit.millis().max(1)).unwrap_or_default()
}

impl<'a> Jvm<'a> {
    pub(crate) fn of(process: &Process<'_, 'a>) -> Self {
        let java = process.invocation(&["java"]);
        let buildpack = buildpack::evidence(process);
        let by_image = Product::by_image(process);
        let mut jvm = Self {
            is_run_directly: java.is_some(),
            is_under_buildpack: buildpack.is_some(),
            ..Self::default()
        };
        match java {
            Some((word, _)) => jvm.add_evidence(1, word.origin.pointer(), "this runs a JVM"),
            None => jvm.product = by_image.or_else(|| Product::by_variable(process)),
        }
        jvm.may_be_sized_elsewhere = jvm.product.is_some() || process.launch.has_unseen_env();

        jvm.read_variable(process, "JAVA_TOOL_OPTIONS", None, 1);
        if jvm.is_under_buildpack {
            // The launcher adds JAVA_OPTS to JAVA_TOOL_OPTIONS. Unless one of them has an -Xmx, it
            // then adds its own.
            jvm.read_script_variable(process, "JAVA_OPTS", 1);
            if !jvm.options.iter().flatten().any(|option| option.text.starts_with("-Xmx")) {
                jvm.options.push(None);
            }
        }
        jvm.read_variable(process, "JDK_JAVA_OPTIONS", None, 1);
        match java {
            Some((_, arguments)) => jvm.read_command_line(process, arguments),
            None if jvm.is_under_buildpack => jvm.read_arguments(process),
            None => jvm.read_launch_script(process),
        }
        jvm.read_variable(process, "_JAVA_OPTIONS", None, 1);

        if let Some(product) = by_image {
            jvm.add_image_evidence(process, product);
        }
        if let Some(origin) = buildpack.filter(|origin| !matches!(origin, Origin::EnvFrom(_))) {
            jvm.add_evidence(2, origin.pointer(), "this is for a buildpack's JVM");
        }
        jvm
    }

    pub(crate) fn is_run_directly(&self) -> bool {
        self.is_run_directly
    }

    /// The share of the container's memory to advise for the heap.
    pub(crate) fn heap_percent(&self) -> i128 {
        self.product.map_or(HEAP_PERCENT, |product| product.heap_percent)
    }

    /// The first evidence is kept, unless this counts from an earlier rule set.
    fn add_evidence(&mut self, ruleset: u32, pointer: PointerBuf, message: impl Into<String>) {
        if self.evidence.as_ref().is_none_or(|known| ruleset < known.ruleset) {
            self.evidence = Some(JvmEvidence { pointer, message: message.into(), ruleset });
        }
    }

    fn add_image_evidence(&mut self, process: &Process<'_, 'a>, product: &Product) {
        let container = process.container;
        // Charts often run a helper's small script from the server's image, beside the server.
        let is_server =
            (container.role == Role::App && container.position == 0) || !container.ports.is_empty();
        if container.command.is_empty() {
            self.add_evidence(product.ruleset, pointer!["image"], "this image runs a JVM");
        } else if is_server && process.runs_launch_script() {
            self.add_evidence(2, pointer!["image"], "this image runs a JVM");
        }
    }

    fn read_command_line(&mut self, process: &Process<'_, 'a>, arguments: &[Word<'a>]) {
        let sizes_heap = |name: &&str| {
            process.variable(name).known().is_some_and(|value| is_heap_option(&value.text))
        };
        self.unread_variable = script_variables(process).find(sizes_heap);
        for word in own_options(arguments, &OPTIONS_WITH_VALUE) {
            self.add(JvmOption::new(&word.text, word, None));
        }
    }

    /// What an entrypoint or a script that is not in view is likely to pass to the JVM.
    fn read_launch_script(&mut self, process: &Process<'_, 'a>) {
        let earlier = self.options.len();
        let product = self.product.filter(|_| process.runs_launch_script());
        for &(name, used_as) in product.map_or(&[][..], |product| product.variables) {
            match used_as {
                Use::Options => self.read_script_variable(process, name, 2),
                _ => self.read_size(process, name, used_as),
            }
        }
        for name in script_variables(process) {
            self.read_script_variable(process, name, 1);
        }
        self.read_arguments(process);
        if self.options.len() == earlier && product.is_some_and(|it| it.has_default_heap) {
            self.options.push(None);
        }
    }

    fn read_script_variable(&mut self, process: &Process<'_, 'a>, name: &str, ruleset: u32) {
        self.read_variable(process, name, Some(name), ruleset);
    }

    /// `passed_as` names the variable if the JVM does not read it itself.
    fn read_variable(
        &mut self,
        process: &Process<'_, 'a>,
        name: &str,
        passed_as: Option<&str>,
        ruleset: u32,
    ) {
        let is_ignored = self.product.is_some_and(|product| product.ignored.contains(&name));
        let word = match process.variable(name) {
            Setting::Is(word) => word,
            Setting::Unknown if !is_ignored => return self.options.push(None),
            _ => return,
        };
        // Containers in other languages often share the ConfigMap behind `envFrom`.
        if word.text.contains('-') && !matches!(word.origin, Origin::EnvFrom(_)) {
            self.add_evidence(ruleset, word.origin.pointer(), format!("{name} is for a JVM"));
        }
        if is_ignored {
            return;
        }
        for text in split_options(&word.text) {
            let caveat = passed_as.map(|name| Caveat::PassedOn(name.to_owned()));
            self.add(JvmOption { ruleset, ..JvmOption::new(text, &word, caveat) });
        }
    }

    /// A variable that holds only a size, such as `ZOO_HEAP_SIZE=1024`.
    fn read_size(&mut self, process: &Process<'_, 'a>, name: &'static str, used_as: Use) {
        let word = match process.variable(name) {
            Setting::Is(word) if !word.text.is_empty() => word,
            Setting::Unknown => return self.options.push(None),
            _ => return,
        };
        if !matches!(word.origin, Origin::EnvFrom(_)) {
            self.add_evidence(2, word.origin.pointer(), format!("{name} is for a JVM"));
        }
        self.add(JvmOption::from_size_variable(name, used_as, &word));
    }

    /// JVM options among the arguments of an entrypoint or a script that is not in view.
    fn read_arguments(&mut self, process: &Process<'_, 'a>) {
        for word in process.commands.iter().flatten() {
            let text = word.text.strip_prefix("-J").unwrap_or(&word.text);
            if ["-Xmx", "-Xms", "-XX:"].iter().any(|start| text.starts_with(start))
                || text == "-jar"
            {
                self.add_evidence(1, word.origin.pointer(), "this option is for a JVM");
                let caveat = Caveat::PassedOn("its arguments".to_owned());
                self.add(JvmOption::new(text, word, Some(caveat)));
            }
        }
    }

    fn add(&mut self, option: JvmOption<'a>) {
        self.predates_percentages |= option.text == "-XX:+UseCGroupMemoryLimitForHeap";
        if hides_options(&option.text) {
            self.options.push(None);
        } else if option.text.starts_with(INITIAL_PERCENTAGE) {
            self.initial_percentage = Some(option);
        } else if is_heap_option(&option.text) || option.text.ends_with("UseContainerSupport") {
            self.options.push(Some(option));
        }
    }
}

fn script_variables<'a>(process: &Process<'_, 'a>) -> impl Iterator<Item = &'a str> + use<'a> {
    let names = process.container.env.iter().map(|variable| variable.name.as_str());
    let own_names = names.filter(|name| SCRIPT_ENDINGS.iter().any(|ending| name.ends_with(ending)));
    // Each look-up scans the environment, so their number is bounded.
    SCRIPT_VARIABLES.into_iter().chain(own_names.take(16))
}

fn hides_options(text: &str) -> bool {
    is_opaque(text) || text.starts_with("-XX:Flags=") || text.starts_with("-XX:VMOptionsFile=")
}

pub(super) fn is_heap_option(text: &str) -> bool {
    ["-Xmx", "-Xms", "HeapSize=", "-XX:MaxRAM", "-XX:MinRAM"].iter().any(|part| text.contains(part))
}
