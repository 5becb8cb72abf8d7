//! Readable names for what a device ran.

use cpp_demangle::{DemangleOptions, Symbol};
use gpu_annotate_sys::cupti::abi;
use std::collections::{HashMap, HashSet};
use std::sync::Arc;

/// Once the symbols that are remembered have this many bytes, all are forgotten.
const MOST_BYTES: usize = 4 << 20;

/// Demangling takes far longer than the rest of a record, so each symbol's name is kept.
#[derive(Default)]
pub struct KernelNames {
    by_symbol: HashMap<Box<[u8]>, Arc<str>>,
    taken: HashSet<Arc<str>>,
    bytes: usize,
}

impl KernelNames {
    /// The kernel's path and template arguments. An overload of a kernel that came before has its
    /// parameters too, so that different code has different rows.
    pub fn of(&mut self, symbol: &[u8]) -> Arc<str> {
        if let Some(name) = self.by_symbol.get(symbol) {
            return name.clone();
        }
        if self.bytes > MOST_BYTES {
            *self = Self::default();
        }
        let with_parameters = DemangleOptions::new()
            .no_return_type()
            .hide_expression_literal_types();
        let mut name = demangle(symbol, &with_parameters.no_params());
        if self.taken.contains(&name) {
            name = demangle(symbol, &with_parameters);
        }
        self.bytes += symbol.len() + name.len();
        self.taken.insert(name.clone());
        self.by_symbol.insert(symbol.into(), name.clone());
        name
    }
}

fn demangle(symbol: &[u8], options: &DemangleOptions) -> Arc<str> {
    if symbol.is_empty() {
        return "unnamed kernel".into();
    }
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

/// CUDA's arrays lie on the device, and are named so.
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
        let mut names = KernelNames::default();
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
            assert_eq!(&*names.of(symbol.as_bytes()), name);
        }
    }

    #[test]
    fn memory_is_bounded_however_many_kernels_are_generated() {
        let mut names = KernelNames::default();
        let padding = "x".repeat(10_000);
        for index in 0..1000 {
            names.of(format!("{padding}{index}").as_bytes());
        }
        assert!(names.by_symbol.len() * padding.len() <= MOST_BYTES);
    }
}
