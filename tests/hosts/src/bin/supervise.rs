//! `supervise SECONDS PROGRAM ARGUMENT...` waits for a program and all its descendants, and kills
//! them when the time is up. It exits with the program's status as a shell would, or 124 for a
//! hang.

use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, exit};
use std::time::{Duration, Instant};

fn main() {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    let time_limit = Duration::from_secs(arguments[0].parse().unwrap());
    // SAFETY: takes plain numbers. Orphans become our children, so that we can wait for them.
    unsafe { libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1) };

    // SAFETY: nothing here uses a descriptor above 2. Hosts must not inherit the test runner's.
    unsafe { libc::syscall(libc::SYS_close_range, 3, u32::MAX, 0) };

    let started = Instant::now();
    let mut command = Command::new(&arguments[1]);
    let command = command.args(&arguments[2..]).process_group(0);
    let mut child = command.spawn().unwrap();
    let group = child.id() as libc::pid_t;
    std::thread::spawn(move || {
        std::thread::sleep(time_limit);
        // SAFETY: takes plain numbers. The group is the one that we made.
        unsafe { libc::killpg(group, libc::SIGKILL) };
    });

    let status = child.wait().unwrap();
    // SAFETY: the status may be null.
    while unsafe { libc::wait(std::ptr::null_mut()) } > 0 {}
    if started.elapsed() >= time_limit {
        exit(124);
    }
    exit(status.code().or(status.signal().map(|n| 128 + n)).unwrap());
}
