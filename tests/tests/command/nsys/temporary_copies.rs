//! A copy of the user's profile is private, and does not outlive the command.

use super::export::Export;
use crate::support::{names_in, program};
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

/// Stands in for an `nsys export` that takes long. Its output file is the last argument but one.
const SLOW_NSYS: &str = "#!/bin/sh
while [ $# -gt 2 ]; do shift; done
echo private >\"$1\"; exec /bin/sleep 60";

/// Waits until the command has a copy, checks its permissions, and sends the signal.
fn interrupt(mut command: Child, temporary: &Path, signal: i32) {
    let deadline = Instant::now() + Duration::from_secs(60);
    let copies = loop {
        let folder = names_in(temporary).pop().map(|name| temporary.join(name));
        if let Some(folder) = folder.filter(|folder| !names_in(folder).is_empty()) {
            break folder;
        }
        assert!(Instant::now() < deadline, "no copy was made");
        std::thread::sleep(Duration::from_millis(5));
    };
    assert_eq!(
        copies.metadata().unwrap().permissions().mode() & 0o777,
        0o700
    );
    // `wait` would close the input, and so end the command in another way.
    let _input = command.stdin.take();
    // SAFETY: takes plain numbers, and the process is our child.
    unsafe { libc::kill(command.id() as i32, signal) };
    assert_eq!(command.wait().unwrap().signal(), Some(signal));
    assert_eq!(names_in(temporary), [""; 0]);
}

#[test]
fn a_signal_leaves_no_copy_behind() {
    let folder = Export::small().in_folder();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("x.nsys-rep"), "NVIDIA Tegra Profiler Report").unwrap();
    std::fs::write(path("nsys"), SLOW_NSYS).unwrap();
    std::fs::set_permissions(path("nsys"), PermissionsExt::from_mode(0o755)).unwrap();
    std::fs::create_dir(path("tmp")).unwrap();
    let export = std::fs::read(path("x.sqlite")).unwrap();
    for signal in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        for file in ["x.nsys-rep", "/dev/stdin"] {
            let mut command = Command::new(program());
            command.current_dir(&folder).args(["report", file]);
            command
                .env("PATH", folder.path())
                .env("TMPDIR", path("tmp"));
            // SAFETY: the hook makes one system call. A test runner may have ignored the signal.
            unsafe {
                std::os::unix::process::CommandExt::pre_exec(&mut command, move || {
                    libc::signal(signal, libc::SIG_DFL);
                    Ok(())
                })
            };
            let mut command = command.stdin(Stdio::piped()).spawn().unwrap();
            let input = command.stdin.as_mut().unwrap();
            input.write_all(&export[..4096]).unwrap();
            interrupt(command, &path("tmp"), signal);
        }
    }
}
