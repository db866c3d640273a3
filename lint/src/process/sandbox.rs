//! Has the kernel keep a program from the network and from files, whatever its input tells it to do.
//!
//! Only Linux offers this to an ordinary program, and not every kernel does. It is therefore a second
//! barrier: callers must still vet what they pass.

use std::io;
use std::path::Path;
use std::process::{Child, Command};

#[derive(Debug, Default)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct Sandbox<'a> {
    pub(crate) denies_network: bool,
    pub(crate) only_files: Option<OnlyFiles<'a>>,
}

/// All that a program may open, apart from the system's libraries.
#[derive(Debug)]
#[cfg_attr(not(target_os = "linux"), allow(dead_code))]
pub(crate) struct OnlyFiles<'a> {
    pub(crate) folder: &'a Path,
    pub(crate) programs: Vec<&'a Path>,
}

impl Sandbox<'_> {
    pub(super) fn spawn(&self, command: &mut Command) -> io::Result<Child> {
        #[cfg(target_os = "linux")]
        if self.denies_network || self.only_files.is_some() {
            return linux::spawn(self, command);
        }
        command.spawn()
    }
}

#[cfg(target_os = "linux")]
mod linux {
    use std::io;
    use std::path::Path;
    use std::process::{Child, Command};

    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, RulesetError,
        path_beneath_rules,
    };
    use seccompiler::{
        BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
        SeccompRule,
    };

    use super::{OnlyFiles, Sandbox};

    /// What a program needs in order to start, and to know time zones.
    const SYSTEM: [&str; 11] = [
        "/dev/urandom",
        "/etc/ld.so.cache",
        "/etc/localtime",
        "/home/linuxbrew/.linuxbrew/Cellar",
        "/home/linuxbrew/.linuxbrew/etc/ld.so.cache",
        "/lib",
        "/lib64",
        "/nix/store",
        "/usr/lib",
        "/usr/lib64",
        "/usr/share/zoneinfo",
    ];

    /// Both restrictions bind one thread for good, and all that it starts. So a new thread takes
    /// them on, starts the program and ends.
    pub(super) fn spawn(sandbox: &Sandbox<'_>, command: &mut Command) -> io::Result<Child> {
        let start = || {
            if sandbox.denies_network && !is_snap(Path::new(command.get_program())) {
                // This fails under an emulator, and on processors that the library does not know.
                let _ = deny_network();
            }
            if let Some(only) = &sandbox.only_files {
                deny_other_files(only).map_err(io::Error::other)?;
            }
            command.spawn()
        };
        std::thread::scope(|scope| {
            let thread = std::thread::Builder::new().spawn_scoped(scope, start)?;
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        })
    }

    /// A snap starts through a privileged helper, and a filtered program can gain no privileges.
    fn is_snap(program: &Path) -> bool {
        program.canonicalize().is_ok_and(|real| real.ends_with("snap"))
    }

    /// Without an Internet socket there is no connection and no name lookup, on loopback either.
    fn deny_network() -> Result<(), seccompiler::Error> {
        let mut rules = Vec::new();
        for family in [libc::AF_INET, libc::AF_INET6] {
            let family = family.unsigned_abs().into();
            let is_family =
                SeccompCondition::new(0, SeccompCmpArgLen::Dword, SeccompCmpOp::Eq, family)?;
            rules.push(SeccompRule::new(vec![is_family])?);
        }
        #[allow(clippy::useless_conversion, reason = "the number has 32 bits on some processors")]
        let filter = SeccompFilter::new(
            [(i64::from(libc::SYS_socket), rules)].into(),
            SeccompAction::Allow,
            SeccompAction::Errno(libc::EACCES.unsigned_abs()),
            std::env::consts::ARCH.try_into()?,
        )?;
        seccompiler::apply_filter(&BpfProgram::try_from(filter)?)
    }

    /// On a kernel without Landlock this does nothing.
    fn deny_other_files(only: &OnlyFiles<'_>) -> Result<(), RulesetError> {
        let (all, read) = (AccessFs::from_all(ABI::V3), AccessFs::from_read(ABI::V3));
        Ruleset::default()
            .handle_access(all)?
            .create()?
            .add_rules(path_beneath_rules([only.folder, Path::new("/dev/null")], all))?
            .add_rules(path_beneath_rules(&only.programs, read))?
            .add_rules(path_beneath_rules(SYSTEM, read))?
            .restrict_self()
            .map(drop)
    }
}
