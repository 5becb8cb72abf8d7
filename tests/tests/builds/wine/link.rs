//! Builds for Windows' MSVC target without Microsoft's tools. It uses Rust's own linker, with the
//! start-up code and import libraries of Debian's `mingw-w64-x86-64-dev`.

use crate::toolchains::oldest_cargo;
use gpu_annotate_tests::cargo::{scratch, succeed};
use gpu_annotate_tests::vendor_tool;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const TARGET: &str = "x86_64-pc-windows-msvc";
const MINGW: &str = "/usr/x86_64-w64-mingw32/lib";

/// The libraries that Rust asks for, and MinGW's names for them.
const LIBRARIES: [(&str, &str); 7] = [
    ("advapi32", "advapi32"),
    ("dbghelp", "dbghelp"),
    ("kernel32", "kernel32"),
    ("msvcrt", "ucrt"),
    ("ntdll", "ntdll"),
    ("userenv", "userenv"),
    ("ws2_32", "ws2_32"),
];

/// Linker aliases for symbols that Rust or MinGW expects and the other lacks. The first two only
/// need some address.
const ALIASES: [&str; 4] = [
    "??_7type_info@@6B@=__ImageBase",
    "_fltused=__ImageBase",
    "__image_base__=__ImageBase",
    "___chkstk_ms=__chkstk",
];

pub struct Programs {
    pub host: PathBuf,
    pub plugin: PathBuf,
}

pub fn build() -> Programs {
    let libraries = scratch().join("windows-libraries");
    gather_libraries(&libraries);

    let build = |target: &str, start_up: &str| {
        let mut cargo = oldest_cargo("rustc --package=gpu-annotate-hosts --features=backends");
        cargo
            .args([target, "--target", TARGET, "--"])
            .arg("-Clinker=rust-lld")
            .arg(format!("-Lnative={}", libraries.display()))
            .arg(format!("-Clink-args=-lldmingw /libpath:{MINGW} {start_up}"))
            .arg("-Clink-args=libmingw32.a libmingwex.a stack.lib")
            .args(ALIASES.map(|alias| format!("-Clink-arg=/alternatename:{alias}")));
        succeed(&mut cargo);
    };
    build("--bin=portable_host", "crt2.o");
    build(
        "--example=portable_plugin",
        "dllcrt2.o /entry:DllMainCRTStartup",
    );

    let built = scratch().join("oldest").join(TARGET).join("debug");
    add_random_numbers(&built);
    Programs {
        host: built.join("portable_host.exe"),
        plugin: built.join("examples/portable_plugin.dll"),
    }
}

fn gather_libraries(folder: &Path) {
    fs::create_dir_all(folder).unwrap();
    for (wanted, mingw) in LIBRARIES {
        let source = format!("{MINGW}/lib{mingw}.a");
        fs::copy(&source, folder.join(format!("{wanted}.lib")))
            .unwrap_or_else(|error| panic!("{source}: {error}; install mingw-w64-x86-64-dev"));
    }
    // MinGW leaves the stack probe to its compiler, but the system has one too.
    let exports = "LIBRARY ntdll.dll\nEXPORTS __chkstk";
    link(folder, exports, "/out:stack.lib");
}

/// Builds a stand-in for a random-number DLL that Rust needs and Wine 8 lacks, from an older API.
fn add_random_numbers(folder: &Path) {
    let exports = "EXPORTS ProcessPrng=advapi32.SystemFunction036";
    let arguments = format!("/dll /noentry {MINGW}/libadvapi32.a /out:bcryptprimitives.dll");
    link(folder, exports, &arguments);
}

fn link(folder: &Path, exports: &str, arguments: &str) {
    fs::write(folder.join("exports.def"), exports).unwrap();
    let linker = "../lib/rustlib/x86_64-unknown-linux-gnu/bin/rust-lld";
    succeed(
        Command::new(vendor_tool("OLDEST_RUST").join(linker))
            .current_dir(folder)
            .args(["-flavor", "link", "/machine:x64", "/def:exports.def"])
            .args(arguments.split(' ')),
    );
}
