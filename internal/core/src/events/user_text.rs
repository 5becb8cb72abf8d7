//! Formatting of text with the user's `Display` code.

use crate::text::CleanString;
use crate::thread;
use crate::unwind::catch_panic;
use gpu_annotate_sys::os;
use std::fmt::Arguments;

/// Formats the user's text, catching any panic and preserving `errno`. Returns `None` on a thread
/// that is inside the library.
pub fn format_text(text: Arguments<'_>) -> Option<CleanString> {
    (!thread::is_inside()).then(|| format_text_reentrant(text))
}

/// Like [`format_text`], but also works inside the library, for queries that a sink may make.
pub fn format_text_reentrant(text: Arguments<'_>) -> CleanString {
    let errno = os::ErrorSlot::of_this_thread();
    let code = errno.get();
    let mut formatted = None;
    catch_panic(|| formatted = Some(CleanString::new(text)));
    errno.set(code);
    formatted.unwrap_or_else(|| CleanString::of(PANICKED))
}

/// The replacement for a text whose `Display` code panicked.
pub const PANICKED: &str = "(panicked while formatting)";
