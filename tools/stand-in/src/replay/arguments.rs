//! Derives the arguments of calls, which logs lack, from the records and the resource callbacks.

use crate::handles::Handle;

/// What is known of one call's arguments. The rest is zero.
#[derive(Clone, Default)]
pub struct Known {
    pub stream: Handle,
    pub graph: Handle,
    pub executable: Handle,
    /// A kernel's handle, for which the address of its name stands.
    pub function: Handle,
    /// A kernel's three grid dimensions and three block dimensions.
    pub dimensions: [u32; 6],
    pub address: u64,
    pub bytes: u64,
}

/// Returns the address of a permanent copy, for an argument that is a pointer.
fn pointer_to(words: &[u64]) -> u64 {
    words.to_vec().leak().as_ptr() as u64
}

/// Lays the arguments out as the `_params` struct of the function `name`.
pub fn parameters(name: &str, known: &Known) -> [u64; 8] {
    let &Known {
        stream,
        graph,
        executable,
        function,
        address,
        bytes,
        ..
    } = known;
    let pair =
        |at: usize| u64::from(known.dimensions[at + 1]) << 32 | u64::from(known.dimensions[at]);
    let [first, second, third] = [0, 2, 4].map(pair);
    let is_runtime = name.starts_with("cuda");
    let action = name.trim_start_matches("cuda").trim_start_matches("cu");
    let is = |prefix: &str| action.starts_with(prefix);

    let words = if is("LaunchKernelEx") {
        let configuration = pointer_to(&[first, second, third, 0, stream, 0, 0]);
        vec![configuration, function]
    } else if is("LaunchKernel") || is("LaunchCooperativeKernel") {
        match is_runtime {
            true => vec![function, first, second, third, 0, 0, stream],
            false => vec![function, first, second, third, 0, stream],
        }
    } else if is("GraphLaunch") {
        vec![executable, stream]
    } else if is("GraphInstantiate") {
        vec![pointer_to(&[executable]), graph]
    } else if is("GraphExec") {
        vec![executable, graph]
    } else if is("GraphDestroy") {
        vec![graph]
    } else if is("StreamCreate") {
        vec![pointer_to(&[stream])]
    } else if is("StreamEndCapture") {
        vec![stream, pointer_to(&[graph])]
    } else if is("Stream") {
        vec![stream]
    } else if is("MemAlloc") || is("Malloc") {
        vec![pointer_to(&[address]), bytes, stream]
    } else if is("MemFree") || is("Free") {
        vec![address, stream]
    } else if is("Memcpy") && is_runtime {
        vec![0, 0, bytes, 0, stream]
    } else if is("Memcpy") || is("Memset") {
        vec![0, 0, bytes, stream]
    } else {
        Vec::new()
    };
    std::array::from_fn(|index| words.get(index).copied().unwrap_or(0))
}
