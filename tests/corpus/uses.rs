//! Arguments count as uses, and the macros add no warning of their own.
#![deny(warnings, unexpected_cfgs, clippy::pedantic, unused_results)]
#![forbid(unsafe_code)]

use gpu_annotate::{Color, Range, Stream, counter, mark, range, scope, start};
use std::panic::{RefUnwindSafe, UnwindSafe};

const DOMAIN: &str = "d";
static NAME: &str = "n";

macro_rules! wrapped {
    ($name:expr, $color:expr, $($rest:tt)*) => { mark!($name, color = $color, $($rest)*) };
}

#[range(color = "red", domain = DOMAIN)]
fn n(owned: String, stream: Stream) -> u8 {
    let (only_here, mut evaluated, boxed) = (7, 0, Box::<str>::from("b"));
    mark!("v {only_here}", payload = { evaluated += 1; evaluated }, fields(owned, boxed, r#type = &only_here, a.b = 1.5, "c d" = %1));
    mark!("{}", owned.into_bytes().len(), stream = &stream);
    wrapped!("w {only_here}", "red",);
    for i in 0..2_u64 {
        scope!(NAME, color = Color::palette(i), category = u32::MAX);
        scope!("second in a block");
        counter!("c", i);
    }
    match start!("r") {
        range if evaluated > 1 => drop(range),
        _ => mark!("as an expression"),
    }
    3 + evaluated
}

fn shared<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe>() {}

fn main() {
    use gpu_annotate::{Counter, Domain, Event, Name, Status, Summary, memory, resource};
    shared::<(Range, Event, Name, Domain, Counter, Stream, Status, Summary, memory::Allocation, memory::Error)>();
    shared::<(resource::Resource, resource::SyncObject, resource::Acquiring, resource::Held)>();
    // Off, these have no destructor, which clippy must not hold against the user.
    drop(Domain::create("d"));
    drop(resource::SyncObject::new(&Event::new("s")));
    drop(gpu_annotate::summary());
    println!("{}", n(String::new(), Stream::NULL));
}
