//! The ROCTX receiver, which sends a label's events as text.

use super::pauses::Pauses;
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::events::values::{Role, Values};
use gpu_annotate_core::fork::is_forked_child;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::pause::HeardPushes;
use gpu_annotate_core::text::CleanString;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_sys::roctx::Roctx;
use smallvec::SmallVec;
use std::cell::RefCell;
use std::ffi::{CStr, CString};
use std::mem::ManuallyDrop;

/// The token of a range that began during a pause, and so was not sent.
const NOT_SENT: u64 = u64::MAX;

/// The names of the open start/end ranges that are sent as two marks, by id.
static MARKED_RANGES: Lock<Map<u64, String>> = Lock::new(map::empty());

thread_local! {
    /// Which of this thread's open pushes the tool received. A pop without a push can abort the
    /// tool. This has no destructor and never allocates, so it works wherever an annotation can be.
    static OPEN: RefCell<ManuallyDrop<HeardPushes>> = const {
        RefCell::new(ManuallyDrop::new(HeardPushes::none()))
    };
}

/// Forgets this thread's open pushes in a forked child, whose tool may not know the parent's
/// ranges.
pub fn forget_open_pushes() {
    OPEN.set(ManuallyDrop::new(HeardPushes::none()));
}

/// The ROCTX library, and the workarounds that the tool behind it needs.
pub struct AmdTool {
    pub roctx: Roctx,
    /// `None` for the old library, which cannot pause.
    pub pauses: Option<Pauses>,
    /// Whether a start/end range is sent as two marks. rocprof-sys keeps such ranges on a stack for
    /// each thread: it swaps the names of overlapping ones, and aborts at a stop on another thread.
    pub ranges_as_marks: bool,
}

pub struct TextReceiver {
    tool: &'static AmdTool,
    /// The prefix `domain:`, or an empty string in the default domain.
    prefix: String,
    /// The label's name, with the prefix.
    static_text: CString,
    /// Whether the tool receives every push, so that pushes need no tracking. Only a pause or a
    /// fork can hide one from it.
    tool_gets_every_push: bool,
}

impl TextReceiver {
    pub fn new(tool: &'static AmdTool, label: &Label) -> Self {
        let prefix = match label.domain.name.as_str() {
            "" => String::new(),
            domain => format!("{domain}:"),
        };
        let static_text = CString::new(format!("{prefix}{}", label.text.as_str()));
        Self {
            tool,
            prefix,
            static_text: static_text.unwrap_or_default(),
            tool_gets_every_push: tool.pauses.is_none() && !is_forked_child(),
        }
    }

    #[inline(always)]
    fn with_text<R>(&self, values: Values<'_>, send: impl FnOnce(&CStr) -> R) -> R {
        if values.is_empty() {
            send(&self.static_text)
        } else {
            self.with_text_of_values(values, send)
        }
    }

    #[inline(never)]
    fn with_text_of_values<R>(&self, values: Values<'_>, send: impl FnOnce(&CStr) -> R) -> R {
        let names = values.filter(|(role, _)| *role == Role::Name);
        let Some(name) = names.last().and_then(|(_, name)| name.text()) else {
            return send(&self.static_text);
        };
        if self.prefix.is_empty() {
            return send(name.as_c_str());
        }
        let mut text = SmallVec::<[u8; 256]>::from_slice(self.prefix.as_bytes());
        text.extend_from_slice(name.as_c_str().to_bytes_with_nul());
        send(CStr::from_bytes_with_nul(&text).unwrap_or_default())
    }

    #[inline(always)]
    fn send_push(&self, values: Values<'_>) {
        self.with_text(values, |text| self.tool.roctx.push(text));
    }

    #[inline(never)]
    fn push_and_count(&self, values: Values<'_>) {
        let send = || {
            OPEN.with_borrow_mut(|open| open.push_heard());
            self.send_push(values);
        };
        let Some(pauses) = &self.tool.pauses else {
            return send();
        };
        let is_sent =
            OPEN.with_borrow(|open| open.has_room()) && pauses.unless_paused(send).is_some();
        if !is_sent {
            OPEN.with_borrow_mut(|open| open.push_unheard(1));
        }
    }

    #[inline(never)]
    fn pop_if_heard(&self) {
        if OPEN.with_borrow_mut(|open| open.pop()) {
            self.send_end(move || self.tool.roctx.pop());
        }
    }

    fn send_start(&self, text: &CStr) -> u64 {
        if !self.tool.ranges_as_marks {
            return self.tool.roctx.start(text);
        }
        let (id, name) = (unique_id(), text.to_string_lossy().into_owned());
        self.mark_edge(&name, "start", id);
        MARKED_RANGES.try_with(|open| open.insert(id, name));
        id
    }

    fn mark_edge(&self, name: &str, edge: &str, id: u64) {
        let text = CleanString::new(format_args!("{name} ({edge} {id})"));
        self.tool.roctx.mark(text.get().as_c_str());
    }

    #[inline(always)]
    fn send_end(&self, call: impl Fn()) {
        match &self.tool.pauses {
            Some(pauses) => pauses.end(call),
            None => call(),
        }
    }
}

impl Receiver for TextReceiver {
    fn mark(&self, _: &ThreadState, values: Values<'_>) {
        if !self.tool.pauses.as_ref().is_some_and(Pauses::is_paused) {
            self.with_text(values, |text| self.tool.roctx.mark(text));
        }
    }

    fn push(&self, _: &ThreadState, values: Values<'_>) {
        if self.tool_gets_every_push {
            self.send_push(values);
        } else {
            self.push_and_count(values);
        }
    }

    fn pop(&self, _: &ThreadState) {
        if self.tool_gets_every_push {
            self.tool.roctx.pop();
        } else {
            self.pop_if_heard();
        }
    }

    fn start(&self, _: &ThreadState, values: Values<'_>) -> u64 {
        let send = || self.with_text(values, |text| self.send_start(text));
        match &self.tool.pauses {
            Some(pauses) => pauses.unless_paused(send).unwrap_or(NOT_SENT),
            None => send(),
        }
    }

    fn end(&self, _: &ThreadState, id: u64) {
        if id == NOT_SENT {
            return;
        }
        if !self.tool.ranges_as_marks {
            self.send_end(|| self.tool.roctx.stop(id));
        } else if let Some(name) = MARKED_RANGES.try_with(|open| open.remove(&id)).flatten() {
            self.send_end(|| self.mark_edge(&name, "end", id));
        }
    }
}
