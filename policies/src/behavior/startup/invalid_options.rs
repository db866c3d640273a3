//! Memory settings on which a runtime refuses to start.

use super::ergonomics::{INITIAL, JvmOption, MAXIMUM, bytes};
use super::heap::{Caveat, go_bytes};
use super::jvm::Jvm;
use super::process::{Process, own_options, split_options};
use crate::behavior::launch::{Origin, Word};
use crate::model::Role;
use crate::{Object, Quantity};

pub(crate) struct InvalidOption<'a> {
    /// The variable or option, without its value.
    pub(crate) name: String,
    /// What is wrong and what follows.
    pub(crate) complaint: String,
    pub(crate) help: String,
    /// The new text of the whole field, where the mistake can be corrected in place.
    pub(crate) correction: Option<String>,
    pub(crate) origin: Origin,
    pub(crate) config_map: Option<&'a Object>,
    pub(crate) caveat: Option<Caveat>,
}

/// The JVM refuses a heap under this, which is what a size with no unit usually is.
const SMALLEST_HEAP: Quantity = Quantity::mebibytes(1);

impl<'a> InvalidOption<'a> {
    fn new(name: &str, complaint: String, help: String, word: &Word<'a>) -> Self {
        let is_shared = matches!(word.origin, Origin::EnvFrom(_));
        Self {
            name: name.to_owned(),
            complaint,
            help,
            correction: None,
            origin: word.origin,
            config_map: word.config_map,
            caveat: is_shared.then_some(Caveat::SharedEnvironment),
        }
    }

    fn of_jvm(name: &str, complaint: String, help: String, option: &JvmOption<'a>) -> Self {
        let plain = Self::new(name, complaint, help, &option.word);
        Self { caveat: option.caveat.clone().or(plain.caveat), ..plain }
    }
}

impl<'a> Process<'_, 'a> {
    /// The first setting that stops the container's runtime at its start.
    pub(crate) fn invalid_option(&self) -> Option<InvalidOption<'a>> {
        let jvm = Jvm::of(self);
        let node = self.invocation(&["node", "nodejs"]).map(|(_, arguments)| arguments);
        let mut found = match node {
            _ if jvm.is_run_directly() => invalid_for_jvm(&jvm)?,
            Some(arguments) => self.invalid_for_node(own_options(arguments, &[]))?,
            // Charts give the server's variables to the small scripts of its init containers too.
            None if self.container.role == Role::Init && !self.runs_launch_script() => return None,
            None => {
                let of_go = self.invalid_for_go();
                of_go
                    .or_else(|| invalid_for_jvm(&jvm))
                    .or_else(|| self.invalid_for_node(Vec::new()))?
            }
        };
        if found.caveat == Some(Caveat::SharedEnvironment) {
            if jvm.is_run_directly() || node.is_some() {
                found.caveat = None;
            } else if !self.is_only_container {
                return None;
            }
        }
        Some(found)
    }

    fn invalid_for_go(&self) -> Option<InvalidOption<'a>> {
        const NAME: &str = "GOMEMLIMIT";
        let word = self.variable(NAME).known()?;
        if !is_meant_as_number(&word.text) || go_bytes(&word.text).is_some() {
            return None;
        }
        let complaint = format!(
            "Go cannot read {NAME}={}, so the program exits at once with \"malformed {NAME}\"",
            word.text
        );
        let meant = meant_size(&word.text).map(|size| format!("{}MiB", size.units() >> 20));
        let help = match &meant {
            Some(meant) => format!("write {meant}"),
            None => "write a whole number with MiB or GiB".to_owned(),
        };
        let correction = meant.filter(|_| word.verbatim);
        Some(InvalidOption { correction, ..InvalidOption::new(NAME, complaint, help, &word) })
    }

    fn invalid_for_node(&self, arguments: Vec<&Word<'a>>) -> Option<InvalidOption<'a>> {
        const NAME: &str = "--max-old-space-size";
        let variable = self.variable("NODE_OPTIONS").known();
        for word in variable.iter().chain(arguments) {
            for option in split_options(&word.text) {
                let Some((name, value)) = option.split_once('=') else { continue };
                if name.replace('_', "-") != NAME
                    || !is_meant_as_number(value)
                    || value.parse::<u64>().is_ok()
                {
                    continue;
                }
                let complaint = format!(
                    "{option} must be a bare number of mebibytes, so Node.js exits at once with code 9"
                );
                let help = match meant_size(value) {
                    Some(size) => format!("write {NAME}={}", size.units() >> 20),
                    None => "write a whole number with no unit".to_owned(),
                };
                return Some(InvalidOption::new(NAME, complaint, help, word));
            }
        }
        None
    }
}

