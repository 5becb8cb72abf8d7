//! Users' text, made safe for every back end: no NUL inside, one at the end, and a bounded length.

use crate::thread::ReentryGuard;
use std::ffi::CStr;
use std::fmt::{self, Write};
use std::mem::MaybeUninit;

/// Maximum size of one text in bytes. nsys drops a push whose name exceeds 65,284 bytes, and its
/// pop then closes the wrong range.
pub const LIMIT: usize = 65_000;
const ELLIPSIS: char = '…';
/// Enough NULs to pad a text to a whole number of words.
const NULS: [u8; 8] = [0; 8];
/// A string below this length is copied byte by byte, which is faster than calling `memcpy`.
const SHORT: usize = 16;

/// A UTF-8 string of bounded length that ends in its only NUL.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct CleanStr<'a>(&'a str);

impl<'a> CleanStr<'a> {
    pub const EMPTY: Self = Self("\0");
    pub const FLOW: Self = Self("flow\0");
    pub const FLOW_ALIAS: Self = Self("_flow\0");

    /// # Safety
    /// `bytes` must be what one [`TextWriter`] appended, up to and including the first NUL.
    #[inline]
    pub unsafe fn from_written(bytes: &'a [u8]) -> Self {
        // SAFETY: a writer appends whole characters only.
        Self(unsafe { std::str::from_utf8_unchecked(bytes) })
    }

    #[inline]
    pub fn as_str(self) -> &'a str {
        // SAFETY: the last byte is a NUL. A checked slice took a third of the time of reading a
        // text.
        unsafe { self.0.get_unchecked(..self.0.len() - 1) }
    }

    #[inline]
    pub fn is_empty(self) -> bool {
        self.0.len() == 1
    }

    #[inline]
    pub fn as_c_str(self) -> &'a CStr {
        // SAFETY: there is exactly one NUL, at the end. The safe function would search the text
        // again at every event.
        unsafe { CStr::from_bytes_with_nul_unchecked(self.0.as_bytes()) }
    }

    pub fn leak(self) -> CleanStr<'static> {
        if self.is_empty() {
            return CleanStr::EMPTY;
        }
        CleanStr(Box::leak(self.0.into()))
    }
}

/// A [`CleanStr`] that owns its bytes.
#[derive(Clone)]
pub struct CleanString(Vec<u8>);

impl CleanString {
    /// Formats a text. This may run the user's `Display` code, and unwinds if that panics.
    pub fn new(text: fmt::Arguments<'_>) -> Self {
        let mut bytes = Vec::new();
        let mut writer = TextWriter::new(&mut bytes);
        writer.format(text);
        let length = writer.finish();
        bytes.truncate(length.unwrap_or(0));
        Self(bytes)
    }

    pub fn of(text: &str) -> Self {
        Self::new(format_args!("{text}"))
    }

    pub fn get(&self) -> CleanStr<'_> {
        if self.0.is_empty() {
            return CleanStr::EMPTY;
        }
        // SAFETY: one writer appended all of them.
        unsafe { CleanStr::from_written(&self.0) }
    }
}

/// Displays at most the given number of bytes of a text. A truncated text ends in `…`.
pub struct Cut<'a>(pub &'a str, pub usize);

impl fmt::Display for Cut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(text, bytes) = *self;
        if text.len() <= bytes {
            return f.write_str(text);
        }
        let kept = start_of(text, bytes.saturating_sub(ELLIPSIS.len_utf8()));
        write!(f, "{kept}{ELLIPSIS}")
    }
}

/// Appends one text to a buffer.
pub struct TextWriter<'a> {
    bytes: &'a mut Vec<u8>,
    start: usize,
    /// The remaining space. It starts one character above the limit, so that a text that is too
    /// long can be distinguished from one that just fits.
    room: usize,
    may_have_nul: bool,
}

impl<'a> TextWriter<'a> {
    #[inline]
    pub fn new(bytes: &'a mut Vec<u8>) -> Self {
        Self {
            start: bytes.len(),
            bytes,
            room: LIMIT + 4,
            may_have_nul: false,
        }
    }

    #[inline]
    pub fn push(&mut self, text: &str) {
        let (end, spare) = (
            self.bytes.len() + text.len(),
            self.bytes.spare_capacity_mut(),
        );
        let is_short = text.len() < SHORT && text.len() <= spare.len().min(self.room);
        let copy = |(place, byte): (&mut MaybeUninit<u8>, u8)| *place.write(byte) != 0;
        if !(is_short && spare.iter_mut().zip(text.bytes()).all(copy)) {
            return self.push_any(text);
        }
        // SAFETY: all bytes up to there have been written. With `memcpy` and a search for NULs
        // afterwards, a formatted name took a tenth longer.
        unsafe { self.bytes.set_len(end) };
        self.room -= text.len();
    }

