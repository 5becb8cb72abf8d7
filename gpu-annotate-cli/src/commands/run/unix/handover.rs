//! Starts the command under nsys without nsys seeing its arguments, its environment or its output.
//!
//! A profile stores the arguments and the environment that nsys was started with, and all that its
//! program prints. People share profiles, and those often hold secrets. So nsys gets a bare
//! environment, and its program is this executable. That reads the real command from an inherited
//! file, takes over our output streams, and replaces itself with the command.

use gpu_annotate_trace::naming::rank_and_size;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, FromRawFd, IntoRawFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;
use tempfile::TempDir;

/// The variables that nsys itself needs, to find its files and the GPUs.
const NEEDED_BY_NSYS: [&str; 6] = [
    "PATH",
    "HOME",
    "TMPDIR",
    "LD_LIBRARY_PATH",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
];
/// The prefixes of nsys's own settings.
const SETTINGS_OF_NSYS: [&str; 2] = ["NSYS_", "QUADD_"];
/// The variable that holds nsys's configuration, as `name=value;..`. A later entry wins.
const DIRECTIVES: &str = "NSYS_CONFIG_DIRECTIVES";
/// By default nsys gives its agent 3 s to answer, and a loaded machine can stall for longer. nsys
/// then exits without running the command, and leaves the agent running.
const LONGER_HANDSHAKE: &str = "HandshakeTimeout=60;";

type Environment = BTreeMap<OsString, OsString>;

/// Holds the link through which nsys starts this executable, and must outlive nsys.
pub struct Handover {
    _folder: TempDir,
}

impl Handover {
    /// Completes the command line of `nsys`, such that it runs `words` with the variable `added`.
    /// What nsys prints for itself goes to `log`.
    pub fn prepare(
        nsys: &mut Command,
        words: &[OsString],
        added: (&str, String),
        log: &File,
    ) -> io::Result<Self> {
        let mut environment: Environment = std::env::vars_os().collect();
        environment.insert(added.0.into(), added.1.into());
        let mut file = tempfile::tempfile()?;
        file.write_all(&encode(words, &environment))?;
        file.rewind()?;
        // Unlike the originals, these copies stay open across `exec`.
        let inherit = |source: &dyn AsFd| rustix::io::dup(source).map(IntoRawFd::into_raw_fd);
        let [file, output, error] = [
            inherit(&file)?,
            inherit(&io::stdout())?,
            inherit(&io::stderr())?,
        ];

        // nsys names the process after the file that it starts.
        let folder = tempfile::tempdir()?;
        let name = Path::new(&words[0]).file_name();
        let link = folder.path().join(name.unwrap_or("program".as_ref()));
        let executable = std::env::current_exe()?;
        let is_linked = std::os::unix::fs::symlink(&executable, &link).is_ok();

        nsys.env_clear().envs(environment_of_nsys(&environment));
        nsys.arg(if is_linked { link } else { executable });
        nsys.args(["run", &format!("--handover={file},{output},{error}"), "-"]);
        nsys.stdout(log.try_clone()?);
        Ok(Self { _folder: folder })
    }
}

/// Replaces this process with the command that [`Handover::prepare`] has written. It returns only
/// on failure, with the command's name.
pub fn become_command(descriptors: &[i32]) -> (OsString, io::Error) {
    let (words, mut environment) = match take_over(descriptors) {
        Ok(command) => command,
        Err(error) => return ("the command".into(), error),
    };
    let given = environment_of_nsys(&environment);
    let set_by_nsys = std::env::vars_os().filter(|(name, value)| given.get(name) != Some(value));
    for (name, mut value) in set_by_nsys {
        if let Some(own) = environment.get(&name).filter(|_| name == "LD_PRELOAD") {
            value.push(":");
            value.push(own);
        }
        environment.insert(name, value);
    }
    let error = super::child::command(&words)
        .env_clear()
        .envs(environment)
        .exec();
    (words[0].clone(), error)
}

/// Moves the inherited streams to their usual numbers, and reads the command.
fn take_over(descriptors: &[i32]) -> io::Result<(Vec<OsString>, Environment)> {
    let &[file @ (3..), output, error] = descriptors else {
        return Err(io::ErrorKind::InvalidInput.into());
    };
    for (stream, number) in [(output, libc::STDOUT_FILENO), (error, libc::STDERR_FILENO)] {
        // SAFETY: both take plain numbers, and nothing in this process owns the inherited ones.
        if unsafe { libc::dup2(stream, number) < 0 || libc::close(stream) < 0 } {
            return Err(io::Error::last_os_error());
        }
    }
    // SAFETY: this descriptor was inherited too, and nothing else uses it.
    let mut file = unsafe { File::from_raw_fd(file) };
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    // nsys has the file open too, for as long as it runs.
    file.set_len(0)?;
    decode(&bytes).ok_or(io::ErrorKind::InvalidData.into())
}

/// What nsys may see of the command's environment. The rank is there for `report` to find.
fn environment_of_nsys(all: &Environment) -> Environment {
    let is_needed = |name: &str| {
        NEEDED_BY_NSYS.contains(&name) || SETTINGS_OF_NSYS.iter().any(|it| name.starts_with(it))
    };
    let mut kept = all.clone();
    kept.retain(|name, _| name.to_str().is_some_and(is_needed));
    let mut directives = OsString::from(LONGER_HANDSHAKE);
    directives.extend(kept.remove(OsStr::new(DIRECTIVES)));
    kept.insert(DIRECTIVES.into(), directives);
    let variable = |name: &str| Some(all.get(OsStr::new(name))?.to_str()?.to_owned());
    if let Some((rank, size)) = rank_and_size(variable) {
        kept.insert("RANK".into(), rank.to_string().into());
        kept.extend(size.map(|size| ("WORLD_SIZE".into(), size.to_string().into())));
    }
    kept
}

/// Joins with NUL bytes: the number of words, the words, and each variable's name and value.
fn encode(words: &[OsString], environment: &Environment) -> Vec<u8> {
    let count = OsString::from(words.len().to_string());
    let variables = environment.iter().flat_map(|(name, value)| [name, value]);
    let strings = [&count].into_iter().chain(words).chain(variables);
    Vec::from_iter(strings.map(|string| string.as_bytes())).join(&0)
}

fn decode(bytes: &[u8]) -> Option<(Vec<OsString>, Environment)> {
    let strings = bytes.split(|byte| *byte == 0).map(OsStr::from_bytes);
    let strings: Vec<_> = strings.map(OsStr::to_owned).collect();
    let (count, rest) = strings.split_first()?;
    let count = count.to_str()?.parse().ok().filter(|count| *count > 0)?;
    let (words, variables) = rest.split_at_checked(count)?;
    let pairs = variables.chunks_exact(2);
    let environment = pairs.map(|pair| (pair[0].clone(), pair[1].clone()));
    Some((words.to_vec(), environment.collect()))
}
