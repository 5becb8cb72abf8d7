//! CUPTI's notices about graphs and modules.

use super::abi;
use super::calls::{Cupti, id_of};

/// The resource callbacks that [`read`] understands.
pub(super) const CALLBACKS: [u32; 9] = [
    abi::CONTEXT_DESTROYED,
    abi::MODULE_UNLOADED,
    abi::GRAPH_CREATED,
    abi::GRAPH_DESTROYED,
    abi::NODE_CREATED,
    abi::EXECUTABLE_CREATED,
    abi::EXECUTABLE_DESTROYED,
    abi::NODE_CLONED,
    abi::NODE_UPDATED,
];

/// A change that the driver makes inside a call on this thread.
///
/// A node's id has its graph's id in the upper 32 bits and an index in the lower. An executable graph
/// has nodes of its own, which are clones.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants' comments cover their fields")]
pub enum Resource {
    /// Kernels are about to be unloaded, so the addresses of their symbols may be reused.
    KernelsUnloaded,
    /// The graph with this id was created.
    GraphCreated(u32),
    /// The graph with this id is about to be destroyed.
    GraphDestroyed(u32),
    /// The node with this id was created: by a capture, by the program, or as a clone.
    NodeCreated(u64),
    /// `node` now runs what `source` does, after cloning, instantiation or an update.
    NodeCopied { node: u64, source: u64 },
    /// An executable graph was instantiated. Its `id` is 0 if this release cannot tell.
    ExecutableCreated { handle: usize, id: u32 },
    /// An executable graph is about to be destroyed. Its `id` is 0 if this release cannot tell.
    ExecutableDestroyed { handle: usize, id: u32 },
}

/// Converts a resource callback's data. Returns `None` if CUPTI cannot identify the objects.
///
/// # Safety
/// CUPTI has passed `data` to the running callback, whose id is `callback`.
pub(super) unsafe fn read(cupti: &Cupti, callback: u32, data: &abi::Resource) -> Option<Resource> {
    if matches!(callback, abi::CONTEXT_DESTROYED | abi::MODULE_UNLOADED) {
        return Some(Resource::KernelsUnloaded);
    }
    if !CALLBACKS.contains(&callback) {
        return None;
    }
    // SAFETY: the remaining callbacks come with graph data. Each arm reads only the handles that the
    // header promises for its callback, and those are live while it runs.
    unsafe {
        let details = data.details.cast::<abi::Graph>().as_ref()?;
        let node = |handle| id_of(cupti.node_id, handle);
        let graph = || id_of(cupti.graph_id, details.graph);
        let executable = || id_of(cupti.executable_id, details.executable).unwrap_or(0);
        Some(match callback {
            abi::GRAPH_CREATED => Resource::GraphCreated(graph()?),
            abi::GRAPH_DESTROYED => Resource::GraphDestroyed(graph()?),
            abi::NODE_CREATED => Resource::NodeCreated(node(details.node)?),
            abi::NODE_CLONED => Resource::NodeCopied {
                node: node(details.node)?,
                source: node(details.original_node)?,
            },
            // In an update, the executable's own node is the "original".
            abi::NODE_UPDATED => Resource::NodeCopied {
                node: node(details.original_node)?,
                source: node(details.node)?,
            },
            abi::EXECUTABLE_CREATED => Resource::ExecutableCreated {
                handle: details.executable as usize,
                id: executable(),
            },
            _ => Resource::ExecutableDestroyed {
                handle: details.executable as usize,
                id: executable(),
            },
        })
    }
}
