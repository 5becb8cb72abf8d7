//! Messages about kernels that go missing after recording has started.

use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_sys::cupti::Cupti;
use std::fmt::Arguments;

/// Prints a message unless one was printed before. One failure of CUPTI causes others, whose
/// messages would hide the cause.
pub fn say_first_failure(message: Arguments<'_>) {
    static SAID: MessageOnce = MessageOnce::new();
    SAID.say(message);
}

#[cold]
pub fn say_forked() {
    static SAID: MessageOnce = MessageOnce::new();
    SAID.say(format_args!(
        "kernels are not recorded in a forked child, where CUPTI cannot be used; \
         fork before the first annotation, or start the child as a new program"
    ));
}

pub fn error_name(cupti: &Cupti, code: i32) -> String {
    match cupti.error_name(code) {
        Some(name) => name.into(),
        None => format!("error {code}"),
    }
}
