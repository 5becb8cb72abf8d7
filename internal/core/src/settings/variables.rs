//! The environment variables, read once.

use super::filter::Filter;
use super::size;
use super::words::{Complain, switch, trim};
use gpu_annotate_types::readable::Escaped;
use std::ffi::OsString;

#[derive(Default)]
pub struct Settings {
    pub request: Request,
    pub filter: Filter,
    pub sync: bool,
    pub output: Option<OsString>,
    /// `GPU_ANNOTATE_LIMIT` in bytes. It is never zero.
    pub limit: Option<u64>,
    /// `GPU_ANNOTATE_SIGNAL`, as a number or as an upper-case name without `SIG`.
    pub signal: Option<String>,
    pub roctx_library: Option<OsString>,
}

/// The words that `GPU_ANNOTATE` contains.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Request {
    pub off: bool,
    /// Attach to whichever vendor's profiler launched the program.
    pub auto: bool,
    /// Attach to any vendor, with or without a sign of its profiler.
    pub on: bool,
    pub nvtx: bool,
    pub roctx: bool,
    pub trace: bool,
    pub summary: bool,
    pub tree: bool,
    pub standby: bool,
    pub ring: bool,
    pub kernels: bool,
    /// Trace every node of every graph replay, instead of a sample of the replays.
    pub nodes: bool,
    /// Record CUDA's allocations.
    pub memory: bool,
}

impl Settings {
    /// Returns a message that lists the filter's rules which have matched nothing, if there are
    /// any.
    pub fn unmatched_rules(&self) -> Option<String> {
        let rules = self.filter.unmatched();
        (!rules.is_empty()).then(|| {
            format!(
                "GPU_ANNOTATE_FILTER: nothing has matched {}; a rule names a domain, a crate, a path such as app::io or Model::*, or a name from the summary",
                Escaped(&rules.join(", "), 1000)
            )
        })
    }

    /// Reads the remaining variables. It allocates nothing if none is set.
    pub fn read_for(request: Request, complain: Complain<'_>) -> Self {
        if request.off {
            return Self {
                request,
                ..Self::default()
            };
        }
        let output = path("GPU_ANNOTATE_OUTPUT");
        if output.is_some() && !request.may_write_files() {
            complain(format_args!(
                "GPU_ANNOTATE_OUTPUT is set, but no file was asked for; add `trace` to GPU_ANNOTATE, as in GPU_ANNOTATE=trace"
            ));
        }
        Self {
            request,
            filter: Filter::parse(&text("GPU_ANNOTATE_FILTER"), complain),
            sync: sync(&text("GPU_ANNOTATE_SYNC"), complain),
            output,
            limit: limit(&text("GPU_ANNOTATE_LIMIT"), complain),
            signal: signal(&text("GPU_ANNOTATE_SIGNAL")),
            roctx_library: path("GPU_ANNOTATE_ROCTX_LIB"),
        }
    }
}

impl Request {
    pub fn read(complain: Complain<'_>) -> Self {
        Self::parse(&text("GPU_ANNOTATE"), complain)
    }

    pub fn parse(text: &str, complain: Complain<'_>) -> Self {
        let mut request = Self::default();
        let is_separator = |c: char| c.is_whitespace() || ",;+|".contains(c);
        for word in text.split(is_separator).map(trim) {
            if word.is_empty() {
                continue;
            }
            match request.flag(word) {
                Some(flag) => *flag = true,
                None => complain(format_args!(
                    "GPU_ANNOTATE: ignoring the unknown word {word:?}; use off, on, or a list of auto, nvtx, roctx, standby, ring, kernels, nodes, memory, tree, trace and summary"
                )),
            }
        }
        if request.off {
            return Self {
                off: true,
                ..Self::default()
            };
        }
        let has_details = request.nodes || request.memory;
        if has_details && request.wants_recorder() && !request.kernels {
            complain(format_args!(
                "GPU_ANNOTATE: `nodes` and `memory` have no effect on the recorder without `kernels`; add that word"
            ));
        }
        // These two words choose no listener, so they leave the default in place.
        let listeners = Self {
            nodes: false,
            memory: false,
            ..request
        };
        request.auto |= request.on || listeners == Self::default();
        request
    }

    fn flag(&mut self, word: &str) -> Option<&mut bool> {
        Some(match (switch(word), word.to_lowercase().as_str()) {
            (Some(true), _) => &mut self.on,
            (Some(false), _) => &mut self.off,
            (_, "auto") => &mut self.auto,
            (_, "nvtx") => &mut self.nvtx,
            (_, "roctx") => &mut self.roctx,
            (_, "trace") => &mut self.trace,
            (_, "summary") => &mut self.summary,
            (_, "tree") => &mut self.tree,
            (_, "standby") => &mut self.standby,
            (_, "ring") => &mut self.ring,
            (_, "kernels") => &mut self.kernels,
            (_, "nodes") => &mut self.nodes,
            (_, "memory") => &mut self.memory,
            _ => return None,
        })
    }

    /// Returns whether the request has any word that needs the built-in recorder.
    pub fn wants_recorder(&self) -> bool {
        self.may_write_files() || self.summary || self.tree || self.kernels
    }

    fn may_write_files(&self) -> bool {
        self.trace || self.standby || self.ring
    }
}

fn sync(text: &str, complain: Complain<'_>) -> bool {
    let choice = switch(text);
    if choice.is_none() && !text.is_empty() {
        complain(format_args!(
            "GPU_ANNOTATE_SYNC: ignoring {text:?}; use 1 or 0"
        ));
    }
    choice == Some(true)
}

