//! Runs `nsys export`, since only nsys can read the events of a report.

use crate::io::cleanup::with_writer;
use crate::io::private_folder::PrivateFolder;
use crate::io::terminal;
use anyhow::{Result, anyhow, bail};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

/// Every table that is read, and so must be exported. The others are most of a report.
pub const TABLES: [&str; 22] = [
    "ANALYSIS_DETAILS",
    "CUDA_GPU_MEMORY_USAGE_EVENTS",
    "CUDA_GRAPH_NODE_EVENTS",
    "CUPTI_ACTIVITY_KIND_GRAPH_TRACE",
    "CUPTI_ACTIVITY_KIND_KERNEL",
    "CUPTI_ACTIVITY_KIND_MEMCPY",
    "CUPTI_ACTIVITY_KIND_MEMSET",
    "CUPTI_ACTIVITY_KIND_RUNTIME",
    "DIAGNOSTIC_EVENT",
    "EXPORT_META_DATA",
    "META_DATA_CAPTURE",
    "META_DATA_EXPORT",
    "MPI_RANKS",
    "NVTX_EVENTS",
    "PROCESSES",
    "StringIds",
    "TARGET_INFO_CUDA_DEVICE",
    "TARGET_INFO_GPU",
    "TARGET_INFO_NVTX_CUDA_DEVICE",
    "TARGET_INFO_NVTX_CUDA_STREAM",
    "TARGET_INFO_SESSION_START_TIME",
    "ThreadNames",
];
/// Exporting a report of fewer bytes than this takes no noticeable time.
const LONG_WORK: u64 = 4 << 20;

/// Exports a report into the folder, and returns the export's path.
pub fn export(report: &Path, folder: &PrivateFolder) -> Result<PathBuf> {
    let to = folder.path().join("export.sqlite");
    if io::stderr().is_terminal() && report.metadata()?.len() > LONG_WORK {
        terminal::say(format_args!("nsys is exporting {}", report.display()));
    }
    let report = std::path::absolute(report)?;
    let run = |options: &[&str]| {
        let mut nsys = Command::new("nsys");
        nsys.args([
            "export",
            "--type=sqlite",
            "--force-overwrite=true",
            "--quiet=true",
        ]);
        nsys.args(options).arg("--output").args([&to, &report]);
        // nsys's own temporary files are copies of the user's data too.
        nsys.env("TMPDIR", folder.path()).stdin(Stdio::null());
        nsys.stdout(Stdio::piped()).stderr(Stdio::piped());
        with_writer(|| nsys.spawn(), Child::wait_with_output).map_err(cannot_run)
    };
    // The list holds basic regular expressions, in which `(a|b)` would match nothing.
    let tables = format!("--tables={}", TABLES.join(","));
    let mut output = run(&["--include-json=true", &tables])?;
    if !output.status.success() {
        // The releases in older CUDA toolkits lack the options.
        output = run(&[])?;
    }
    if !output.status.success() || !to.exists() {
        let said = String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned();
        let words: Vec<_> = said.split_whitespace().collect();
        bail!(
            "nsys cannot export it ({}); if the file is whole, it may be newer than that nsys: \
             install a newer one, or run `nsys export -t sqlite` where it was recorded",
            if words.is_empty() {
                output.status.to_string()
            } else {
                words.join(" ")
            }
        );
    }
    Ok(to)
}

fn cannot_run(error: io::Error) -> anyhow::Error {
    let cause = match error.kind() {
        ErrorKind::NotFound => "there is no `nsys` on PATH".into(),
        _ => format!("`nsys` cannot be run: {error}"),
    };
    anyhow!(
        "only Nsight Systems reads its reports, and {cause}; put it there, or run \
         `nsys export -t sqlite --include-json true` where it is, and give the .sqlite file"
    )
}
