//! What a manifest shows of the program that a container runs.

use crate::behavior::image::Image;
use crate::behavior::launch::{Launch, Word};
use crate::behavior::shell::{self, file_name};
use crate::model::{Container, Of, Role, Setting, Workload};
use crate::scope::Scope;

/// Programs and shell words that go on to run the rest of their command.
const WRAPPERS: [&str; 10] =
    ["exec", "env", "tini", "dumb-init", "catatonit", "nohup", "time", "then", "else", "do"];
/// Wrappers that take a user's name before the command.
const USER_SWITCHES: [&str; 2] = ["gosu", "su-exec"];

pub(crate) struct Process<'s, 'a> {
    pub(super) container: &'a Container,
    pub(super) launch: Launch<'s, 'a>,
    pub(super) commands: Vec<Vec<Word<'a>>>,
    pub(super) is_only_container: bool,
    /// Whether findings of rule set 2 count.
    pub(super) uses_ruleset_2: bool,
}

impl<'s, 'a> Process<'s, 'a> {
    pub(crate) fn of(
        scope: &'s Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Self {
        let launch = Launch::new(scope, workload, container);
        let is_only_container = workload.pod.containers.len() == 1;
        let uses_ruleset_2 = scope.context.config.opts_into(2);
        Self { container, commands: launch.commands(), launch, is_only_container, uses_ruleset_2 }
    }

    /// A variable's value. An assignment in the container's script overrides `env`.
    pub(super) fn variable(&self, name: &str) -> Setting<Word<'a>> {
        let assigned = self.commands.iter().flatten().rev().find_map(|word| {
            let value = word.text.strip_prefix(name)?.strip_prefix('=')?;
            Some(Word { text: value.to_owned().into(), verbatim: false, ..*word })
        });
        assigned.map_or_else(|| self.launch.env(name), Setting::Is)
    }

    /// The last command that runs one of `programs`: the word that names it, and its arguments.
    pub(super) fn invocation(&self, programs: &[&str]) -> Option<(&Word<'a>, &[Word<'a>])> {
        let mut invocations = self.commands.iter().rev().filter_map(|words| unwrapped(words));
        invocations.find(|(program, _)| programs.contains(&file_name(program)))
    }

    /// Whether the container runs its image's entrypoint, or a script that is likely to start the
    /// same server. A command such as `sleep` or `chown` does neither.
    pub(super) fn runs_launch_script(&self) -> bool {
        if self.container.command.is_empty() {
            return true;
        }
        // An init container's script prepares for the server, and has to end.
        if self.container.role == Role::Init {
            return false;
        }
        let product = self.image_name().trim_start_matches("cp-").trim_end_matches("-oss");
        let is_script = |word: &Word<'_>| {
            let name = file_name(word);
            name.ends_with(".sh")
                || name.contains("entrypoint")
                || ["run", "start", "launch"].contains(&name)
                || (!product.is_empty() && name.starts_with(product))
        };
        self.commands.iter().filter_map(|words| unwrapped(words)).any(|(program, arguments)| {
            if shell::is_shell(program) {
                arguments.iter().find(|word| !word.text.starts_with('-')).is_some_and(is_script)
            } else {
                is_script(program)
            }
        })
    }

    /// The last part of the image's name, without its tag.
    pub(super) fn image_name(&self) -> &'a str {
        Image::parse(&self.container.image).name()
    }
}

/// The program that a command ends up running, and its arguments.
fn unwrapped<'w, 'a>(words: &'w [Word<'a>]) -> Option<(&'w Word<'a>, &'w [Word<'a>])> {
    let mut at = 0;
    loop {
        let word = words.get(at)?;
        let is_wrapper_option = at > 0 && word.text.starts_with('-');
        if word.text.contains('=') || is_wrapper_option || WRAPPERS.contains(&file_name(word)) {
            at += 1;
        } else if USER_SWITCHES.contains(&file_name(word)) {
            at += 2;
        } else {
            return Some((word, &words[at + 1..]));
        }
    }
}

/// The arguments that an interpreter reads itself: those before the script, class or jar.
/// `with_value` lists the options whose value is the next argument.
pub(super) fn own_options<'w, 'a>(
    arguments: &'w [Word<'a>],
    with_value: &[&str],
) -> Vec<&'w Word<'a>> {
    let (mut options, mut rest) = (Vec::new(), arguments.iter());
    while let Some(word) =
        rest.next().filter(|word| word.text.starts_with('-') || is_opaque(&word.text))
    {
        if with_value.contains(&&*word.text) {
            rest.next();
        } else {
            options.push(word);
        }
    }
    options
}

/// Whether a word stands for others that cannot be seen: a variable, a command's output or a file
/// of arguments.
pub(super) fn is_opaque(text: &str) -> bool {
    text.starts_with(['$', '`', '@', '{'])
}

/// The options in a variable's value, without the quotes that people leave around them.
pub(super) fn split_options(text: &str) -> impl Iterator<Item = &str> {
    text.split_whitespace().map(|option| option.trim_matches(['"', '\'']))
}
