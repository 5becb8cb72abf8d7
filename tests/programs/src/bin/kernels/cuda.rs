//! The few calls of the CUDA driver and cuBLAS that the workloads make. Any error is a panic.

use std::ffi::{CStr, c_char, c_void};
use std::ptr::null_mut;
use std::sync::LazyLock;

/// Any of CUDA's handles.
pub type Handle = usize;

static DRIVER: LazyLock<Handle> = LazyLock::new(|| open(c"libcuda.so.1"));
static CUBLAS: LazyLock<Handle> = LazyLock::new(|| open(c"libcublas.so"));

const NON_BLOCKING: u32 = 1;
const RELAXED_CAPTURE: u32 = 2;
const MATRIX_SIDE: i32 = 4096;
const MATRIX_BYTES: usize = 4 * (MATRIX_SIDE * MATRIX_SIDE) as usize;

pub fn open(file: &CStr) -> Handle {
    // SAFETY: these are NVIDIA's libraries, or the stand-in.
    let library = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null(), "cannot load {file:?}");
    library as Handle
}

pub fn address(library: Handle, name: &str) -> *mut c_void {
    // SAFETY: the library is open, and `call!` ends the name with a NUL.
    let address = unsafe { libc::dlsym(library as *mut c_void, name.as_ptr().cast()) };
    assert!(!address.is_null(), "no {name}");
    address
}

/// Calls a function whose parameters have the given types.
macro_rules! call {
    ($library:ident.$name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = extern "C" fn($($type),*) -> i32;
        static FUNCTION: std::sync::LazyLock<Function> = std::sync::LazyLock::new(|| {
            let address = $crate::cuda::address(*$library, concat!(stringify!($name), "\0"));
            // SAFETY: each use gives the types of the header.
            unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) }
        });
        assert_eq!(FUNCTION($($argument),*), 0, stringify!($name));
    }};
}
pub(crate) use call;

/// The first device, with the kernel `test::spin`.
pub struct Gpu {
    context: Handle,
    spin: Handle,
    /// Room for three matrices.
    memory: Handle,
}

impl Gpu {
    pub fn open() -> Self {
        let (mut context, mut module, mut spin, mut memory) = (0, 0, 0, 0);
        let ptx = concat!(include_str!("spin.ptx"), "\0");
        call!(DRIVER.cuInit(0 => u32));
        call!(DRIVER.cuDevicePrimaryCtxRetain(&mut context => *mut Handle, 0 => i32));
        call!(DRIVER.cuCtxSetCurrent(context => Handle));
        call!(DRIVER.cuModuleLoadData(&mut module => *mut Handle, ptx.as_ptr() => *const u8));
        call!(DRIVER.cuModuleGetFunction(
            &mut spin => *mut Handle,
            module => Handle,
            c"_ZN4test4spinEy".as_ptr() => *const c_char
        ));
        call!(DRIVER.cuMemAlloc_v2(&mut memory => *mut Handle, 3 * MATRIX_BYTES => usize));
        Self {
            context,
            spin,
            memory,
        }
    }

    /// A new stream, for use on the calling thread.
    pub fn stream(&self) -> Stream<'_> {
        let mut handle = 0;
        call!(DRIVER.cuCtxSetCurrent(self.context => Handle));
        call!(DRIVER.cuStreamCreate(&mut handle => *mut Handle, NON_BLOCKING => u32));
        Stream { gpu: self, handle }
    }

    pub fn wait(&self) {
        call!(DRIVER.cuCtxSynchronize());
    }
}

pub struct Stream<'a> {
    gpu: &'a Gpu,
    handle: Handle,
}

impl Stream<'_> {
    /// Launches a kernel of 2 × 3 × 1 blocks of 32 threads, which runs this long.
    pub fn spin(&self, mut nanoseconds: u64) {
        let mut parameters = [&raw mut nanoseconds];
        call!(DRIVER.cuLaunchKernel(
            self.gpu.spin => Handle,
            2 => u32, 3 => u32, 1 => u32,
            32 => u32, 1 => u32, 1 => u32,
            0 => u32,
            self.handle => Handle,
            parameters.as_mut_ptr() => *mut *mut u64,
            null_mut() => *mut c_void
        ));
    }

    pub fn upload(&self, bytes: &'static [u8]) {
        call!(DRIVER.cuMemcpyHtoDAsync_v2(
            self.gpu.memory => Handle,
            bytes.as_ptr() => *const u8,
            bytes.len() => usize,
            self.handle => Handle
        ));
    }

    pub fn copy_to_peer(&self, bytes: usize) {
        call!(DRIVER.cuMemcpyPeerAsync(
            self.gpu.memory + MATRIX_BYTES => Handle,
            self.gpu.context => Handle,
            self.gpu.memory => Handle,
            self.gpu.context => Handle,
            bytes => usize,
            self.handle => Handle
        ));
    }

    pub fn clear(&self, bytes: usize) {
        call!(DRIVER.cuMemsetD8Async(
            self.gpu.memory => Handle,
            0 => u8,
            bytes => usize,
            self.handle => Handle
        ));
    }

    /// Gives a function that multiplies two large matrices on this stream.
    pub fn multiplier(&self) -> impl Fn() {
        let mut cublas = 0;
        call!(CUBLAS.cublasCreate_v2(&mut cublas => *mut Handle));
        call!(CUBLAS.cublasSetStream_v2(cublas => Handle, self.handle => Handle));
        let [a, b, c] = [0, 1, 2].map(|index| self.gpu.memory + index * MATRIX_BYTES);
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
        let (mut graph, mut executable) = (0, 0);
        call!(DRIVER.cuStreamBeginCapture_v2(self.handle => Handle, RELAXED_CAPTURE => u32));
        launch();
        call!(DRIVER.cuStreamEndCapture(self.handle => Handle, &mut graph => *mut Handle));
        call!(DRIVER.cuGraphInstantiateWithFlags(
            &mut executable => *mut Handle,
            graph => Handle,
            0 => u64
        ));
        let pieces = pieces_of_work(graph);
        Graph { executable, pieces }
    }

    pub fn run(&self, graph: &Graph) {
        call!(DRIVER.cuGraphLaunch(graph.executable => Handle, self.handle => Handle));
    }

    pub fn record_event(&self) -> Event {
        let mut event = 0;
        call!(DRIVER.cuEventCreate(&mut event => *mut Handle, 0 => u32));
        call!(DRIVER.cuEventRecord(event => Handle, self.handle => Handle));
        Event(event)
    }
}

pub struct Graph {
    executable: Handle,
    /// How many kernels, copies and memsets it has.
    pub pieces: usize,
}

/// Other nodes, such as allocations, have no records.
fn pieces_of_work(graph: Handle) -> usize {
    const KERNEL_COPY_AND_MEMSET: [u32; 3] = [0, 1, 2];
    let mut nodes = [0; 100];
    let mut count = nodes.len();
    call!(DRIVER.cuGraphGetNodes(
        graph => Handle,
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

pub struct Event(Handle);

impl Event {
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
