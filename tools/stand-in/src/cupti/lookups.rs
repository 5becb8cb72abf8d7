//! CUPTI's functions that only answer a question: names, ids, and the next record of a buffer.

use super::callbacks::RUNTIME;
use super::status::{INVALID_KIND, NO_MORE_RECORDS, SUCCESS, Status, answer};
use crate::handles::{self, Handle, Object};
use crate::record::size_of_kind;
use crate::settings::{self, RELEASE};
use crate::text::intern;
use std::collections::BTreeMap;
use std::ffi::{CStr, c_char, c_void};
use std::sync::{LazyLock, Mutex};

/// The names of the API callbacks that a source can announce, by domain and id.
static NAMES: Mutex<BTreeMap<(u32, u32), &CStr>> = Mutex::new(BTreeMap::new());

/// Makes `cuptiGetCallbackName` know a function. For the runtime, CUPTI appends the release that
/// introduced the function. Logs lack that, so all get the first release's.
pub fn register_name(domain: u32, id: u32, function: &str) {
    let suffix = if domain == RUNTIME { "_v3020" } else { "" };
    let mut names = NAMES.lock().unwrap();
    let name = || intern(&format!("{function}{suffix}"));
    names.entry((domain, id)).or_insert_with(name);
}

/// Looks a function up in the real CUPTI, if a test has named one.
///
/// # Safety
/// `F` is the function's pointer type.
unsafe fn real<F>(name: &CStr) -> Option<F> {
    let path = intern(&settings::real_cupti()?);
    // SAFETY: the path names NVIDIA's library, and the caller vouches for the type.
    unsafe {
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        assert!(!library.is_null(), "cannot load {path:?}");
        std::mem::transmute_copy::<*mut c_void, Option<F>>(&libc::dlsym(library, name.as_ptr()))
    }
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetCallbackName(domain: u32, id: u32, name: &mut *const c_char) -> Status {
    type GetName = extern "C" fn(u32, u32, &mut *const c_char) -> Status;
    // SAFETY: the type is that of the header.
    static REAL: LazyLock<Option<GetName>> =
        LazyLock::new(|| unsafe { real(c"cuptiGetCallbackName") });
    if let Some(real) = *REAL {
        return real(domain, id, name);
    }
    let known = NAMES.lock().unwrap().get(&(domain, id)).copied();
    answer(name, known.map(CStr::as_ptr))
}

/// # Safety
/// `buffer` has `size` bytes, and `position` is null or the result of the previous call.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuptiActivityGetNextRecord(
    buffer: *const u8,
    size: usize,
    position: &mut *const u8,
) -> Status {
    type Next = unsafe extern "C" fn(*const u8, usize, &mut *const u8) -> Status;
    // SAFETY: the type is that of the header.
    static REAL: LazyLock<Option<Next>> =
        LazyLock::new(|| unsafe { real(c"cuptiActivityGetNextRecord") });
    if let Some(real) = *REAL {
        // SAFETY: the real function has the same requirements.
        return unsafe { real(buffer, size, position) };
    }
    // SAFETY: the caller vouches for the size.
    let bytes = unsafe { std::slice::from_raw_parts(buffer, size) };
    let size_at = |offset: usize| size_of_kind(u32::from_ne_bytes(*bytes[offset..].first_chunk()?));
    let next = match position.addr().checked_sub(buffer.addr()) {
        Some(previous) => previous + size_at(previous).unwrap(),
        None => 0,
    };
    if next >= size {
        return NO_MORE_RECORDS;
    }
    if size_at(next).is_none() {
        return INVALID_KIND;
    }
    *position = &bytes[next];
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetVersion(version: &mut u32) -> Status {
    answer(version, Some([18, 28, 130_001][*RELEASE as usize - 11]))
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetResultString(result: Status, name: &mut *const c_char) -> Status {
    let known = match result {
        0 => Some(c"CUPTI_SUCCESS"),
        1 => Some(c"CUPTI_ERROR_INVALID_PARAMETER"),
        2 => Some(c"CUPTI_ERROR_INVALID_DEVICE"),
        15 => Some(c"CUPTI_ERROR_NOT_INITIALIZED"),
        35 => Some(c"CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        _ => None,
    };
    answer(name, known.map(CStr::as_ptr))
}

fn answer_with_id(output: &mut u32, object: Object, handle: Handle) -> Status {
    answer(output, object.id(handle).map(|id| id as u32))
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetContextId(context: Handle, id: &mut u32) -> Status {
    answer_with_id(id, Object::Context, context)
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetDeviceId(context: Handle, id: &mut u32) -> Status {
    answer(id, handles::device_of(context))
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetGraphId(graph: Handle, id: &mut u32) -> Status {
    answer_with_id(id, Object::Graph, graph)
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetGraphExecId(executable: Handle, id: &mut u32) -> Status {
    answer_with_id(id, Object::Executable, executable)
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetGraphNodeId(node: Handle, id: &mut u64) -> Status {
    answer(id, Object::Node.id(node))
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetStreamId(_context: Handle, stream: Handle, id: &mut u32) -> Status {
    *id = handles::stream_id(stream).expect("CUPTI crashes on a handle that is no stream");
    SUCCESS
}

#[unsafe(no_mangle)]
extern "C" fn cuptiGetStreamIdEx(context: Handle, stream: Handle, _: u8, id: &mut u32) -> Status {
    cuptiGetStreamId(context, stream, id)
}
