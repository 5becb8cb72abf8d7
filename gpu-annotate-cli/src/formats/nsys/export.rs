//! From a report to its export. A report's format is private, so only nsys reads it.

use anyhow::{Result, anyhow, bail};
use std::io::{self, ErrorKind, IsTerminal};
use std::path::Path;
use std::process::{Command, Stdio};

/// Fields are exported only on request, and the other tables are most of a report.
const OPTIONS: [&str; 2] = [
    "--include-json=true",
    "--tables=NVTX_EVENTS,CUPTI_ACTIVITY_KIND_.*,StringIds,ThreadNames,PROCESSES,\
     .*META_DATA.*,ANALYSIS_DETAILS,TARGET_INFO_(SESSION_START_TIME|CUDA_DEVICE)",
];
/// A report of fewer bytes takes no noticeable time.
const LONG_WORK: u64 = 4 << 20;

pub fn export(report: &Path, to: &Path) -> Result<()> {
    if io::stderr().is_terminal() && report.metadata()?.len() > LONG_WORK {
        crate::io::terminal::say(format_args!("nsys is exporting {}", report.display()));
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
        nsys.args(options).arg("--output").args([to, &report]);
        nsys.stdin(Stdio::null()).output().map_err(cannot_run)
    };
    let mut output = run(&OPTIONS)?;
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
    Ok(())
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
