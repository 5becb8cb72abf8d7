//! The calls of the CUDA driver and cuBLAS that the workloads make. Any error is a panic, except
//! where a function returns the result code.

use crate::library::{DRIVER, Handle, attempt, call, open};
use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

static CUBLAS: LazyLock<Handle> = LazyLock::new(|| open(c"libcublas.so"));

const NON_BLOCKING: u32 = 1;
const RELAXED_CAPTURE: u32 = 2;
const MATRIX_SIDE: i32 = 4096;
const MATRIX_BYTES: usize = 4 * (MATRIX_SIDE * MATRIX_SIDE) as usize;

/// The kernels of kernels.ptx. The first four spin for as many nanoseconds as their argument says.
#[derive(Clone, Copy)]
pub enum Kernel {
    Spin,
    Attention,
    Mlp,
    Norm,
    Empty,
    /// Writes to the address in its argument.
    Store,
}

const KERNEL_NAMES: [&CStr; 6] = [
    c"_ZN4test4spinEy",
    c"attention",
    c"mlp",
    c"norm",
    c"empty",
    c"store",
];

/// The first device's primary context, with the kernels loaded.
pub struct Gpu {
    context: Handle,
    kernels: [Handle; 6],
}

impl Gpu {
    pub fn open() -> Self {
        let (mut context, mut module) = (0, 0);
        let ptx = concat!(include_str!("kernels.ptx"), "\0");
        call!(DRIVER.cuInit(0 => u32));
        call!(DRIVER.cuDevicePrimaryCtxRetain(&mut context => *mut Handle, 0 => i32));
        call!(DRIVER.cuCtxSetCurrent(context => Handle));
        call!(DRIVER.cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const u8));
        let kernels = KERNEL_NAMES.map(|name| {
            let mut kernel = 0;
            call!(DRIVER.cuModuleGetFunction(
                &mut kernel => *mut Handle,
                module => Handle,
                name.as_ptr() => *const c_char
            ));
            kernel
        });
        Self { context, kernels }
    }

    /// Creates a non-blocking stream, for use on the calling thread.
    pub fn stream(&self) -> Stream<'_> {
        let mut handle = 0;
        call!(DRIVER.cuCtxSetCurrent(self.context => Handle));
        call!(DRIVER.cuStreamCreate(&mut handle => *mut Handle, NON_BLOCKING => u32));
        Stream { gpu: self, handle }
    }

    pub fn wait(&self) {
        call!(DRIVER.cuCtxSynchronize());
    }

    pub fn allocate(&self, bytes: usize) -> Handle {
        let mut address = 0;
        call!(DRIVER.cuMemAlloc_v2(&mut address => *mut Handle, bytes => usize));
        address
    }

    pub fn free(&self, address: Handle) {
        call!(DRIVER.cuMemFree_v2(address => Handle));
    }

    /// Allocates page-locked host memory, which is never freed.
    pub fn allocate_pinned(&self, bytes: usize) -> *mut u8 {
        let mut address = null_mut();
        call!(DRIVER.cuMemAllocHost_v2(&mut address => *mut *mut u8, bytes => usize));
        address
    }
}

pub struct Stream<'a> {
    gpu: &'a Gpu,
    pub handle: Handle,
}

