//! The memory calculator that runs before the JVM in images made by the Paketo buildpacks, as
//! Spring Boot's are. It reserves memory outside the heap, gives the heap the rest, and refuses to
//! launch if the sum is over the container's limit.

use super::ergonomics::bytes;
use super::process::{Process, split_options};
use crate::Quantity;
use crate::behavior::launch::{Origin, Word};
use crate::model::{Setting, is_placeholder};

const THREAD_COUNT: &str = "BPL_JVM_THREAD_COUNT";
const CLASS_COUNT: &str = "BPL_JVM_LOADED_CLASS_COUNT";
const HEAD_ROOM: &str = "BPL_JVM_HEAD_ROOM";
const OLD_HEAD_ROOM: &str = "BPL_JVM_HEADROOM";
/// The beginnings of the variables that only the launcher of a Java image reads.
const PREFIXES: [&str; 5] = ["BPL_JVM_", "BPL_JAVA_", "BPL_JFR_", "BPL_JMX_", "BPL_SPRING_"];
/// The variables whose options the calculator reads, in order.
const OPTION_VARIABLES: [&str; 2] = ["JAVA_TOOL_OPTIONS", "JAVA_OPTS"];

const DEFAULT_THREADS: u32 = 250;
/// The Spring Boot buildpack builds this count into the image of any program but a servlet.
const FEWEST_DEFAULT_THREADS: u32 = 50;
const METASPACE_OVERHEAD: Quantity = Quantity::from_units(14_000_000);
const METASPACE_PER_CLASS: Quantity = Quantity::from_units(5_800);
/// Metaspace depends on the classes in the image, which a manifest does not show. A refusal counts
/// none of them, and advice allows this much, which is enough for 43,000 loaded classes.
const AMPLE_METASPACE: Quantity = Quantity::mebibytes(256);
/// The heap that advice allows for when the calculator is to size it.
const MODEST_HEAP: Quantity = Quantity::mebibytes(128);

/// What shows that the container starts a JVM through a buildpack's launcher.
pub(super) fn evidence(process: &Process<'_, '_>) -> Option<Origin> {
    let container = process.container;
    let is_launcher = |word: &&Word<'_>| word.text.starts_with("/cnb/") || word.text == "launcher";
    let launcher = process.commands.iter().flatten().find(is_launcher);
    // Any other command takes the launcher's place.
    if launcher.is_none() && !container.command.is_empty() {
        return None;
    }
    let is_for_java = |name: &str| PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    if let Some(at) = container.env.iter().position(|variable| is_for_java(&variable.name)) {
        let value = process.launch.env(&container.env[at].name).known();
        return Some(value.map_or(Origin::EnvRef(at), |word| word.origin));
    }
    let has_options = || container.env.iter().any(|it| OPTION_VARIABLES.contains(&&*it.name));
    if let Some(launcher) = launcher
        && has_options()
    {
        return Some(launcher.origin);
    }
    // Containers in other languages often share the ConfigMap behind `envFrom`.
    if container.env_from.is_empty() || !(process.is_only_container || has_options()) {
        return None;
    }
    let names = [THREAD_COUNT, CLASS_COUNT, HEAD_ROOM, OLD_HEAD_ROOM].into_iter();
    names.filter_map(|name| process.launch.env(name).known()).map(|word| word.origin).next()
}

/// An `-Xmx` or `-Xms` that the calculator is given.
pub(crate) struct HeapOption<'a> {
    pub(crate) size: Quantity,
    /// Its text is that of the option alone.
    pub(crate) word: Word<'a>,
}

pub(crate) struct Calculator<'a> {
    pub(crate) evidence: Origin,
    /// `-Xmx`, or else `-Xms`: the JVM does not start if that is over the calculated heap.
    pub(crate) heap: Option<HeapOption<'a>>,
    threads: Option<u32>,
    head_room_percent: u32,
    metaspace: Option<Quantity>,
    code_cache: Quantity,
    direct_memory: Quantity,
    stack: Quantity,
}

/// Settings with which the container does not start.
pub(crate) struct Refusal {
    /// The least that is reserved outside the heap.
    pub(crate) reserved: Quantity,
    pub(crate) threads: u32,
    /// It does start if the image lowers the default thread count.
    pub(crate) assumes_threads: bool,
}

