//! The CUDA functions whose calls we observe, and what each of them does.
//!
//! A callback costs about 100 ns, and programs make many cheap calls for each launch. So only
//! functions that launch work or can block are observed.

use super::abi;
use super::calls::{Cupti, RELEASE_13};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, Ordering::Relaxed};

/// An upper bound on the callback ids of one domain. Release 13 has about 800 in its larger one.
const IDS_PER_DOMAIN: u32 = 2048;
const FUNCTIONS: usize = 2 * IDS_PER_DOMAIN as usize;

/// The [`Role`] of each observed function, indexed by [`Function`].
static ROLES: [AtomicU8; FUNCTIONS] = [const { AtomicU8::new(Role::Blocking as u8) }; FUNCTIONS];
/// The name and the stream parameter of each observed function, indexed by [`Function`].
static DETAILS: OnceLock<Vec<(&'static str, Option<StreamParameter>)>> = OnceLock::new();

/// The driver's common functions that take a stream, each with the offset of `hStream` in the struct of
/// its parameters on a 64-bit system. For `cuLaunchKernelEx`, the offset is in its `CUlaunchConfig`.
pub const STREAM_PARAMETERS: [(&str, usize); 15] = [
    ("cuLaunchKernel", 40),
    ("cuLaunchKernelEx", 32),
    ("cuLaunchCooperativeKernel", 40),
    ("cuGraphLaunch", 8),
    ("cuMemcpyAsync", 24),
    ("cuMemcpyHtoDAsync_v2", 24),
    ("cuMemcpyDtoHAsync_v2", 24),
    ("cuMemcpyDtoDAsync_v2", 24),
    ("cuMemcpyPeerAsync", 40),
    ("cuMemcpy2DAsync_v2", 8),
    ("cuMemcpy3DAsync_v2", 8),
    ("cuMemsetD8Async", 24),
    ("cuMemsetD16Async", 24),
    ("cuMemsetD32Async", 24),
    ("cuStreamSynchronize", 0),
];

/// Where a function's stream is found.
#[derive(Clone, Copy)]
pub(super) struct StreamParameter {
    pub offset: usize,
    /// The offset is in the struct that the first parameter points to.
    pub is_in_configuration: bool,
    /// The null handle means the per-thread stream.
    pub defaults_to_per_thread: bool,
}

impl StreamParameter {
    fn of(function: &str) -> Option<Self> {
        let plain = function.trim_end_matches("_ptsz");
        let (_, offset) = STREAM_PARAMETERS.iter().find(|(name, _)| *name == plain)?;
        cfg!(target_pointer_width = "64").then_some(Self {
            offset: *offset,
            is_in_configuration: plain == "cuLaunchKernelEx",
            defaults_to_per_thread: plain != function,
        })
    }
}

/// What a CUDA function does.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Launches a kernel.
    Launch,
    /// Copies or sets memory, which may need no work on the device.
    Transfer,
    /// Allocates or releases device memory. Functions have this role only if memory is recorded.
    Allocation,
    /// Waits for the device.
    Synchronize,
    /// Has no other role, but may wait for the device.
    Blocking,
    /// Replays a graph.
    GraphLaunch,
    /// Updates or uploads an executable graph.
    GraphUpdate,
    /// Makes an executable graph.
    Instantiate,
    /// Starts to capture a stream's launches into a graph.
    BeginCapture,
    /// Ends a graph capture.
    EndCapture,
}

