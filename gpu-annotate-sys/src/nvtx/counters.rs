//! The Counters extension.

use super::extension::{Extension, call};
use super::{Domain, Tool, abi};
use std::ffi::CStr;

static COUNTERS: Extension = Extension::new(abi::COUNTERS_MODULE, abi::COUNTERS_COMPAT, 0);

impl Tool {
    /// Registers a float or integer counter, and returns its id. Returns `None` if the tool has no
    /// counters.
    pub fn register_counter(
        self,
        domain: Domain,
        name: &CStr,
        unit: &CStr,
        float: bool,
    ) -> Option<u64> {
        if !self.accepts_definitions(domain, name) {
            return None;
        }
        let semantics = abi::CounterSemantics {
            size: size_of::<abi::CounterSemantics>() as u32,
            id: abi::COUNTER_SEMANTICS,
            version: abi::COUNTER_SEMANTICS_VERSION,
            next: 0,
            flags: 0,
            unit: unit.as_ptr(),
            numerator: 1,
            denominator: 1,
            limit_type: 0,
            min: 0,
            max: 0,
        };
        let attributes = abi::CounterAttributes {
            size: size_of::<abi::CounterAttributes>(),
            schema: if float { abi::TYPE_F64 } else { abi::TYPE_I64 },
            name: name.as_ptr(),
            description: 0,
            scope: 0,
            semantics: if unit.is_empty() {
                std::ptr::null()
            } else {
                &semantics
            },
            id: 0,
        };
        let id = call!(COUNTERS, abi::COUNTER_REGISTER, (domain.0 => usize, &attributes => &abi::CounterAttributes) -> u64);
        id.filter(|id| *id != 0)
    }

    /// Sends a sample of a counter that was registered for integers.
    #[inline]
    pub fn sample_i64(self, domain: Domain, counter: u64, value: i64) {
        call!(COUNTERS, abi::COUNTER_I64, (domain.0 => usize, counter => u64, value => i64));
    }

    /// Sends a sample of a counter that was registered for floats.
    #[inline]
    pub fn sample_f64(self, domain: Domain, counter: u64, value: f64) {
        call!(COUNTERS, abi::COUNTER_F64, (domain.0 => usize, counter => u64, value => f64));
    }
}