    #[inline(never)]
    fn push_any(&mut self, text: &str) {
        self.may_have_nul = true;
        match self.room.checked_sub(text.len()) {
            Some(room) if append(self.bytes, text.as_bytes()) => self.room = room,
            _ => self.fill(text),
        }
    }

    #[cold]
    fn fill(&mut self, text: &str) {
        let room = std::mem::take(&mut self.room);
        append(self.bytes, start_of(text, room.min(text.len())).as_bytes());
    }

    /// Appends formatted text, which may run the user's `Display` code. Output before an error is
    /// kept.
    #[inline]
    pub fn format(&mut self, text: fmt::Arguments<'_>) {
        let _ = fmt::write(self, text);
    }

    /// Appends a word of NULs, and returns the text's length including one NUL. Returns `None` if
    /// memory ran out.
    #[inline]
    pub fn finish(self) -> Option<usize> {
        let (bytes, start) = (self.bytes, self.start);
        let length = bytes.len() - start;
        append(bytes, &NULS).then_some(())?;
        // SAFETY: there is a NUL at the end. This one search by libc takes 13 instructions for a
        // short name; `contains` on each piece took about 90.
        let before_nul =
            || unsafe { CStr::from_ptr(bytes.as_ptr().add(start).cast()) }.count_bytes();
        if self.may_have_nul && before_nul() < length || length > LIMIT {
            return Some(repair(bytes, start, length) + 1);
        }
        Some(length + 1)
    }
}

impl Write for TextWriter<'_> {
    /// This never fails, because some `Display` code panics if its writer does.
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push(text);
        Ok(())
    }
}

/// Replaces the NULs in the buffer's last text, and truncates it to the limit. Returns its new
/// length.
#[cold]
fn repair(bytes: &mut Vec<u8>, start: usize, length: usize) -> usize {
    let _inside = ReentryGuard::enter();
    let text = String::from_utf8_lossy(&bytes[start..][..length]).replace('\0', "␀");
    let text = Cut(&text, LIMIT).to_string();
    bytes.splice(start..start + length, text.bytes());
    text.len()
}

/// Appends bytes to a buffer. Returns `false` if memory ran out.
#[inline(always)]
pub fn append(bytes: &mut Vec<u8>, more: &[u8]) -> bool {
    #[cold]
    fn grow_and_append(bytes: &mut Vec<u8>, more: &[u8]) -> bool {
        // An annotated allocator must not re-enter this function.
        let _inside = ReentryGuard::enter();
        let has_room = bytes.try_reserve(more.len() + 64).is_ok();
        if has_room {
            bytes.extend_from_slice(more);
        }
        has_room
    }
    if bytes.capacity() - bytes.len() < more.len() {
        return grow_and_append(bytes, more);
    }
    bytes.extend_from_slice(more);
    true
}

/// Returns the longest prefix of whole characters that fits in `bytes`.
fn start_of(text: &str, bytes: usize) -> &str {
    let start = (0..=bytes).rev().find_map(|end| text.get(..end));
    start.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_visibly_at_a_character() {
        for (filler, offset) in ["a", "é", "語", "🦀", "\0"]
            .into_iter()
            .flat_map(|c| (0..4).map(move |n| (c, n)))
        {
            let text = CleanString::new(format_args!(
                "{}{}{}",
                "x".repeat(offset),
                filler.repeat(LIMIT),
                "y".repeat(2)
            ));
            let text = text.get();
            assert!((LIMIT - 3..=LIMIT).contains(&text.as_str().len()));
            assert!(
                text.as_str()
                    .ends_with(&format!("{}…", filler.replace('\0', "␀")))
            );
            assert_eq!(text.as_c_str().to_str(), Ok(text.as_str()));
        }
    }

    #[test]
    fn one_character_too_many_is_seen_in_any_piece() {
        for (short, last) in
            (0..4).flat_map(|short| ["a", "é", "語", "🦀"].map(|last| (short, last)))
        {
            let first = "x".repeat(LIMIT - short);
            let text = CleanString::new(format_args!("{first}{last}"));
            assert!(
                text.get()
                    .as_str()
                    .ends_with(if last.len() > short { "x…" } else { last })
            );
        }
    }

    #[test]
    fn a_nul_is_replaced_anywhere_in_pieces_of_any_length() {
        for (before, after) in (0..20).flat_map(|before| (0..20).map(move |after| (before, after)))
        {
            let (before, after) = ("a".repeat(before), "b".repeat(after));
            let piece = format!("{before}\0{after}");
            let text = CleanString::new(format_args!("{after}{piece}{before}"));
            let expected = format!("{after}{before}␀{after}{before}");
            assert_eq!(text.get().as_str(), expected);
        }
    }

    #[test]
    fn text_at_the_limit_is_whole() {
        let whole = "a".repeat(LIMIT);
        assert_eq!(
            CleanString::new(format_args!("{whole}")).get().as_str(),
            whole
        );
        assert_eq!(CleanString::new(format_args!("a\0b")).get().as_str(), "a␀b");
    }
}
