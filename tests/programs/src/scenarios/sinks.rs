//! The program's own back end.

use crate::support::unwind;
use gpu_annotate::memory::{self, Allocation};
use gpu_annotate::sink::{Annotation, Change, InstallError, Sample, Sink, StreamInfo, install};
use gpu_annotate::{Device, Event, Range, Stream, counter, mark, scope, start};
use std::sync::Mutex;

struct Printer;

impl Sink for Printer {
    fn mark(&self, a: &Annotation<'_>) {
        let file = a.location.map(|(file, _)| file.ends_with("sinks.rs"));
        println!(
            "mark {}:{} {:?} {:?} {:?} {:?} {:?} {file:?}",
            a.domain,
            a.name,
            a.color.to_argb(),
            a.category,
            a.payload,
            a.fields,
            a.stream
        );
    }
    fn push(&self, range: &Annotation<'_>) {
        println!("push {}", range.name);
    }
    fn pop(&self) {
        println!("pop");
    }
    fn start(&self, _: u64, range: &Annotation<'_>) {
        println!("start {}", range.name);
    }
    fn end(&self, _: u64) {
        println!("end");
    }
    fn counter(&self, sample: &Sample<'_>) {
        println!("counter {} {} {}", sample.name, sample.value, sample.unit);
    }
    fn stream(&self, change: Change, stream: &StreamInfo<'_>) {
        println!(
            "stream {change:?} {} {:#x} {:?}",
            stream.id, stream.handle, stream.name
        );
    }
    fn allocation(&self, change: Change, allocation: &Allocation) {
        println!(
            "allocation {change:?} {allocation} of {}",
            memory::list().count()
        );
    }
    fn flush(&self) {
        println!("flush");
    }
}

pub fn sink() {
    install(Printer).unwrap();
    assert_eq!(install(Printer), Err(InstallError::AlreadyInstalled));
    let stream = Stream::cuda(0x10).named("copies");
    stream.in_scope(|| {
        scope!("outer");
        mark!(
            "step {}",
            1,
            domain = "d",
            color = "blue",
            category = "io",
            payload = 2u8,
            fields(dtype = "f16")
        );
    });
    stream.destroy();
    counter!("depth", 3, unit = "items");
    memory::track("block", Device::Host, 0x1000, 64).unwrap();
    memory::release("block");
    gpu_annotate::flush();
}

pub fn late_sink() {
    mark!("first");
    println!("{}", install(Printer).unwrap_err());
    mark!("second");
}

/// A sink that annotates, ends a range that it was given, and panics.
struct Rude;

static HANDED: Mutex<Option<Range>> = Mutex::new(None);

impl Sink for Rude {
    fn push(&self, _: &Annotation<'_>) {
        scope!("from the sink");
        Event::new("from the sink").push();
        let _range = start!("from the sink");
        memory::track("from the sink", Device::Host, 1, 1).unwrap();
        gpu_annotate::flush();
        let _ = (
            gpu_annotate::summary(),
            gpu_annotate::status().to_string(),
            install(Rude),
        );
        drop(HANDED.lock().unwrap().take());
        unwind();
    }

    fn pop(&self) {
        gpu_annotate::pop();
        unwind();
    }
}

pub fn rude_sink() {
    install(Rude).unwrap();
    *HANDED.lock().unwrap() = Some(start!("handed"));
    Event::new("outer").push();
    {
        scope!("inner");
    }
    mark!("mark");
    gpu_annotate::pop();
}