fn limit(text: &str, complain: Complain<'_>) -> Option<u64> {
    if is_empty_or_off(text) || text.eq_ignore_ascii_case("unlimited") {
        return None;
    }
    let bytes = size::parse(text);
    if bytes.is_none() {
        complain(format_args!(
            "GPU_ANNOTATE_LIMIT: ignoring {text:?}, which is no size; write one such as 64M or 1.5GB"
        ));
    }
    bytes
}

/// Normalizes a signal's name. It accepts what `kill` does: `USR1`, `sigusr1`, `-USR1` or `10`.
fn signal(text: &str) -> Option<String> {
    if is_empty_or_off(text) {
        return None;
    }
    let name = text.trim_start_matches('-').to_uppercase();
    Some(name.strip_prefix("SIG").unwrap_or(&name).to_owned())
}

fn is_empty_or_off(text: &str) -> bool {
    text.is_empty() || switch(text) == Some(false)
}

/// Returns a variable's trimmed value, which is empty if the variable is unset.
fn text(variable: &str) -> String {
    let value = std::env::var_os(variable).unwrap_or_default();
    trim(&value.to_string_lossy()).to_owned()
}

/// Returns the path that a variable holds, unless it is unset or empty.
pub fn path(variable: &str) -> Option<OsString> {
    let value = std::env::var_os(variable)?;
    let value = match value.to_str() {
        Some(text) => trim(text).into(),
        None => value,
    };
    (!value.is_empty()).then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Request, usize) {
        let mut complaints = 0;
        (Request::parse(text, &mut |_| complaints += 1), complaints)
    }

    #[test]
    fn requests_mean_what_the_user_meant() {
        let none = Request::default();
        for text in ["", " ", "\"\"", ",", "AUTO"] {
            assert_eq!(parse(text), (Request { auto: true, ..none }, 0), "{text}");
        }
        for text in ["off", "0", "'False'", "no\r", "trace,off"] {
            assert_eq!(parse(text), (Request { off: true, ..none }, 0), "{text}");
        }
        for text in ["1", "On", "true"] {
            assert_eq!(
                parse(text),
                (
                    Request {
                        on: true,
                        auto: true,
                        ..none
                    },
                    0
                ),
                "{text}"
            );
        }
        for text in [
            "trace,summary",
            " \"Trace , SUMMARY,,\" ",
            "'trace' 'summary'",
            "summary;trace",
        ] {
            assert_eq!(
                parse(text),
                (
                    Request {
                        trace: true,
                        summary: true,
                        ..none
                    },
                    0
                ),
                "{text}"
            );
        }
        assert_eq!(parse("tarce,nvtx"), (Request { nvtx: true, ..none }, 1));
        assert_eq!(parse("tarce"), (Request { auto: true, ..none }, 1));
    }

    #[test]
    fn each_word_of_the_recorder_asks_for_its_feature() {
        for (word, writes) in [
            ("tree", false),
            ("kernels", false),
            ("Standby", true),
            ("ring", true),
        ] {
            let (request, complaints) = parse(word);
            assert!(request.wants_recorder() && !request.auto, "{word}");
            assert_eq!((request.may_write_files(), complaints), (writes, 0));
        }
    }

    #[test]
    fn nodes_and_memory_refine_kernels_and_choose_no_listener() {
        let (request, complaints) = parse("trace,kernels,Nodes,memory");
        assert!(request.nodes && request.memory && !request.auto && complaints == 0);
        let (request, complaints) = parse("nodes,memory");
        assert!(request.auto && !request.wants_recorder() && complaints == 0);
        assert_eq!(parse("trace,memory").1, 1);
    }

    #[test]
    fn a_signal_has_one_name() {
        for text in ["USR1", "usr1", "SIGUSR1", "-SigUsr1"] {
            assert_eq!(signal(text).as_deref(), Some("USR1"));
        }
        assert_eq!(signal("-10").as_deref(), Some("10"));
        assert_eq!([signal(""), signal("none")], [None, None]);
    }

    /// Parsing ends on any text, case and padding change nothing, and a printed filter parses to
    /// itself.
    #[test]
    fn any_text_parses() {
        let pieces = [
            "off", "1", "trace", "Debug", "io", "a::b", "=", "=", ",", ",", ";", " ", "\"", "'",
            "é", "İ", "\n", "-", "::", "*",
        ];
        let rounds = std::env::var("FUZZ_ROUNDS").map_or(20_000, |rounds| rounds.parse().unwrap());
        let mut random = fastrand::Rng::with_seed(1);
        let printed = |text: &str| {
            let filter = Filter::parse(text, &mut |_| {});
            filter.finest("io", "a::b", "é::");
            filter.to_string().to_lowercase()
        };
        for _ in 0..rounds {
            let text: String = (0..random.usize(..10))
                .map(|_| pieces[random.usize(..pieces.len())])
                .collect();
            let dressed = format!(" \"{}\"\r\n", text.to_ascii_uppercase());
            assert_eq!(parse(&text), parse(&dressed), "{text:?}");
            assert_eq!(size::parse(&text), size::parse(&text.to_ascii_uppercase()));
            let filter = printed(&text);
            assert_eq!(filter, printed(&dressed), "{text:?}");
            assert_eq!(filter, printed(&filter), "{text:?}");
        }
    }
}
