//! Steps by which a host limits its own resources.

use crate::script::Step;
use crate::system::memory_figure;

const NOBODY: libc::uid_t = 65534;

pub fn run(step: &'static Step) -> bool {
    match step.word {
        "limit-descriptors" => limit(libc::RLIMIT_NOFILE, step.number()),
        "limit-file-size" => limit(libc::RLIMIT_FSIZE, step.number()),
        // The argument is how much more address space the process may use, in KiB.
        "limit-memory" => {
            if let Some(size) = memory_figure("VmSize:") {
                limit(libc::RLIMIT_AS, (size + step.number::<u64>()) << 10);
            }
        }
        "limit-threads" => {
            // The limit does not apply to root.
            give_up_root();
            limit(libc::RLIMIT_NPROC, 0);
        }
        "give-up-root" => give_up_root(),
        _ => return false,
    }
    true
}

fn limit(resource: libc::__rlimit_resource_t, value: u64) {
    let limit = libc::rlimit {
        rlim_cur: value,
        rlim_max: value,
    };
    // SAFETY: the pointer is valid.
    unsafe { libc::setrlimit(resource, &limit) };
}

/// Switches from root to the user `nobody`. It does nothing if the process is not root.
fn give_up_root() {
    // SAFETY: takes a plain number.
    unsafe { libc::setuid(NOBODY) };
}
