//! What a function of CUDA's runtime or driver does, judged by its name.

use super::graphs::GraphAction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Launches a kernel or a graph, so work must follow.
    Launch,
    /// Returns only when the device has done something.
    Synchronize,
    /// Asks whether the device is done, and never waits.
    Poll,
    /// Repeats the error of an earlier call.
    RepeatError,
    Graph(GraphAction),
    Other,
}

/// Drops the version that nsys appends to the runtime's functions, as in `cudaFree_v3020`. A suffix
/// such as `_v2` is part of the function's own name.
pub fn without_version(function: &str) -> &str {
    let is_version = |text: &str| text.len() >= 4 && text.bytes().all(|c| c.is_ascii_digit());
    match function.rsplit_once("_v") {
        Some((name, version)) if is_version(version) => name,
        _ => function,
    }
}

pub fn role_of(function: &str) -> Role {
    let Some(name) = function
        .strip_prefix("cuda")
        .or(function.strip_prefix("cu"))
    else {
        return Role::Other;
    };
    let name = name.split('_').next().unwrap_or(name);
    match name {
        "LaunchHostFunc" => Role::Other,
        "GraphLaunch" => Role::Launch,
        "GetLastError" | "PeekAtLastError" => Role::RepeatError,
        "StreamBeginCapture" | "StreamBeginCaptureToGraph" => {
            Role::Graph(GraphAction::BeginCapture)
        }
        "StreamEndCapture" => Role::Graph(GraphAction::EndCapture),
        "GraphCreate" => Role::Graph(GraphAction::Create),
        "GraphClone" => Role::Graph(GraphAction::Copy),
        "GraphExecUpdate" => Role::Graph(GraphAction::Update),
        _ if name.starts_with("GraphInstantiate") => Role::Graph(GraphAction::Copy),
        _ if name.starts_with("Launch") => Role::Launch,
        _ if name.ends_with("Query") => Role::Poll,
        _ if name.ends_with("Synchronize") => Role::Synchronize,
        _ if name.starts_with("Memcpy") && !name.contains("Async") => Role::Synchronize,
        _ => Role::Other,
    }
}
