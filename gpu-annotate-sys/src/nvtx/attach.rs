//! Loading of the tool, which then fills in the function tables.

use super::abi;
use super::once::Handshake;
use super::tables::{self, Cell, ExportTable};
use crate::Library;
use std::ffi::{OsStr, OsString, c_void};
use std::ptr::null_mut;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

/// The environment variable in which a profiler names its library.
pub const INJECTION_PATH: &str = if size_of::<usize>() == 8 {
    "NVTX_INJECTION64_PATH"
} else {
    "NVTX_INJECTION32_PATH"
};

/// The value of [`INJECTION_PATH`] that ends the search for a tool.
pub const NO_TOOL: &str = "./.";

type InitializeCore = unsafe extern "system" fn(ExportTable) -> i32;
pub(super) type InitializeExtension = unsafe extern "system" fn(*mut abi::ModuleInfo) -> i32;

/// The tool's [`InitializeExtension`] function, or null if it has none.
pub(super) static INITIALIZE_EXTENSION: Cell = Cell::new(null_mut());

static ATTACHED_PROCESS: AtomicU32 = AtomicU32::new(0);

/// Proof that a tool accepted the handshake.
#[derive(Clone, Copy)]
pub struct Tool(());

/// The reason why no tool was attached.
#[derive(Debug)]
pub enum AttachError {
    /// The library could not be loaded. This holds the loader's message.
    NotLoaded(String),
    /// The library is not an NVTX tool, or is a driver that offers none.
    NoEntryPoint,
    /// The tool returned failure, or this process was forked in the middle of the handshake.
    Declined,
    /// The tool returned success but implemented no call, as CUPTI does without a driver.
    Empty,
}

struct EntryPoints {
    core: InitializeCore,
    extension: Option<InitializeExtension>,
}

impl Tool {
    /// Attaches the tool whose library is at `path`. A process gets one attempt.
    pub fn attach(path: &OsStr) -> Result<Self, AttachError> {
        Self::attach_with(path, entry_points_of_tool)
    }

    /// Loads the CUDA driver, and attaches the tool that it offers. A process gets one attempt.
    pub fn attach_through_driver() -> Result<Self, AttachError> {
        Self::attach_with(&driver_path(), entry_points_of_driver)
    }

    fn attach_with(
        path: &OsStr,
        entry_points: fn(&Library) -> Option<EntryPoints>,
    ) -> Result<Self, AttachError> {
        static CORE: Handshake = Handshake::new();
        let mut outcome = Err(AttachError::Declined);
        CORE.is_accepted(|| {
            outcome = Library::load(path)
                .map_err(AttachError::NotLoaded)
                .and_then(|library| entry_points(&library).ok_or(AttachError::NoEntryPoint))
                .and_then(Self::handshake);
            outcome.is_ok()
        });
        outcome
    }

    fn handshake(entry_points: EntryPoints) -> Result<Self, AttachError> {
        // SAFETY: the tables that the tool receives are static.
        if unsafe { (entry_points.core)(tables::export_table) } == 0 {
            return Err(AttachError::Declined);
        }
        ATTACHED_PROCESS.store(std::process::id(), Relaxed);
        if let Some(extension) = entry_points.extension {
            INITIALIZE_EXTENSION.store(extension as *mut c_void, Relaxed);
        }
        let tool = Self(());
        if tool.has_core_calls() || tool.can_name_regions() {
            Ok(tool)
        } else {
            Err(AttachError::Empty)
        }
    }

    /// Returns whether this process is a forked child of the one that attached the tool.
    pub(super) fn is_in_forked_child(self) -> bool {
        ATTACHED_PROCESS.load(Relaxed) != std::process::id()
    }

    /// Returns whether the tool implements any core call. Compute Sanitizer has only the Mem
    /// extension.
    pub fn has_core_calls(self) -> bool {
        let mut cells = tables::CELLS.iter().flatten();
        cells.any(|cell| !cell.load(Relaxed).is_null())
    }
}

fn entry_points_of_tool(tool: &Library) -> Option<EntryPoints> {
    // SAFETY: the types are those of nvtxTypes.h and nvtxExtTypes.h.
    unsafe {
        Some(EntryPoints {
            core: tool.function(c"InitializeInjectionNvtx2")?,
            extension: tool.function(c"InitializeInjectionNvtxExtension"),
        })
    }
}

fn entry_points_of_driver(driver: &Library) -> Option<EntryPoints> {
    type GetInitializer = unsafe extern "system" fn(u32, *mut *mut c_void) -> i32;
    // SAFETY: the type is that of nvtxTypes.h.
    let get: GetInitializer = unsafe { driver.function(c"cuNvtxGetInjectionInitializer") }?;
    let initializer = |kind| {
        let mut address = null_mut();
        // SAFETY: the pointer is valid.
        let is_found = unsafe { get(kind, &mut address) } == 0;
        Cell::new(if is_found { address } else { null_mut() })
    };
    // SAFETY: each kind of initializer has the type of the tool's own entry point.
    unsafe {
        Some(EntryPoints {
            core: tables::function(&initializer(abi::INITIALIZER_CORE))?,
            extension: tables::function(&initializer(abi::INITIALIZER_EXTENSION)),
        })
    }
}

fn driver_path() -> OsString {
    if cfg!(windows) {
        // An absolute path, so that a file in the working directory cannot be mistaken for the
        // driver.
        let mut path = std::env::var_os("SystemRoot").unwrap_or_else(|| r"C:\Windows".into());
        path.push(r"\System32\nvcuda.dll");
        path
    } else {
        "libcuda.so.1".into()
    }
}
