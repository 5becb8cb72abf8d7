//! C strings that last as long as the process, as CUPTI's names do.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};
use std::sync::Mutex;

/// Returns the one permanent copy of `text`, cut at its first NUL. CUPTI also shares a kernel's name
/// among all its records.
pub fn intern(text: &str) -> &'static CStr {
    static KNOWN: Mutex<BTreeMap<String, &CStr>> = Mutex::new(BTreeMap::new());
    let text = text.split('\0').next().unwrap_or_default();
    let mut known = KNOWN.lock().unwrap();
    if let Some(copy) = known.get(text) {
        return copy;
    }
    let copy = Box::leak(CString::new(text).unwrap().into_boxed_c_str());
    known.insert(text.into(), copy);
    copy
}
