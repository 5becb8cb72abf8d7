//! Readable names for what a device ran.
//!
//! A record refers to its kernel by a number. The launching thread gets that number by storing the
//! mangled symbol, once for each kernel. Demangling is slow, and is left to the first decoder.

use cpp_demangle::{DemangleOptions, Symbol};
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_sys::cupti::abi;
use std::collections::HashSet;
use std::sync::Arc;

/// The most bytes that the stored symbols may have. Further kernels share one name.
const MAX_SYMBOL_BYTES: usize = 32 << 20;

/// The number of a kernel's symbol in this process.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct KernelId(pub u16);

static SYMBOLS: Lock<Symbols> = Lock::new(Symbols {
    ids: map::empty(),
    by_id: Vec::new(),
    bytes: 0,
});
static NAMES: Lock<Option<Demangler>> = Lock::new(None);

impl KernelId {
    /// Stands for a call that launches no kernel, and for a kernel that has no symbol.
    pub const NONE: Self = Self(0);
    /// Stands for all kernels that came after the table of symbols was full.
    const OVERFLOW: Self = Self(u16::MAX);

    /// Returns the symbol's number, storing the symbol if it is new.
    pub fn of(symbol: &[u8]) -> Self {
        static SAID: MessageOnce = MessageOnce::new();
        let id = SYMBOLS.with(|symbols| symbols.intern(symbol));
        if id == Self::OVERFLOW {
            SAID.say(format_args!(
                "the program has too many distinct kernels, so further ones are recorded as \"(other kernels)\""
            ));
        }
        id
    }

    /// Returns the kernel's demangled name.
    pub fn name(self) -> Arc<str> {
        if self == Self::NONE {
            return "unnamed kernel".into();
        }
        let index = usize::from(self.0) - 1;
        let Some(symbol) = SYMBOLS.with(|symbols| symbols.by_id.get(index).cloned()) else {
            return "(other kernels)".into();
        };
        NAMES.with(|names| names.get_or_insert_default().name_of(self, &symbol))
    }
}

#[derive(Default)]
struct Symbols {
    ids: Map<Arc<[u8]>, KernelId>,
    /// The symbols, starting with that of id 1.
    by_id: Vec<Arc<[u8]>>,
    bytes: usize,
}

impl Symbols {
    fn intern(&mut self, symbol: &[u8]) -> KernelId {
        if symbol.is_empty() {
            return KernelId::NONE;
        }
        if let Some(id) = self.ids.get(symbol) {
            return *id;
        }
        let id = KernelId(self.by_id.len() as u16 + 1);
        if id == KernelId::OVERFLOW || self.bytes + symbol.len() > MAX_SYMBOL_BYTES {
            return KernelId::OVERFLOW;
        }
        let symbol = Arc::<[u8]>::from(symbol);
        self.bytes += symbol.len();
        self.by_id.push(symbol.clone());
        self.ids.insert(symbol, id);
        id
    }
}

#[derive(Default)]
struct Demangler {
    by_id: Map<KernelId, Arc<str>>,
    taken: HashSet<Arc<str>>,
}

impl Demangler {
    /// Returns the kernel's path and template arguments. An overload of an earlier kernel has its
    /// parameters too, so that different code gets different rows.
    fn name_of(&mut self, id: KernelId, symbol: &[u8]) -> Arc<str> {
        if let Some(name) = self.by_id.get(&id) {
            return name.clone();
        }
        let with_parameters = DemangleOptions::new()
            .no_return_type()
            .hide_expression_literal_types();
        let mut name = demangle(symbol, &with_parameters.no_params());
        if self.taken.contains(&name) {
            name = demangle(symbol, &with_parameters);
        }
        self.taken.insert(name.clone());
        self.by_id.insert(id, name.clone());
        name
    }
}

fn demangle(symbol: &[u8], options: &DemangleOptions) -> Arc<str> {
    // Without this test, an `extern "C"` kernel named `f` would be read as the type `float`.
    let is_mangled = symbol.starts_with(b"_Z");
    if is_mangled {
        let parsed = Symbol::new(symbol).ok();
        if let Some(name) = parsed.and_then(|parsed| parsed.demangle_with_options(options).ok()) {
            return name.into();
        }
    }
    String::from_utf8_lossy(symbol).into()
}

/// Returns the name of a copy in this direction. CUDA's arrays count as device memory.
pub fn of_copy(direction: u8) -> &'static str {
    match direction {
        abi::HOST_TO_DEVICE | abi::HOST_TO_ARRAY => "copy host to device",
        abi::DEVICE_TO_HOST | abi::ARRAY_TO_HOST => "copy device to host",
        abi::DEVICE_TO_DEVICE
        | abi::DEVICE_TO_ARRAY
        | abi::ARRAY_TO_DEVICE
        | abi::ARRAY_TO_ARRAY => "copy device to device",
        abi::HOST_TO_HOST => "copy host to host",
        abi::PEER_TO_PEER => "copy peer to peer",
        _ => "copy",
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_readable_and_distinct() {
        for (symbol, name) in [
            ("ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn"),
            ("f", "f"),
            ("", "unnamed kernel"),
            ("_Zbroken", "_Zbroken"),
            ("_Z3addPfi", "add"),
            ("_Z3addPdi", "add(double*, int)"),
            ("_Z3addPfi", "add"),
            ("_ZN2nn6reduceIfLi256EEEvPT_", "nn::reduce<float, 256>"),
            (
                "_ZN2at6native29vectorized_elementwise_kernelILi4ENS0_11FillFunctorIfEENS_6detail5ArrayIPcLi1EEEEEviT0_T1_",
                "at::native::vectorized_elementwise_kernel<4, at::native::FillFunctor<float>, at::detail::Array<char*, 1> >",
            ),
        ] {
            assert_eq!(&*KernelId::of(symbol.as_bytes()).name(), name);
        }
    }

    #[test]
    fn memory_is_bounded_however_many_kernels_are_generated() {
        for (length, count) in [(10_000, 4000), (1, 70_000)] {
            let mut symbols = Symbols::default();
            let mut intern = |index| symbols.intern(format!("{index:length$}").as_bytes());
            let last = (0..count).map(&mut intern).fold(None, |_, id| Some(id));
            assert_eq!((intern(0), last), (KernelId(1), Some(KernelId::OVERFLOW)));
            assert!(symbols.bytes <= MAX_SYMBOL_BYTES);
        }
    }
}
