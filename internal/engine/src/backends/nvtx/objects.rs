//! NVTX's named resources and synchronisation objects.

use super::handles;
use gpu_annotate_core::backends::backend::Watched;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_sys::nvtx::{Resource, SyncStep, SyncUser, Tool, abi};
use gpu_annotate_types::resource::{Identifier, Step};

enum ObjectHandle {
    Resource(Resource),
    Sync(SyncUser),
}

struct NamedObject {
    tool: Tool,
    /// This is `None` only during the drop.
    handle: Option<ObjectHandle>,
    /// The fork generation in which the handle was created. It is invalid in a forked child.
    generation: u32,
}

pub fn create(
    tool: Tool,
    identifier: Option<Identifier>,
    event: &Evaluated<'_>,
) -> Option<Box<dyn Watched>> {
    let domain = handles::domain(tool, event.label.domain);
    let name = event.name().as_c_str();
    let handle = match identifier {
        Some(identifier) => {
            let (kind, value) = type_and_value(identifier)?;
            ObjectHandle::Resource(tool.create_resource(domain, kind, value, name)?)
        }
        None => ObjectHandle::Sync(tool.create_sync(domain, name)?),
    };
    Some(Box::new(NamedObject {
        tool,
        handle: Some(handle),
        generation: fork_generation(),
    }))
}

fn type_and_value(identifier: Identifier) -> Option<(i32, u64)> {
    Some(match identifier {
        Identifier::Pointer(address) => (abi::RESOURCE_POINTER, address as u64),
        Identifier::Handle(handle) => (abi::RESOURCE_HANDLE, handle),
        Identifier::Thread(id) => (abi::RESOURCE_THREAD, id),
        Identifier::Pthread(id) => (abi::RESOURCE_PTHREAD, id),
        Identifier::Mutex(address) => (abi::RESOURCE_MUTEX, address as u64),
        Identifier::Condition(address) => (abi::RESOURCE_CONDITION, address as u64),
        Identifier::RwLock(address) => (abi::RESOURCE_RWLOCK, address as u64),
        Identifier::Barrier(address) => (abi::RESOURCE_BARRIER, address as u64),
        Identifier::Spinlock(address) => (abi::RESOURCE_SPINLOCK, address as u64),
        Identifier::Once(address) => (abi::RESOURCE_ONCE, address as u64),
        Identifier::CudaDevice(ordinal) => (abi::RESOURCE_CUDA_DEVICE, ordinal.into()),
        Identifier::CudaContext(handle) => (abi::RESOURCE_CUDA_CONTEXT, handle as u64),
        Identifier::CudaStream(handle) => (abi::RESOURCE_CUDA_STREAM, handle as u64),
        Identifier::CudaEvent(handle) => (abi::RESOURCE_CUDA_EVENT, handle as u64),
        _ => return None,
    })
}

impl Watched for NamedObject {
    fn step(&self, step: Step) {
        let Some(ObjectHandle::Sync(object)) = &self.handle else {
            return;
        };
        let step = match step {
            Step::Acquire => SyncStep::Acquire,
            Step::Failure => SyncStep::Failed,
            Step::Success => SyncStep::Success,
            Step::Release => SyncStep::Releasing,
        };
        if self.generation == fork_generation() {
            self.tool.sync_step(object, step);
        }
    }
}

impl Drop for NamedObject {
    fn drop(&mut self) {
        if self.generation != fork_generation() {
            return;
        }
        match self.handle.take() {
            Some(ObjectHandle::Resource(resource)) => self.tool.destroy_resource(resource),
            Some(ObjectHandle::Sync(object)) => self.tool.destroy_sync(object),
            None => {}
        }
    }
}