impl Role {
    /// Classifies a function by its name, so that those of newer releases are covered too. Returns
    /// `None` if the function is not worth a callback.
    fn of(function: &str, records_memory: bool) -> Option<Self> {
        let function = function.trim_start_matches('_');
        let action = function
            .strip_prefix("cuda")
            .or(function.strip_prefix("cu"))?;
        let starts_with = |verbs: &str| verbs.split(' ').any(|verb| action.starts_with(verb));
        let manages_memory = starts_with("MemAlloc MemFree MemCreate MemRelease Malloc Free");
        let may_block = || {
            starts_with(
                "LaunchHostFunc MemHostAlloc MemHostRegister MemHostUnregister HostAlloc \
                 HostRegister HostUnregister MemMap MemUnmap MemPrefetch MemPoolTrimTo \
                 ArrayDestroy ModuleLoad ModuleUnload LibraryLoad LibraryUnload \
                 GraphExecDestroy CtxDestroy \
                 DevicePrimaryCtxReset DevicePrimaryCtxRelease DeviceReset",
            )
        };
        Some(match () {
            () if may_block() => Self::Blocking,
            () if starts_with("Launch") => Self::Launch,
            () if starts_with("GraphLaunch") => Self::GraphLaunch,
            () if starts_with("GraphInstantiate") => Self::Instantiate,
            () if starts_with("GraphExecUpdate GraphUpload") => Self::GraphUpdate,
            () if starts_with("Memcpy Memset") => Self::Transfer,
            () if starts_with("StreamBeginCapture") => Self::BeginCapture,
            () if starts_with("StreamEndCapture") => Self::EndCapture,
            () if action.contains("Synchronize") => Self::Synchronize,
            () if manages_memory && records_memory && !action.contains("Host") => Self::Allocation,
            () if manages_memory && !action.contains("Async") => Self::Blocking,
            () => return None,
        })
    }
}

/// A function of CUDA's driver or runtime, as a 12-bit number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Function(u16);

impl Function {
    /// The number of bits that [`Self::to_bits`] uses.
    pub const BITS: u32 = FUNCTIONS.ilog2();

    /// Stands for no function. CUPTI has none with the callback id 0.
    pub const NONE: Self = Self(0);

    /// `domain` is that of the driver's calls or that of the runtime's.
    #[inline(always)]
    pub(super) fn new(domain: u32, id: u32) -> Self {
        Self::from_bits(domain.wrapping_sub(abi::DRIVER_CALLS) * IDS_PER_DOMAIN + id)
    }

    /// Reverses [`Self::to_bits`], ignoring higher bits.
    #[inline(always)]
    pub fn from_bits(bits: u32) -> Self {
        Self((bits as usize % FUNCTIONS) as u16)
    }

    /// Returns the function's number.
    #[inline(always)]
    pub fn to_bits(self) -> u32 {
        self.0.into()
    }

    /// Returns whether the function is the driver's. A call of the runtime mostly has one nested in it.
    #[inline(always)]
    pub fn is_of_driver(self) -> bool {
        self.to_bits() < IDS_PER_DOMAIN
    }

    /// Returns what the function does.
    #[inline(always)]
    pub fn role(self) -> Role {
        match ROLES[usize::from(self.0) % FUNCTIONS].load(Relaxed) {
            0 => Role::Launch,
            1 => Role::Transfer,
            2 => Role::Allocation,
            3 => Role::Synchronize,
            4 => Role::Blocking,
            5 => Role::GraphLaunch,
            6 => Role::GraphUpdate,
            7 => Role::Instantiate,
            8 => Role::BeginCapture,
            _ => Role::EndCapture,
        }
    }

    /// Returns whether the function's role is about graphs. It is quicker than [`Self::role`].
    #[inline(always)]
    pub fn concerns_graphs(self) -> bool {
        ROLES[usize::from(self.0) % FUNCTIONS].load(Relaxed) >= Role::GraphLaunch as u8
    }

    /// Returns the name under which programs call the function.
    pub fn name(self) -> &'static str {
        DETAILS.get().map_or("", |all| all[usize::from(self.0)].0)
    }

    #[inline]
    pub(super) fn stream_parameter(self) -> Option<StreamParameter> {
        DETAILS.get()?[usize::from(self.0)].1
    }

    /// Returns CUPTI's domain and callback id for the function.
    pub(super) fn callback(self) -> (u32, u32) {
        let bits = self.to_bits();
        let domain = abi::DRIVER_CALLS + bits / IDS_PER_DOMAIN;
        (domain, bits % IDS_PER_DOMAIN)
    }
}

