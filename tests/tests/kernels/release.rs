//! The three releases of CUPTI that `tools/vendor-tools` fetches, each with its stand-in.

use gpu_annotate_tests::{Run, cargo, repository, vendor_tool};
use std::path::PathBuf;
use std::sync::OnceLock;

pub struct Release {
    pub major: u32,
    /// `CUPTI_API_VERSION`.
    pub version: u32,
    /// The structs that its library writes.
    pub kernel: &'static str,
    pub copy: &'static str,
    stand_in: OnceLock<PathBuf>,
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
            stand_in: OnceLock::new(),
        }
    }

    /// The real libcupti.
    pub fn library(&self) -> PathBuf {
        vendor_tool(&format!("CUPTI_{}_LIBRARY", self.major))
    }

    pub fn folder(&self) -> PathBuf {
        self.library().parent().unwrap().into()
    }

    /// The C compiler, with this release's headers.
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

    /// A folder in which the stand-in has the names of the driver, of cuBLAS and of CUPTI.
    pub fn stand_in(&self) -> &PathBuf {
        self.stand_in.get_or_init(|| self.build_stand_in())
    }

    /// Gives `run` the stand-in for all three.
    pub fn on_stand_in(&self, run: Run) -> Run {
        run.env("LD_LIBRARY_PATH", self.stand_in()).env(
            "GPU_ANNOTATE_CUPTI_LIB",
            self.stand_in().join("libcupti.so"),
        )
    }

    fn build_stand_in(&self) -> PathBuf {
        let name = format!("cupti-{}-{}", self.major, std::process::id());
        let folder = cargo::scratch().join(name);
        // A process with the same id may have left one.
        let _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();

        let sources = ["cuda.c", "cupti.c"];
        self.compiler()
            .args([
                format!("-DKERNEL_RECORD={}", self.kernel),
                format!("-DCOPY_RECORD={}", self.copy),
                format!("-DPEER_RECORD={PEER_COPY}"),
                format!("-DMEMSET_RECORD={MEMSET}"),
                format!("-Wl,-Bsymbolic,-rpath,{}", self.folder().display()),
            ])
            .args(["-shared", "-fPIC", "-pthread", "-g", "-o"])
            .args([folder.join("libcuda.so.1")])
            .args(sources.map(|file| repository("tests/tests/kernels/stand_in").join(file)))
            .args([self.library()])
            .succeed();
        for name in ["libcublas.so", "libcublas.so.0", "libcupti.so"] {
            std::os::unix::fs::symlink("libcuda.so.1", folder.join(name)).unwrap();
        }
        folder
    }
}
