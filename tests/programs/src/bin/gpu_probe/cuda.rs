//! The few calls of the CUDA driver that the probes make. Any error is a panic.

use crate::library::{DRIVER, Handle, attempt, call};
use std::ffi::{CStr, CString, c_char};

const PTX: &str = include_str!("kernels.ptx");

/// The first device's primary context, with the kernels loaded and one blocking stream.
pub struct Gpu {
    device: i32,
    context: Handle,
    module: Handle,
    stream: Handle,
}

impl Gpu {
    /// Starts CUDA, and leaves the context current on this thread.
    pub fn start() -> Self {
        let (mut device, mut context, mut module, mut stream) = (0, 0, 0, 0);
        let ptx = CString::new(PTX).unwrap();
        call!(DRIVER.cuInit(0 => u32));
        call!(DRIVER.cuDeviceGet(&mut device => &mut i32, 0 => i32));
        call!(DRIVER.cuDevicePrimaryCtxRetain(&mut context => &mut Handle, device => i32));
        call!(DRIVER.cuCtxSetCurrent(context => Handle));
        call!(DRIVER.cuModuleLoadData(&mut module => &mut Handle, ptx.as_ptr() => *const c_char));
        call!(DRIVER.cuStreamCreate(&mut stream => &mut Handle, 0 => u32));
        Self {
            device,
            context,
            module,
            stream,
        }
    }

    pub fn make_current(&self) {
        call!(DRIVER.cuCtxSetCurrent(self.context => Handle));
    }

    /// Launches one thread of a kernel. Every kernel takes one `u64`.
    pub fn launch(&self, kernel: &CStr, mut argument: u64) {
        let mut function = 0;
        call!(DRIVER.cuModuleGetFunction(
            &mut function => &mut Handle, self.module => Handle, kernel.as_ptr() => *const c_char
        ));
        let mut arguments = [&raw mut argument];
        call!(DRIVER.cuLaunchKernel(
            function => Handle,
            1 => u32, 1 => u32, 1 => u32,
            1 => u32, 1 => u32, 1 => u32,
            0 => u32, self.stream => Handle, &mut arguments => &mut [*mut u64; 1], 0 => usize
        ));
    }

    pub fn wait(&self) {
        call!(DRIVER.cuStreamSynchronize(self.stream => Handle));
    }

    /// Waits for a kernel that is meant to fail, and returns its error code.
    pub fn wait_for_error(&self) -> i32 {
        attempt!(DRIVER.cuStreamSynchronize(self.stream => Handle))
    }

    /// Allocates zeroed device memory, and returns its address.
    pub fn allocate(&self, bytes: usize) -> u64 {
        let mut address = 0;
        call!(DRIVER.cuMemAlloc_v2(&mut address => &mut u64, bytes => usize));
        call!(DRIVER.cuMemsetD8_v2(address => u64, 0 => u8, bytes => usize));
        address
    }

    pub fn free(&self, address: u64) {
        call!(DRIVER.cuMemFree_v2(address => u64));
    }

    pub fn read(&self, address: u64) -> u32 {
        let mut value = 0;
        self.wait();
        call!(DRIVER.cuMemcpyDtoH_v2(&mut value => &mut u32, address => u64, size_of::<u32>() => usize));
        value
    }

    /// Captures what `work` launches, in the strictest mode, and returns the executable graph.
    pub fn capture(&self, work: impl FnOnce()) -> Handle {
        const MODE_GLOBAL: i32 = 0;
        let (mut graph, mut executable) = (0, 0);
        call!(DRIVER.cuStreamBeginCapture_v2(self.stream => Handle, MODE_GLOBAL => i32));
        work();
        call!(DRIVER.cuStreamEndCapture(self.stream => Handle, &mut graph => &mut Handle));
        call!(DRIVER.cuGraphInstantiateWithFlags(&mut executable => &mut Handle, graph => Handle, 0 => u64));
        executable
    }

    pub fn replay(&self, graph: Handle) {
        call!(DRIVER.cuGraphLaunch(graph => Handle, self.stream => Handle));
    }

    /// Destroys the context, which is when the sanitizer looks for leaks.
    pub fn finish(self) {
        self.wait();
        call!(DRIVER.cuStreamDestroy_v2(self.stream => Handle));
        call!(DRIVER.cuModuleUnload(self.module => Handle));
        call!(DRIVER.cuDevicePrimaryCtxRelease_v2(self.device => i32));
    }
}