/// The JVM stops on an option that it cannot read even if a later one overrides it.
fn invalid_for_jvm<'a>(jvm: &Jvm<'a>) -> Option<InvalidOption<'a>> {
    let mut options = jvm.options.iter().flatten().chain(&jvm.initial_percentage);
    options.find_map(unreadable).or_else(|| impossible_sizes(jvm))
}

fn unreadable<'a>(option: &JvmOption<'a>) -> Option<InvalidOption<'a>> {
    // A launch script may do its own arithmetic on a variable that holds only a size.
    if option.size_variable.is_some() {
        return None;
    }
    let text = &option.text;
    let complaint = format!("the JVM cannot read {text}, so it exits at once");
    if let Some((name, value)) = text.split_once('=')
        && name.ends_with("RAMPercentage")
        && let Some(number) = value.strip_suffix('%').and_then(|it| it.parse::<f32>().ok())
    {
        let help = format!("write {name}={number:.1}");
        return Some(InvalidOption::of_jvm(name, complaint, help, option));
    }
    let name = MAXIMUM.into_iter().chain(INITIAL).find(|name| text.starts_with(name))?;
    let value = &text[name.len()..];
    let meant = value.trim_start_matches('=');
    if !is_meant_as_number(meant) || value.starts_with("0x") || bytes(value).is_some() {
        return None;
    }
    let help = match meant_size(meant) {
        Some(size) => format!("write {name}{}m", size.units() >> 20),
        None => "write a whole number with m or g, and a space before the next option".to_owned(),
    };
    Some(InvalidOption::of_jvm(name, complaint, help, option))
}

fn impossible_sizes<'a>(jvm: &Jvm<'a>) -> Option<InvalidOption<'a>> {
    let last = |names: &[&str]| {
        let (size, option) = jvm.value_of(names, bytes)??;
        Some((size, option.filter(|it| it.size_variable.is_none())?))
    };
    let (initial, greatest) = (last(&INITIAL), last(&MAXIMUM));
    for (name, setting) in [("-Xmx", greatest), ("-Xms", initial)] {
        let Some((size, option)) = setting else { continue };
        if size > Quantity::ZERO && size < SMALLEST_HEAP {
            let complaint =
                format!("{} is only {} bytes, so the JVM exits at once", option.text, size.units());
            return Some(InvalidOption::of_jvm(
                name,
                complaint,
                "give the size in m or g".to_owned(),
                option,
            ));
        }
    }
    let ((initial, first), (greatest, second)) = initial.zip(greatest)?;
    if initial <= greatest {
        return None;
    }
    let complaint = format!("{} is above {}, so the JVM exits at once", first.text, second.text);
    let help = format!("lower it to -Xms{}m", greatest.units() >> 20);
    let found = InvalidOption::of_jvm("-Xms", complaint, help, first);
    Some(InvalidOption { caveat: found.caveat.clone().or(second.caveat.clone()), ..found })
}

/// Anything else may be text that a script or a build fills in.
fn is_meant_as_number(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
        && !text.contains(['$', '`', '{', '<', '(', ')'])
}

/// What a size such as `900Mi`, `1.5g` or `512MB` stands for, with each unit a power of 1024.
fn meant_size(text: &str) -> Option<Quantity> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let mebibytes = match unit.trim().to_ascii_lowercase().as_str() {
        "m" | "mi" | "mb" | "mib" => 1,
        "g" | "gi" | "gb" | "gib" => 1024,
        _ => return None,
    };
    let number: Quantity = number.trim().parse().ok()?;
    Some(Quantity::mebibytes(mebibytes).scaled(number.millis(), 1000))
        .filter(|it| *it >= SMALLEST_HEAP)
}