/// Lists the functions of this CUPTI release that should be observed, each with its role and name.
pub fn observed_functions(
    cupti: &Cupti,
    records_memory: bool,
) -> Vec<(Function, Role, &'static str)> {
    // A kernel launch of the runtime makes one of the driver, whose callbacks suffice. That halves the
    // cost of the most frequent call. It has been seen on hardware only with release 13.
    let has_nested_launches = cupti.version().is_ok_and(|version| version >= RELEASE_13);
    let describe = |function: Function| {
        let (domain, id) = function.callback();
        let name = without_release(cupti.callback_name(domain, id)?);
        let role = Role::of(name, records_memory)?;
        let is_redundant = role == Role::Launch && !function.is_of_driver() && has_nested_launches;
        (!is_redundant).then_some((function, role, name))
    };
    let all = (1..FUNCTIONS as u32).map(Function::from_bits);
    all.filter_map(describe).collect()
}

/// Stores the roles and names that [`Function::role`] and [`Function::name`] return.
pub(super) fn remember(functions: &[(Function, Role, &'static str)]) {
    let mut details = vec![("", None); FUNCTIONS];
    for (function, role, name) in functions {
        ROLES[usize::from(function.0)].store(*role as u8, Relaxed);
        details[usize::from(function.0)] = (*name, StreamParameter::of(name));
    }
    DETAILS.get_or_init(|| details);
}

/// Removes the release number that CUPTI appends to the runtime's names, as in `cudaFree_v3020`. A
/// suffix such as `_v2` is part of a driver function's name, and stays.
fn without_release(name: &str) -> &str {
    let is_release = |suffix: &str| suffix.len() >= 4 && suffix.parse::<u32>().is_ok();
    match name.rsplit_once("_v") {
        Some((function, suffix)) if is_release(suffix) => function,
        _ => name,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_functions_that_launch_or_block_are_observed() {
        use Role::*;
        let same = |role| [Some(role); 2];
        for (name, roles) in [
            ("cuLaunchKernelEx_ptsz", same(Launch)),
            ("__cudaLaunchKernel", same(Launch)),
            ("cudaGraphLaunch", same(GraphLaunch)),
            ("cuMemcpyDtoHAsync_v2", same(Transfer)),
            ("cuCtxSynchronize_v2", same(Synchronize)),
            ("cudaStreamBeginCaptureToGraph", same(BeginCapture)),
            ("cuStreamEndCapture", same(EndCapture)),
            ("cuGraphInstantiateWithFlags", same(Instantiate)),
            ("cuGraphExecUpdate_v2", same(GraphUpdate)),
            ("cuLaunchHostFunc", same(Blocking)),
            ("cudaFreeHost", same(Blocking)),
            ("cuDevicePrimaryCtxReset_v2", same(Blocking)),
            ("cuMemFree_v2", [Some(Blocking), Some(Allocation)]),
            ("cuMemAllocAsync", [None, Some(Allocation)]),
            ("cuStreamQuery", [None; 2]),
            ("cuEventRecord", [None; 2]),
            ("cuDevicePrimaryCtxRetain", [None; 2]),
            ("cuGraphAddMemcpyNode", [None; 2]),
        ] {
            assert_eq!([false, true].map(|memory| Role::of(name, memory)), roles);
            let function = Function::new(abi::RUNTIME_CALLS, 7);
            if let Some(role) = roles[1] {
                remember(&[(function, role, name)]);
                assert_eq!(function.role(), role);
            }
        }
    }

    #[test]
    fn names_are_those_that_programs_call() {
        assert_eq!(without_release("cudaFree_v3020"), "cudaFree");
        assert_eq!(without_release("cuMemFree_v2"), "cuMemFree_v2");
    }
}
