//! Users' text, made safe for every back end: no NUL inside, one at the end, and a bounded length.

use super::thread::Busy;
use std::ffi::CStr;
use std::fmt::{self, Write};

/// The most bytes of one text. nsys drops an event whose name passes 65,284 bytes, and its pop then
/// closes the wrong range.
pub const LIMIT: usize = 65_000;
const CUT: char = '…';

/// A text with its closing NUL.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Clean<'a>(&'a str);

impl<'a> Clean<'a> {
    pub const EMPTY: Self = Self("\0");

    #[inline]
    pub fn as_str(self) -> &'a str {
        &self.0[..self.0.len() - 1]
    }

    #[inline]
    pub fn as_c_str(self) -> &'a CStr {
        // SAFETY: only this module makes a `Clean`, with exactly one NUL, at the end. Looking for it
        // again cost a fifth of a formatted mark.
        unsafe { CStr::from_bytes_with_nul_unchecked(self.0.as_bytes()) }
    }

    pub fn leak(self) -> Clean<'static> {
        if self == Self::EMPTY { Clean::EMPTY } else { Clean(Box::leak(self.0.into())) }
    }
}

/// Prints at most so many bytes of a text, with a sign if that is not all.
pub struct Cut<'a>(pub &'a str, pub usize);

impl fmt::Display for Cut<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(text, bytes) = *self;
        if text.len() <= bytes {
            return f.write_str(text);
        }
        let start = (0..=bytes.saturating_sub(CUT.len_utf8())).rev().find_map(|end| text.get(..end));
        write!(f, "{}{CUT}", start.unwrap_or_default())
    }
}

/// One text of its own.
#[derive(Clone)]
pub struct Owned(Texts, Piece);

impl Owned {
    pub fn new(text: fmt::Arguments<'_>) -> Self {
        let mut texts = Texts::default();
        let piece = texts.add(text);
        Self(texts, piece)
    }

    pub fn get(&self) -> Clean<'_> {
        self.0.get(self.1)
    }
}

/// Where a text lies in its [`Texts`].
#[derive(Clone, Copy)]
pub struct Piece(usize, usize);

/// Several texts in one buffer that is used again and again.
#[derive(Clone, Default)]
pub struct Texts(String);

impl Texts {
    #[inline]
    pub fn clear(&mut self) {
        self.0.clear();
    }

    /// Becomes a copy of `other`, in which its pieces are valid.
    #[inline]
    pub fn copy(&mut self, other: &Self) {
        self.clear();
        if !other.0.is_empty() {
            self.reserve(other.0.len());
            self.0.push_str(&other.0);
        }
    }

    #[inline]
    pub fn get(&self, piece: Piece) -> Clean<'_> {
        Clean(&self.0[piece.0..piece.1])
    }

    /// May run the user's `Display` code, and unwind if that panics.
    #[inline]
    pub fn add(&mut self, text: fmt::Arguments<'_>) -> Piece {
        let start = self.0.len();
        let mut writer = Writer { texts: self, start, full: false };
        // What was written before an error stands.
        let _ = writer.write_fmt(text);
        self.reserve(1);
        self.0.push('\0');
        Piece(start, self.0.len())
    }

    #[inline]
    fn reserve(&mut self, bytes: usize) {
        if self.0.capacity() - self.0.len() < bytes {
            // An annotated allocator must not come back here.
            let _busy = Busy::enter();
            self.0.reserve(bytes.max(256));
        }
    }
}

struct Writer<'a> {
    texts: &'a mut Texts,
    start: usize,
    full: bool,
}

impl Writer<'_> {
    #[cold]
    fn write_awkward(&mut self, text: &str) {
        for c in text.chars().map(|c| if c == '\0' { '␀' } else { c }) {
            if self.full {
                return;
            }
            self.texts.reserve(8);
            let buffer = &mut self.texts.0;
            buffer.push(c);
            if buffer.len() - self.start > LIMIT {
                while buffer.len() - self.start > LIMIT - CUT.len_utf8() {
                    buffer.pop();
                }
                buffer.push(CUT);
                self.full = true;
            }
        }
    }
}

impl Write for Writer<'_> {
    /// Never fails: some `Display` code panics if its writer does.
    #[inline]
    fn write_str(&mut self, text: &str) -> fmt::Result {
        if self.full || self.texts.0.len() - self.start + text.len() > LIMIT || text.as_bytes().contains(&0) {
            self.write_awkward(text);
        } else {
            self.texts.reserve(text.len());
            self.texts.0.push_str(text);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_text_is_cut_visibly_at_a_character() {
        for (filler, offset) in
            ["a", "é", "語", "🦀", "\0"].into_iter().flat_map(|c| (0..4).map(move |n| (c, n)))
        {
            let text =
                Owned::new(format_args!("{}{}{}", "x".repeat(offset), filler.repeat(LIMIT), "y".repeat(2)));
            let text = text.get();
            assert!((LIMIT - 3..=LIMIT).contains(&text.as_str().len()));
            assert!(text.as_str().ends_with(&format!("{}…", filler.replace('\0', "␀"))));
            assert_eq!(text.as_c_str().to_str(), Ok(text.as_str()));
        }
    }

    #[test]
    fn text_at_the_limit_is_whole() {
        let whole = "a".repeat(LIMIT);
        assert_eq!(Owned::new(format_args!("{whole}")).get().as_str(), whole);
        assert_eq!(Owned::new(format_args!("a\0b")).get().as_str(), "a␀b");
    }
}
