//! Runs a program in a temporary folder with a clean environment, and limits its time and memory.

use crate::log::Log;
use crate::trace::Trace;
use crate::{Build, Timeline};
use std::ffi::OsStr;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use tempfile::TempDir;

const TIME_LIMIT_SECONDS: u32 = 240;
const MEMORY_LIMIT_BYTES: u64 = 4 << 30;

/// A listener to run a program under: a stand-in for a vendor's profiler, or the built-in recorder.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tool {
    Nvtx,
    Roctx,
    Recorder,
}

impl Tool {
    pub const ALL: [Self; 3] = [Self::Nvtx, Self::Roctx, Self::Recorder];
}

/// A program that is ready to run in its own temporary folder.
pub struct Run {
    pub command: Command,
    folder: TempDir,
}

impl Run {
    pub fn program(program: impl AsRef<OsStr>) -> Self {
        let (folder, mut command) = (tempfile::tempdir().unwrap(), Command::new(program));
        command.env_clear().envs(
            std::env::vars_os()
                .filter(|(name, _)| ["PATH", "HOME", "TMPDIR"].iter().any(|kept| name == kept)),
        );
        command
            .current_dir(&folder)
            .env("STAND_IN_LOG", folder.path().join("log"))
            // By default nsys gives up if the machine stalls for 3 s while it starts its agent.
            .env("NSYS_CONFIG_DIRECTIVES", "HandshakeTimeout=60");
        Self { command, folder }
            .limit(libc::RLIMIT_DATA as _, MEMORY_LIMIT_BYTES)
            .limit(libc::RLIMIT_CORE as _, 0)
            .within(TIME_LIMIT_SECONDS)
            .before_exec(|| {
                // A shell's background jobs ignore these signals, and their children would inherit
                // that.
                for signal in [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT] {
                    // SAFETY: takes plain numbers.
                    unsafe { libc::signal(signal, libc::SIG_DFL) };
                }
            })
    }

    /// Prepares to run a scenario of `tests/programs`. `arguments` is its name and arguments.
    pub fn scenario(arguments: &str) -> Self {
        Self::built(Build::On, arguments)
    }

    pub fn built(build: Build, arguments: &str) -> Self {
        Self::program(build.file("scenarios")).args(arguments.split(' '))
    }

    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(arguments);
        self
    }

    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.command.env(name, value);
        self
    }

    /// Sets the time limit, after which SIGALRM ends the program.
    pub fn within(self, seconds: u32) -> Self {
        self.before_exec(move || {
            // SAFETY: takes a plain number.
            unsafe { libc::alarm(seconds) };
        })
    }

    pub fn limit(self, resource: i32, limit: u64) -> Self {
        self.before_exec(move || {
            // SAFETY: the pointer is valid.
            unsafe {
                libc::setrlimit(
                    resource as _,
                    &libc::rlimit {
                        rlim_cur: limit,
                        rlim_max: limit,
                    },
                )
            };
        })
    }

    fn before_exec(mut self, call: impl Fn() + Send + Sync + 'static) -> Self {
        let call = move || {
            call();
            Ok(())
        };
        // SAFETY: all callers only make system calls, which are safe after a fork.
        unsafe { self.command.pre_exec(call) };
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Copies a stand-in library into the run's folder under this name, and returns its path.
    pub fn install(&self, stand_in: &str, name: &str) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::copy(Build::On.file(stand_in), &path).unwrap();
        path
    }

    pub fn under(self, tool: Tool) -> Self {
        match tool {
            Tool::Nvtx => self.env("NVTX_INJECTION64_PATH", Build::On.file("nvtx_tool")),
            Tool::Roctx => self.env("GPU_ANNOTATE_ROCTX_LIB", Build::On.file("roctx_new")),
            Tool::Recorder => self
                .env("GPU_ANNOTATE", "auto,trace")
                .env("GPU_ANNOTATE_OUTPUT", "out.pftrace"),
        }
    }

    pub fn under_all(self) -> Self {
        Tool::ALL.into_iter().fold(self, Self::under)
    }

    /// Runs the program to its end, without checking its exit status.
    pub fn finish(mut self) -> Outcome {
        let output = self
            .command
            .output()
            .unwrap_or_else(|error| panic!("cannot run {:?}: {error}", self.command));
        let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
        Outcome {
            status: output.status,
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
            folder: self.folder,
        }
    }

    #[track_caller]
    pub fn succeed(self) -> Outcome {
        let outcome = self.finish();
        assert!(
            outcome.status.success(),
            "{}\n{}{}",
            outcome.status,
            outcome.stdout,
            outcome.stderr
        );
        outcome
    }
}

pub struct Outcome {
    pub status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
    folder: TempDir,
}

impl Outcome {
    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    /// Reads the calls logged by the stand-in whose name starts with `source`.
    pub fn log(&self, source: &str) -> Log {
        Log::read(&self.folder().join("log"), source)
    }

    /// Lists the trace files in the run's folder, sorted by name.
    pub fn traces(&self) -> Vec<PathBuf> {
        let files = std::fs::read_dir(self.folder())
            .unwrap()
            .map(|entry| entry.unwrap().path());
        crate::sorted(files.filter(|path| {
            path.extension()
                .is_some_and(|extension| extension == "pftrace")
        }))
    }

    pub fn trace(&self) -> Trace {
        Trace::read(&self.folder().join("out.pftrace"))
    }

    pub fn timeline(&self, tool: Tool) -> Timeline {
        match tool {
            Tool::Nvtx => self.log("nvtx").timeline(),
            Tool::Roctx => self.log("roctx").timeline(),
            Tool::Recorder => self.trace().timeline,
        }
    }

    /// Returns the lines of standard error, except the recorder's announcement of its file.
    pub fn complaints(&self) -> Vec<&str> {
        self.stderr
            .lines()
            .filter(|line| !line.starts_with("gpu-annotate: recording to "))
            .collect()
    }

    /// Asserts that [`Self::complaints`] is exactly one line, and that it contains all these parts.
    #[track_caller]
    pub fn complains(&self, parts: &[&str]) {
        let lines = self.complaints();
        assert!(
            lines.len() == 1 && parts.iter().all(|part| lines[0].contains(part)),
            "{parts:?} in {lines:?}"
        );
    }
}

/// Checks a program's timeline under each tool alone, which uses the direct dispatch path, and
/// under all tools at once. It also checks that the program prints no message when idle.
pub fn everywhere(run: impl Fn() -> Run, check: impl Fn(&Timeline, &Outcome)) {
    assert_eq!(run().succeed().stderr, "");
    let together = run().under_all().succeed();
    for tool in Tool::ALL {
        for outcome in [&run().under(tool).succeed(), &together] {
            println!("under {tool:?}");
            assert_eq!(outcome.complaints(), [""; 0]);
            check(&outcome.timeline(tool), outcome);
        }
    }
}
