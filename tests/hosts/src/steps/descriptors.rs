//! Steps that act on descriptors, files and the working folder.

use crate::report::note;
use crate::script::Step;
use crate::system::{checked, close, write};
use std::ffi::c_int;
use std::fs::{self, File};
use std::os::fd::IntoRawFd;

/// An upper bound on the descriptor numbers that any script opens.
const DESCRIPTORS: c_int = 64;

pub fn run(step: &'static Step) -> bool {
    let argument = step.argument;
    match step.word {
        "close" => close(step.number()),
        "close-from" => {
            // SAFETY: the interpreter keeps its descriptors as plain numbers, which may go stale.
            unsafe { libc::syscall(libc::SYS_close_range, step.number::<u32>(), u32::MAX, 0) };
        }
        "create" => {
            let descriptor = create(argument);
            note(format_args!("{argument} is {descriptor:?}"));
        }
        "write" => {
            let written = write(step.number(), b"the host's own line\n");
            note(format_args!("write to {argument}: {written:?}"));
        }
        // Redirects the descriptor to a log file, like a shell's `>>`.
        "redirect" => {
            if let Some(log) = create(&format!("{argument}.log")) {
                move_to(log, step.number());
            }
        }
        // Duplicates one of the host's files onto every descriptor from 3 up, whoever owned them.
        "cover" => {
            if let Some(file) = create(argument) {
                for descriptor in 3..DESCRIPTORS / 2 {
                    // SAFETY: the interpreter keeps its descriptors as plain numbers, which may go
                    // stale.
                    unsafe { libc::dup2(file, descriptor) };
                }
            }
        }
        "broken-pipe" => {
            if let Some([reader, writer]) = pipe() {
                close(reader);
                move_to(writer, step.number());
            }
        }
        "full-pipe" => full_pipe(step.number()),
        "pipe-around" => pipe_around(step),
        "list-descriptors" => note(format_args!("descriptors {:b}", open_descriptors())),
        "chdir" => {
            let changed = fs::create_dir_all(argument).and(std::env::set_current_dir(argument));
            note(format_args!("chdir {argument}: {}", changed.is_ok()));
        }
        "remove-folder" => fs::remove_dir(std::env::current_dir().unwrap()).unwrap(),
        // These three act on the trace, which an unrecorded run lacks, so their errors are ignored.
        "remove" => drop(fs::remove_file(argument)),
        "rename" => drop(fs::rename(argument, format!("renamed-{argument}"))),
        "truncate" => drop(File::options().write(true).truncate(true).open(argument)),
        _ => return false,
    }
    true
}

/// Creates a file, writes a line to it, and returns its descriptor without closing it.
fn create(name: &str) -> Option<c_int> {
    let file = File::options().append(true).create(true).open(name).ok()?;
    let descriptor = file.into_raw_fd();
    write(descriptor, b"the host's own data\n").ok()?;
    Some(descriptor)
}

fn move_to(from: c_int, to: c_int) {
    // SAFETY: the interpreter keeps its descriptors as plain numbers, which may go stale.
    unsafe {
        libc::dup2(from, to);
        libc::fcntl(to, libc::F_SETFD, 0);
    }
    if from != to {
        close(from);
    }
}

/// Creates a non-blocking pipe, and returns its read end and write end.
fn pipe() -> Option<[c_int; 2]> {
    let mut ends = [0; 2];
    // SAFETY: there is room for both ends.
    checked(unsafe { libc::pipe2(ends.as_mut_ptr(), libc::O_NONBLOCK) }).ok()?;
    Some(ends)
}

/// Replaces the descriptor with a full pipe, on which the next write blocks for ever.
fn full_pipe(descriptor: c_int) {
    let [_reader, writer] = pipe().unwrap();
    while write(writer, &[b'\n'; 4096]).is_ok() {}
    // SAFETY: takes plain numbers.
    unsafe { libc::fcntl(writer, libc::F_SETFL, 0) };
    move_to(writer, descriptor);
}

/// Runs the body while the descriptor is a pipe's only write end, and then closes it. The reader
/// sees end-of-file unless something has kept a copy.
fn pipe_around(step: &'static Step) {
    let Some([reader, writer]) = pipe() else {
        return;
    };
    move_to(writer, step.number());
    super::run(step.body);
    close(step.number());
    let mut watched = libc::pollfd {
        fd: reader,
        events: 0,
        revents: 0,
    };
    // SAFETY: the pointer is to one entry.
    unsafe { libc::poll(&mut watched, 1, 10_000) };
    let has_ended = watched.revents & libc::POLLHUP != 0;
    note(format_args!("the pipe has ended: {has_ended}"));
    close(reader);
}

/// Returns a mask with one bit set for each open descriptor.
fn open_descriptors() -> u64 {
    // SAFETY: takes plain numbers.
    let is_open = |descriptor: &c_int| unsafe { libc::fcntl(*descriptor, libc::F_GETFD) } >= 0;
    (0..DESCRIPTORS).filter(is_open).map(|bit| 1 << bit).sum()
}
