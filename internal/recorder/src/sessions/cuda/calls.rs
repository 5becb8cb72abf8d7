//! Pairs the entry and the return of a thread's CUDA calls, and writes each as a launch, a call or both.

use super::names::KernelId;
use super::records::{CallSignature, launch_id};
use gpu_annotate_sys::cupti::Role;
use gpu_annotate_trace::{ApiCall, Expects, LaunchDefinition, ThreadWriter};

/// A call that takes longer than this may have waited for the device, so it is written.
const SLOW_CALL_NS: u64 = 50_000;

/// The call that a thread is in, as far as its records have been decoded.
#[derive(Default)]
pub struct Calls(Option<OpenCall>);

/// A call whose entry has been decoded.
#[derive(Clone, Copy)]
pub struct OpenCall {
    begin: u64,
    signature: CallSignature,
    correlation: u32,
    /// The call has added a node to a graph, instead of launching work.
    is_captured: bool,
    /// The call has been written as unfinished.
    is_announced: bool,
}

impl Calls {
    /// Keeps a call whose return has not been decoded yet.
    pub fn keep_open(&mut self, call: OpenCall) {
        self.0 = Some(call);
    }

    /// Ends the open call, if there is one, because another has begun inside it under a new id.
    #[inline(always)]
    pub fn supersede(&mut self, time: u64, writer: &mut ThreadWriter) {
        if let Some(outer) = self.0 {
            self.0 = None;
            outer.supersede(time, writer);
        }
    }

    pub fn note_captured(&mut self) {
        if let Some(call) = &mut self.0 {
            call.is_captured = true;
        }
    }

    /// Ends the open call. There is none if the session began during the call.
    pub fn leave(&mut self, end: u64, error: u32, writer: &mut ThreadWriter) {
        if let Some(call) = self.0.take() {
            call.finish(end, error, writer);
        }
    }

    /// Writes the open call as unfinished, once. It may never return, and the process may be killed.
    pub fn announce(&mut self, writer: &mut ThreadWriter) {
        if let Some(call) = self.0.as_mut().filter(|call| !call.is_announced) {
            call.is_announced = true;
            call.write_call(None, 0, 0, writer);
        }
    }
}

impl OpenCall {
    #[inline(always)]
    pub fn new(begin: u64, signature: CallSignature, correlation: u32) -> Self {
        Self {
            begin,
            signature,
            correlation,
            is_captured: false,
            is_announced: false,
        }
    }

    /// Writes the call, which has returned, as a launch, as a notable call, as both or not at all.
    #[inline(always)]
    pub fn finish(self, end: u64, error: u32, writer: &mut ThreadWriter) {
        let has_launched = error == 0 && !self.is_captured;
        let mut launch = 0;
        if let Some(expects) = self.signature.expects().filter(|_| has_launched) {
            launch = launch_id(self.correlation);
            let key = self.signature.0.into();
            let label = writer.launch_label(key).unwrap_or_else(|| {
                let call = self.signature.function().name();
                with_kernel_name(self.signature.kernel(), |kernel| {
                    let definition = LaunchDefinition {
                        call,
                        kernel,
                        expects,
                    };
                    writer.define_launch(key, &definition)
                })
            });
            writer.launch(self.begin, end, launch, label);
        }
        let is_slow = end - self.begin > SLOW_CALL_NS;
        if is_slow || error != 0 || self.is_announced || self.is_synchronizing() {
            self.write_call(Some(end), error, launch, writer);
        }
    }

    /// Ends the call early. Its work may come under the inner call's id, so none is expected.
    #[cold]
    fn supersede(mut self, end: u64, writer: &mut ThreadWriter) {
        let (function, kernel) = (self.signature.function(), self.signature.kernel());
        let expects = self.signature.expects().map(|_| Expects::Any);
        self.signature = CallSignature::new(function, expects, kernel);
        self.finish(end, 0, writer);
    }

    #[inline(always)]
    fn is_synchronizing(&self) -> bool {
        self.signature.function().role() == Role::Synchronize
    }

    #[inline(never)]
    fn write_call(self, end: Option<u64>, error: u32, launch: u64, writer: &mut ThreadWriter) {
        let call = ApiCall {
            name: self.signature.function().name(),
            begin: self.begin,
            end: end.unwrap_or(self.begin),
            is_unfinished: end.is_none(),
            is_synchronizing: self.is_synchronizing(),
            launch,
            error,
        };
        writer.call(&call);
    }
}

/// Passes `take` the kernel's name, or an empty text if the call launches no known kernel.
#[cold]
fn with_kernel_name<R>(kernel: KernelId, take: impl FnOnce(&str) -> R) -> R {
    match kernel {
        KernelId::NONE => take(""),
        _ => take(&kernel.name()),
    }
}