impl Stream<'_> {
    /// Launches `test::spin` in 2 × 3 × 1 blocks of 32 threads.
    pub fn spin(&self, nanoseconds: u64) {
        assert_eq!(self.try_launch(Kernel::Spin, [2, 3], 32, nanoseconds), 0);
    }

    /// Launches one thread of a kernel.
    pub fn launch(&self, kernel: Kernel, argument: u64) {
        assert_eq!(self.try_launch(kernel, [1, 1], 1, argument), 0);
    }

    pub fn try_launch(&self, kernel: Kernel, grid: [u32; 2], block: u32, mut argument: u64) -> i32 {
        let mut parameters = [&raw mut argument];
        attempt!(DRIVER.cuLaunchKernel(
            self.gpu.kernels[kernel as usize] => Handle,
            grid[0] => u32, grid[1] => u32, 1 => u32,
            block => u32, 1 => u32, 1 => u32,
            0 => u32,
            self.handle => Handle,
            parameters.as_mut_ptr() => *mut *mut u64,
            null_mut() => *mut c_void
        ))
    }

    pub fn wait(&self) {
        assert_eq!(self.try_wait(), 0);
    }

    pub fn try_wait(&self) -> i32 {
        attempt!(DRIVER.cuStreamSynchronize(self.handle => Handle))
    }

    pub fn is_idle(&self) -> bool {
        attempt!(DRIVER.cuStreamQuery(self.handle => Handle)) == 0
    }

    pub fn upload(&self, to: Handle, from: *const u8, bytes: usize) {
        call!(DRIVER.cuMemcpyHtoDAsync_v2(
            to => Handle,
            from => *const u8,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn download(&self, to: *mut u8, from: Handle, bytes: usize) {
        call!(DRIVER.cuMemcpyDtoHAsync_v2(
            to => *mut u8,
            from => Handle,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn copy(&self, to: Handle, from: Handle, bytes: usize) {
        call!(DRIVER.cuMemcpyDtoDAsync_v2(
            to => Handle,
            from => Handle,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn copy_to_peer(&self, to: Handle, from: Handle, bytes: usize) {
        call!(DRIVER.cuMemcpyPeerAsync(
            to => Handle,
            self.gpu.context => Handle,
            from => Handle,
            self.gpu.context => Handle,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn clear(&self, address: Handle, bytes: usize) {
        call!(DRIVER.cuMemsetD8Async(
            address => Handle,
            0 => u8,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn allocate(&self, bytes: usize) -> Handle {
        let mut address = 0;
        call!(DRIVER.cuMemAllocAsync(
            &mut address => *mut Handle,
            bytes => usize,
            self.handle => Handle
        ));
        address
    }

    pub fn free(&self, address: Handle) {
        call!(DRIVER.cuMemFreeAsync(address => Handle, self.handle => Handle));
    }

    /// Returns a function that multiplies two large matrices on this stream.
    pub fn multiplier(&self) -> impl Fn() {
        let mut cublas = 0;
        call!(CUBLAS.cublasCreate_v2(&mut cublas => *mut Handle));
        call!(CUBLAS.cublasSetStream_v2(cublas => Handle, self.handle => Handle));
        let [a, b, c] = [(); 3].map(|()| self.gpu.allocate(MATRIX_BYTES));
        move || {
            call!(CUBLAS.cublasSgemm_v2(
                cublas => Handle,
                0 => i32, 0 => i32,
                MATRIX_SIDE => i32, MATRIX_SIDE => i32, MATRIX_SIDE => i32,
                &1.0 => *const f32,
                a => Handle, MATRIX_SIDE => i32,
                b => Handle, MATRIX_SIDE => i32,
                &0.0 => *const f32,
                c => Handle, MATRIX_SIDE => i32
            ));
        }
    }

    /// Makes a graph of what `launch` puts on this stream, and runs none of it.
    pub fn capture(&self, launch: impl FnOnce()) -> Graph {
        self.try_capture(launch).expect("the capture failed")
    }

    pub fn try_capture(&self, launch: impl FnOnce()) -> Result<Graph, i32> {
        let mut graph = 0;
        call!(DRIVER.cuStreamBeginCapture_v2(self.handle => Handle, RELAXED_CAPTURE => u32));
        launch();
        match attempt!(DRIVER.cuStreamEndCapture(self.handle => Handle, &mut graph => *mut Handle))
        {
            0 => Ok(Graph(graph)),
            code => Err(code),
        }
    }

    pub fn run(&self, executable: &Executable) {
        call!(DRIVER.cuGraphLaunch(executable.0 => Handle, self.handle => Handle));
    }

    pub fn record_event(&self) -> Event {
        let mut event = 0;
        call!(DRIVER.cuEventCreate(&mut event => *mut Handle, 0 => u32));
        call!(DRIVER.cuEventRecord(event => Handle, self.handle => Handle));
        Event(event)
    }

    /// Makes this stream's later work wait for what `other` has queued so far.
    pub fn follow(&self, other: &Self) {
        let event = other.record_event().0;
        call!(DRIVER.cuStreamWaitEvent(self.handle => Handle, event => Handle, 0 => u32));
    }
}

pub struct Graph(Handle);

impl Graph {
    pub fn instantiate(&self) -> Executable {
        let mut executable = 0;
        call!(DRIVER.cuGraphInstantiateWithFlags(
            &mut executable => *mut Handle,
            self.0 => Handle,
            0 => u64
        ));
        Executable(executable)
    }

    pub fn duplicate(&self) -> Self {
        let mut clone = 0;
        call!(DRIVER.cuGraphClone(&mut clone => *mut Handle, self.0 => Handle));
        Self(clone)
    }

    /// Makes a graph whose only node has a copy of this one as its child graph.
    pub fn in_parent(&self) -> Self {
        let (mut parent, mut node) = (0, 0);
        call!(DRIVER.cuGraphCreate(&mut parent => *mut Handle, 0 => u32));
        call!(DRIVER.cuGraphAddChildGraphNode(
            &mut node => *mut Handle,
            parent => Handle,
            null_mut() => *mut Handle,
            0 => usize,
            self.0 => Handle
        ));
        Self(parent)
    }

    pub fn destroy(self) {
        call!(DRIVER.cuGraphDestroy(self.0 => Handle));
    }

    /// Counts the kernels, copies and memsets. Other nodes, such as allocations, have no records.
    pub fn work_items(&self) -> usize {
        const KERNEL_COPY_AND_MEMSET: [u32; 3] = [0, 1, 2];
        let mut nodes = [0; 100];
        let mut count = nodes.len();
        call!(DRIVER.cuGraphGetNodes(
            self.0 => Handle,
            nodes.as_mut_ptr() => *mut Handle,
            &mut count => *mut usize
        ));
        let is_work = |node: &&Handle| {
            let mut kind = 0;
            call!(DRIVER.cuGraphNodeGetType(**node => Handle, &mut kind => *mut u32));
            KERNEL_COPY_AND_MEMSET.contains(&kind)
        };
        nodes[..count].iter().filter(is_work).count()
    }
}

pub struct Executable(Handle);

impl Executable {
    pub fn update(&self, graph: &Graph) {
        let mut details = [0; 4];
        call!(DRIVER.cuGraphExecUpdate_v2(
            self.0 => Handle,
            graph.0 => Handle,
            details.as_mut_ptr() => *mut usize
        ));
    }
}

pub struct Event(Handle);

impl Event {
    pub fn wait(&self) {
        call!(DRIVER.cuEventSynchronize(self.0 => Handle));
    }

    pub fn nanoseconds_until(&self, later: &Self) -> f64 {
        let mut milliseconds = 0.0;
        call!(DRIVER.cuEventElapsedTime(
            &mut milliseconds => *mut f32,
            self.0 => Handle,
            later.0 => Handle
        ));
        f64::from(milliseconds) * 1e6
    }
}
