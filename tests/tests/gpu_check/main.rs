//! What `tools/gpu-check` answers with no GPU, and its verdicts on a simulated one.

#![cfg(feature = "vendor")]

use gpu_annotate_tests::{Build, Outcome, Run, cargo, repository, vendor_tool};
use std::path::PathBuf;
use std::process::Command;

thread_local!(static FOLDER: PathBuf = build_folder());

/// Builds a folder of checks for the current test, since tests may run in processes of their own.
fn build_folder() -> PathBuf {
    let test = std::thread::current();
    let folder = cargo::scratch()
        .join("gpu-checks")
        .join(test.name().unwrap());
    cargo::succeed(
        Command::new(repository("tools/gpu-check"))
            .args(["--profile", "checked"])
            .arg(&folder)
            .env("CARGO_TARGET_DIR", cargo::scratch()),
    );
    folder
}

fn checks(words: &str) -> Run {
    Run::program(FOLDER.with(|folder| folder.join("run"))).args(words.split_whitespace())
}

/// Prepares a run of the checks with the stand-in driver, the real NVRTC, and these two tools.
fn simulated(words: &str, tools: [PathBuf; 2]) -> Run {
    let run = checks(words);
    run.install("device", "libcuda.so.1");
    for (name, tool) in ["ncu", "compute-sanitizer"].into_iter().zip(tools) {
        std::os::unix::fs::symlink(tool, run.path(name)).unwrap();
    }
    let folder = run.path("").display().to_string();
    let path = format!("{folder}:{}", std::env::var("PATH").unwrap());
    let libraries = format!("{folder}:{}", vendor_tool("NVRTC_LIB").display());
    run.env("PATH", path).env("LD_LIBRARY_PATH", libraries)
}

fn with_stand_in_tools(words: &str, fault: &str) -> Run {
    let tool = repository("tests/tests/gpu_check/tools.py");
    simulated(words, [tool.clone(), tool])
        .env("STAND_IN_NVTX_TOOL", Build::On.file("nvtx_tool"))
        .env("STAND_IN_FAULT", fault)
}

/// Returns a letter for each check (`p`ass, `f`ail or `n`ot available), and then the exit status.
fn verdicts(outcome: &Outcome) -> String {
    println!("{}{}", outcome.stdout, outcome.stderr);
    let is_verdict = |line: &&str| {
        let verdicts = ["pass  ", "fail  ", "not available  "];
        verdicts.iter().any(|verdict| line.starts_with(verdict))
    };
    let lines = outcome.stdout.lines().filter(is_verdict);
    let letters: String = lines.map(|line| &line[..1]).collect();
    format!("{letters} {}", outcome.status.code().unwrap())
}

#[test]
fn with_no_gpu_nothing_passes_and_the_exit_status_says_so() {
    let outcome = checks("")
        .env("LD_LIBRARY_PATH", vendor_tool("CUDA_DRIVER_LIB"))
        .env("CUDA_VISIBLE_DEVICES", "")
        .finish();
    let verdicts = verdicts(&outcome);
    assert!(verdicts.len() > 15 && verdicts.trim_start_matches('n') == " 3");
    assert!(outcome.stdout.contains("no GPU was found: cuInit returned"));

    let run = checks("pipeline:");
    std::fs::write(run.path("libcuda.so.1"), "").unwrap();
    let folder = run.path("");
    let outcome = run.env("LD_LIBRARY_PATH", folder).finish();
    assert!(outcome.status.code() == Some(3) && outcome.stdout.contains("cannot be loaded"));
}

#[test]
fn on_a_simulated_gpu_everything_passes() {
    let outcome = with_stand_in_tools("ncu: pipeline: sanitizer: sync:", "").finish();
    assert_eq!(verdicts(&outcome), "ppppppppppppppp 0");
}

#[test]
fn a_main_check_that_cannot_run_is_no_pass() {
    let run = with_stand_in_tools("sync: pipeline:", "");
    let without_nvrtc = run.path("");
    let outcome = run.env("LD_LIBRARY_PATH", without_nvrtc).finish();
    assert_eq!(verdicts(&outcome), "npppppp 3");
}

#[test]
fn a_wait_that_does_not_wait_fails() {
    let run = with_stand_in_tools("sync:", "").env("STAND_IN_MODE", "impatient");
    assert_eq!(verdicts(&run.finish()), "ffpfpp 1");
}

