//! An NVTX tool that logs its calls, and holds the client to the strictest of the real tools' rules.
//!
//! | `STAND_IN_MODE` | The tool |
//! |---|---|
//! | `refuse` | Refuses the handshake |
//! | `empty` | Fills nothing, as CUPTI without a driver |
//! | `push-only` | Has only the plain push |
//! | `plain`, `domains-only` | Has only the calls without a domain, or only those with one |
//! | `errors` | Gives null handles |
//! | `count` | Logs only the totals of marks, pushes and pops, at exit |
//! | `no-children` | Does not trace forked children, as plain nsys |
//! | `sanitizer` | Has only the Mem extension, as Compute Sanitizer |
//!
//! Under the name of the CUDA driver it offers itself through that.

mod counters;
mod events;
mod handles;
#[path = "../log.rs"]
mod log;
mod memory;
mod payloads;

use log::mode;
use std::path::Path;
use std::sync::Mutex;

type Function = *const ();

#[repr(C)]
struct Callbacks {
    size: usize,
    table: extern "C" fn(u32, *mut *const *mut Function, *mut u32) -> i32,
}

#[repr(C)]
struct Segment {
    id: usize,
    slot_count: usize,
    slots: *mut Function,
}

#[repr(C)]
struct Module {
    version: u16,
    size: u16,
    id: u16,
    compat: u16,
    segment_count: usize,
    segment: *const Segment,
    export: usize,
    type_table: usize,
}

/// If `STAND_IN_STALL` names this handshake, holds a lock from the file `stalled` to the file `go`.
fn stall(handshake: &str) {
    static LOCK: Mutex<()> = Mutex::new(());
    if std::env::var("STAND_IN_STALL").is_ok_and(|name| name == handshake) {
        let _held = LOCK.lock();
        std::fs::write("stalled", "").unwrap();
        while !Path::new("go").exists() {
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn InitializeInjectionNvtx2(export: extern "C" fn(u32) -> &'static Callbacks) -> i32 {
    stall("core");
    handles::remember_process();
    for module in 1..=6 {
        let is_offered = (export(1).table)(module, std::ptr::null_mut(), std::ptr::null_mut()) == 1;
        assert!(is_offered, "CUPTI fails without module {module}");
    }
    for (module, id, function) in events::cells(&mode()) {
        let (mut table, mut size) = (std::ptr::null(), 0);
        assert!((export(1).table)(module, &mut table, &mut size) == 1 && id < size as usize);
        // SAFETY: the table has that many addresses of cells.
        unsafe { table.add(id).read().write(function) };
    }
    if mode() == "count" {
        events::only_count();
    }
    i32::from(mode() != "refuse")
}

#[unsafe(no_mangle)]
extern "C" fn InitializeInjectionNvtxExtension(module: &Module) -> i32 {
    assert_eq!((module.version, module.size), (3, 40));
    assert_eq!(module.segment_count, 1);
    let (name, slots) = match (module.id, module.compat) {
        (1, 0x0102) => ("memory", memory::slots()),
        (2, 0x0104) if module.type_table != 0 => ("payloads", payloads::slots()),
        (4, 0x0102) => ("counters", counters::slots()),
        other => panic!("nsys refuses module {other:x?}"),
    };
    stall(name);
    let is_offered = match mode().as_str() {
        "empty" | "push-only" | "plain" => false,
        "sanitizer" => name == "memory",
        _ => true,
    };
    // SAFETY: there is one segment.
    let segment = unsafe { &*module.segment };
    for (slot, function) in slots.into_iter().filter(|_| is_offered) {
        assert!(slot < segment.slot_count);
        // SAFETY: the segment has that many slots.
        unsafe { segment.slots.add(slot).write(function) };
    }
    1
}

#[unsafe(no_mangle)]
extern "C" fn cuNvtxGetInjectionInitializer(kind: u32, initializer: &mut Function) -> i32 {
    *initializer = match kind {
        1 => InitializeInjectionNvtx2 as _,
        2 => InitializeInjectionNvtxExtension as _,
        other => panic!("no initializer of kind {other}"),
    };
    log::error()
}
