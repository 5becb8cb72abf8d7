//! The three releases of CUPTI that `tools/vendor-tools` fetches.

use gpu_annotate_tests::{Run, vendor_tool};
use std::path::PathBuf;

pub struct Release {
    pub major: u32,
    /// The release's `CUPTI_API_VERSION`.
    pub version: u32,
    /// The struct that the release writes for a kernel.
    pub kernel: &'static str,
    /// The struct that the release writes for a copy.
    pub copy: &'static str,
}

pub const PEER_COPY: &str = "CUpti_ActivityMemcpyPtoP4";
pub const MEMSET: &str = "CUpti_ActivityMemset4";

pub static RELEASES: [Release; 3] = [
    Release::new(11, 18, "CUpti_ActivityKernel8", "CUpti_ActivityMemcpy5"),
    Release::new(12, 28, "CUpti_ActivityKernel9", "CUpti_ActivityMemcpy6"),
    Release::new(
        13,
        130_001,
        "CUpti_ActivityKernel10",
        "CUpti_ActivityMemcpy6",
    ),
];
pub static NEWEST: &Release = &RELEASES[2];

impl Release {
    const fn new(major: u32, version: u32, kernel: &'static str, copy: &'static str) -> Self {
        Self {
            major,
            version,
            kernel,
            copy,
        }
    }

    /// Returns the path of the release's real libcupti.
    pub fn library(&self) -> PathBuf {
        vendor_tool(&format!("CUPTI_{}_LIBRARY", self.major))
    }

    pub fn folder(&self) -> PathBuf {
        self.library().parent().unwrap().into()
    }

    /// Prepares a run of the C compiler with this release's headers.
    pub fn compiler(&self) -> Run {
        let mut run = Run::program("cc").args("-std=gnu2x -Wall -Wextra -Werror".split(' '));
        for variable in [
            format!("CUPTI_{}_INCLUDE", self.major),
            format!("CUDA_{}_INCLUDE", self.major),
            "CUDA_INCLUDE".into(),
        ] {
            run = run.args(["-isystem".into(), vendor_tool(&variable)]);
        }
        run
    }
}
