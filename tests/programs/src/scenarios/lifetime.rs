//! Exits, forks, plugins and child processes.

use crate::support::{argument, function, load, on_thread, sleep};
use gpu_annotate::{Event, mark, pop, scope, start};
use std::ffi::c_void;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Ends the process in the way that the argument names, with one thread finished and one still in a
/// range.
pub fn ending() {
    on_thread("ended", || mark!("from an ended thread"));
    let (ready, wait) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        scope!("still running");
        ready.send(()).unwrap();
        sleep(1_000_000);
    });
    wait.recv().unwrap();
    let _open = start!("open");
    scope!("main");
    mark!("last");
    match argument(1).as_str() {
        "exit" => std::process::exit(0),
        "thread-exit" => on_thread("exiting", || std::process::exit(0)),
        "panic" => panic!("on purpose"),
        "flush" => gpu_annotate::flush(),
        "kill" => sleep(1000),
        _ => return,
    }
    // SAFETY: ends this process.
    unsafe { libc::raise(libc::SIGKILL) };
}

fn annotate(place: &str) {
    scope!("late");
    Event::new(place).push();
    pop();
}

pub fn late() {
    struct Local(&'static str);
    impl Drop for Local {
        fn drop(&mut self) {
            annotate(self.0);
        }
    }
    thread_local!(static EARLY: Local = const { Local("early local") });
    thread_local!(static LATER: Local = const { Local("later local") });
    extern "C" fn first_handler() {
        annotate("first handler");
    }
    extern "C" fn second_handler() {
        annotate("second handler");
    }
    extern "C" fn key_destructor(_: *mut c_void) {
        annotate("key");
    }
    extern "C" fn elf_destructor() {
        if ARMED.load(Relaxed) {
            annotate("destructor");
        }
    }
    static ARMED: AtomicBool = AtomicBool::new(false);
    #[used]
    #[unsafe(link_section = ".fini_array")]
    static DESTRUCTOR: extern "C" fn() = elf_destructor;
    ARMED.store(true, Relaxed);

    let mut key = 0;
    // SAFETY: the handlers are plain functions.
    unsafe {
        libc::atexit(first_handler);
        annotate("main");
        libc::atexit(second_handler);
        libc::pthread_key_create(&mut key, Some(key_destructor));
    }
    // SAFETY: the key exists, and its value is never read.
    let arm_key = || unsafe { libc::pthread_setspecific(key, std::ptr::dangling()) };
    on_thread("busy", || {
        EARLY.with(|_| annotate("thread"));
        LATER.with(|_| arm_key());
    });
    on_thread("silent", arm_key);
    std::panic::set_hook(Box::new(|_| annotate("hook")));
    assert!(std::panic::catch_unwind(|| panic!()).is_err());
}

/// Forks beside threads that keep every lock of the library busy.
pub fn forks() {
    fn shared() {
        scope!("shared", domain = "d");
    }
    let done = AtomicBool::new(false);
    let busy = || {
        while !done.load(Relaxed) {
            let _ = (
                gpu_annotate::Name::register("name"),
                gpu_annotate::Stream::from_handle(9),
                gpu_annotate::summary(),
            );
            drop(gpu_annotate::Domain::create("d"));
            mark!("busy", category = "c");
            std::thread::sleep(std::time::Duration::from_micros(20));
        }
    };
    std::thread::scope(|threads| {
        let _busy = [threads.spawn(busy), threads.spawn(busy)];
        for _ in 0..crate::support::number() {
            let range = start!("inherited");
            let pid = {
                scope!("across the fork");
                shared();
                // SAFETY: the C library keeps `malloc` usable in the child.
                unsafe { libc::fork() }
            };
            range.end();
            let mut status = 0;
            // SAFETY: the pointer is valid, and the child is our own.
            unsafe {
                if pid == 0 {
                    libc::alarm(60);
                    shared();
                    Event::new(gpu_annotate::Name::register("child"))
                        .category("c")
                        .mark();
                    libc::exit(0);
                }
                libc::waitpid(pid, &mut status, 0);
            }
            assert_eq!(status, 0);
        }
        done.store(true, Relaxed);
    });
}

pub fn plugin() {
    mark!("host", domain = "shared");
    for round in 0..2 {
        // A thread's end runs the plugin's destructors, so that it can really be unloaded.
        let library = on_thread("caller", || {
            let library = load(&argument(1));
            // SAFETY: that is the plugin's function.
            unsafe { function::<extern "C" fn(u32)>(library, c"plugin_work") }.unwrap()(round);
            library as usize
        });
        // SAFETY: nothing of the plugin is used again.
        unsafe { libc::dlclose(library as *mut c_void) };
        println!(
            "loaded {}",
            std::fs::read_to_string("/proc/self/maps")
                .unwrap()
                .contains("libplugin")
        );
        sleep(120);
    }
    mark!("host", domain = "shared");
}

/// Starts two children before the first annotation, and one after it.
pub fn children() {
    let child = || {
        assert!(
            std::process::Command::new(std::env::current_exe().unwrap())
                .arg("boot")
                .status()
                .unwrap()
                .success()
        )
    };
    child();
    child();
    mark!("parent");
    child();
}

/// Prints the wall-clock times before and after its range.
pub fn rank() {
    let now = || std::time::UNIX_EPOCH.elapsed().unwrap().as_nanos();
    let before = now();
    {
        scope!("work");
        start!("exchange").end();
        gpu_annotate::counter!("size", 1);
        sleep(5);
    }
    println!("{before} {}", now());
}