#[test]
fn a_wrong_report_fails_and_a_tool_that_cannot_tell_is_not_available() {
    for (words, fault, expected) in [
        ("ncu:", "lost-pops", "ffpp 1"),
        ("ncu:", "no-permission", "nnnn 3"),
        ("sanitizer:", "dislikes-names", "ffpp 1"),
        ("sanitizer:", "no-names", "ppff 1"),
        ("sanitizer:", "names-leaks-only", "pppn 0"),
    ] {
        let outcome = with_stand_in_tools(words, fault).finish();
        assert_eq!(verdicts(&outcome), expected, "{fault}");
    }
}

/// The real ncu and sanitizer find no kernels here, but get that far only if they accept our options.
#[test]
fn the_real_tools_take_our_options() {
    let script = "import pathlib, sys
from gpu_check.checks import ncu, sanitizer
from gpu_check.harness import Machine
machine = Machine(pathlib.Path('/bin'), pathlib.Path.cwd())
machine.program = lambda name: pathlib.Path('/bin/echo')
print(ncu.profile(machine, 'ranges', '--nvtx', '--nvtx-include', 'engine@picked/', '--profile-from-start', 'off'))
print(ncu.kernels_in(machine, next(pathlib.Path(sys.argv[1]).glob('*/extras/samples/*/transposeCoalesced.ncu-rep'))))
print(sanitizer.sanitize(machine, 'ran', '--tool', 'memcheck', *sanitizer.LEAK_CHECK).stdout)";
    let [ncu, sanitizer] = ["NCU", "COMPUTE_SANITIZER"].map(vendor_tool);
    let mut path = Vec::from([&ncu, &sanitizer].map(|tool| tool.parent().unwrap().to_owned()));
    path.extend(std::env::split_paths(&std::env::var_os("PATH").unwrap()));
    let stdout = Run::program("python3")
        .args(["-c", script])
        .args([ncu.ancestors().nth(2).unwrap()])
        .env("PYTHONPATH", FOLDER.with(PathBuf::clone))
        .env("PATH", std::env::join_paths(path).unwrap())
        .env("LD_LIBRARY_PATH", vendor_tool("CUDA_DRIVER_LIB"))
        .succeed()
        .stdout;
    assert!(
        stdout.starts_with("[]\n['transposeCoalesced']\n"),
        "{stdout}"
    );
    assert!(stdout.contains("\nran\n"), "{stdout}");
}

#[test]
fn the_programs_kernels_assemble_and_their_calls_are_the_real_drivers() {
    for program in ["gpu_probe", "kernels"] {
        let folder = repository("tests/programs/src/bin").join(program);
        for architecture in ["sm_75", "sm_90", "sm_120"] {
            Run::program(vendor_tool("PTXAS"))
                .args(["--warning-as-error", "-arch", architecture])
                .args([folder.join("kernels.ptx")])
                .succeed();
        }
        compile_and_link_calls(&std::fs::read_to_string(folder.join("cuda.rs")).unwrap());
    }
}

/// Compiles each driver call of a Rust source against cuda.h, with a zero for each argument, and links
/// it to the real driver.
fn compile_and_link_calls(source: &str) {
    let mut program = String::from("#include <cuda.h>\nint main(void) {\n");
    for call in source.split("DRIVER.cu").skip(1) {
        let (name, rest) = call.split_once('(').unwrap();
        let (arguments, _) = rest.split_once("))").unwrap();
        let zeroes = vec!["0"; arguments.matches("=>").count()].join(", ");
        program += &format!("cu{name}({zeroes});\n");
    }
    assert!(program.lines().count() > 20);
    let run = Run::program("cc").args(["-Werror=implicit-function-declaration", "calls.c", "-I"]);
    std::fs::write(run.path("calls.c"), program + "}").unwrap();
    let driver = vendor_tool("CUDA_DRIVER_LIB").join("libcuda.so.1");
    run.args([vendor_tool("CUDA_INCLUDE"), driver]).succeed();
}

#[test]
fn a_folder_that_holds_something_else_is_left_alone() {
    let run = Run::program(repository("tools/gpu-check")).args(["."]);
    std::fs::create_dir(run.path("bin")).unwrap();
    let outcome = run.finish();
    assert!(!outcome.status.success() && outcome.folder().join("bin").exists());
    outcome.complains(&["holds something else"]);
}
