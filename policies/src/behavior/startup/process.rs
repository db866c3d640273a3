//! What a manifest shows of the program that a container runs.

use crate::behavior::image::Image;
use crate::behavior::launch::{Launch, Word};
use crate::model::{Container, Of, Setting, Workload};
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
}

impl<'s, 'a> Process<'s, 'a> {
    pub(crate) fn of(
        scope: &'s Scope<'a>,
        workload: Of<'a, Workload>,
        container: &'a Container,
    ) -> Self {
        let launch = Launch::new(scope, workload, container);
        let is_only_container = workload.pod.containers.len() == 1;
        Self { container, commands: launch.commands(), launch, is_only_container }
    }

    /// A variable's value. An assignment in the container's script overrides `env`.
    pub(super) fn variable(&self, name: &str) -> Setting<Word<'a>> {
        let assigned = self.commands.iter().flatten().rev().find_map(|word| {
            let value = word.text.strip_prefix(name)?.strip_prefix('=')?;
            Some(Word { text: value.to_owned().into(), verbatim: false, ..*word })
        });
        assigned.map_or_else(|| self.launch.env(name), Setting::Is)
    }

    /// The last command that runs `program`: the word that names it, and its arguments.
    pub(super) fn invocation(&self, program: &str) -> Option<(&Word<'a>, &[Word<'a>])> {
        self.commands.iter().rev().find_map(|words| {
            let mut at = 0;
            loop {
                let word = words.get(at)?;
                let name = word.text.rsplit('/').next().unwrap_or_default();
                let is_wrapper_option = at > 0 && word.text.starts_with('-');
                at += match name {
                    _ if word.text.contains('=')
                        || is_wrapper_option
                        || WRAPPERS.contains(&name) =>
                    {
                        1
                    }
                    _ if USER_SWITCHES.contains(&name) => 2,
                    _ => return (name == program).then(|| (word, &words[at + 1..])),
                };
            }
        })
    }

    /// The last part of the image's name, without its tag.
    pub(super) fn image_name(&self) -> &'a str {
        Image::parse(&self.container.image).path.rsplit('/').next().unwrap_or_default()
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