impl<'a> Calculator<'a> {
    /// `None` without a buildpack, or if one of the calculator's inputs cannot be read.
    pub(crate) fn of(process: &Process<'_, 'a>) -> Option<Self> {
        let evidence = evidence(process)?;
        let number = |name| match process.variable(name) {
            Setting::Unset => Some(None),
            Setting::Unknown => None,
            Setting::Is(word) => word.text.parse::<u32>().ok().map(Some),
        };
        let for_classes =
            |count: u32| METASPACE_OVERHEAD + METASPACE_PER_CLASS.scaled(count.into(), 1);
        let mut calculator = Self {
            evidence,
            heap: None,
            threads: number(THREAD_COUNT)?,
            head_room_percent: number(HEAD_ROOM)?.or(number(OLD_HEAD_ROOM)?).unwrap_or(0),
            metaspace: number(CLASS_COUNT)?.map(for_classes),
            code_cache: Quantity::mebibytes(240),
            direct_memory: Quantity::mebibytes(10),
            stack: Quantity::mebibytes(1),
        };
        for name in OPTION_VARIABLES {
            match process.variable(name) {
                Setting::Unset => {}
                Setting::Is(word) if !is_placeholder(&word.text) => calculator.read_options(&word),
                _ => return None,
            }
        }
        (calculator.head_room_percent < 100).then_some(calculator)
    }

    fn read_options(&mut self, word: &Word<'a>) {
        for text in split_options(&word.text) {
            let size = |start: &str| bytes(text.strip_prefix(start)?);
            let has_maximum = self.heap.as_ref().is_some_and(|it| it.word.text.starts_with("-Xmx"));
            let initial = if has_maximum { None } else { size("-Xms") };
            if let Some(size) = size("-Xmx").or(initial) {
                let word = Word { text: text.to_owned().into(), verbatim: false, ..*word };
                self.heap = Some(HeapOption { size, word });
            }
            self.metaspace = size("-XX:MaxMetaspaceSize=").or(self.metaspace);
            self.code_cache = size("-XX:ReservedCodeCacheSize=").unwrap_or(self.code_cache);
            self.direct_memory = size("-XX:MaxDirectMemorySize=").unwrap_or(self.direct_memory);
            self.stack = size("-Xss").unwrap_or(self.stack);
        }
    }

    pub(crate) fn refusal(&self, limit: Quantity) -> Option<Refusal> {
        let heap = self.heap.as_ref().map_or(Quantity::ZERO, |heap| heap.size);
        let reserved = |threads| {
            self.fixed_regions(threads, METASPACE_OVERHEAD)
                + limit.scaled(self.head_room_percent.into(), 100)
        };
        let is_refused = |threads| reserved(threads) + heap > limit;
        let threads = self.threads.unwrap_or(DEFAULT_THREADS);
        if !is_refused(threads) {
            return None;
        }
        let assumes_threads = !is_refused(self.threads.unwrap_or(FEWEST_DEFAULT_THREADS));
        Some(Refusal { reserved: reserved(threads), threads, assumes_threads })
    }

    /// A limit with room for the settings as they are.
    pub(crate) fn enough_memory(&self) -> Quantity {
        self.memory_for(self.heap.as_ref().map_or(MODEST_HEAP, |heap| heap.size))
    }

    /// Whether the calculator would find a usable heap under this limit if it were left to.
    pub(crate) fn can_size_heap(&self, limit: Quantity) -> bool {
        self.memory_for(MODEST_HEAP) <= limit
    }

    fn memory_for(&self, heap: Quantity) -> Quantity {
        let fixed = self.fixed_regions(self.threads.unwrap_or(DEFAULT_THREADS), AMPLE_METASPACE);
        (fixed + heap).scaled(100, 100 - i128::from(self.head_room_percent))
    }

    fn fixed_regions(&self, threads: u32, unknown_metaspace: Quantity) -> Quantity {
        self.direct_memory
            + self.metaspace.unwrap_or(unknown_metaspace)
            + self.code_cache
            + self.stack.scaled(threads.into(), 1)
    }
}
