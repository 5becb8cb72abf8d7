//! Steps that call the rest of the public API. Results depend on the back ends, so none is
//! reported.

use super::hooks::run_callback;
use super::run_inside;
use crate::script::{Script, Step};
use gpu_annotate::memory::{self, Element, Tensor};
use gpu_annotate::resource::{Identifier, Resource, SyncObject};
use gpu_annotate::{Counter, Device, Domain, Event, Name, Queue, Stream, mark, scope};
use std::fmt::{self, Write};
use std::hint::black_box;

pub fn run(step: &'static Step) -> bool {
    match step.word {
        "flush" => gpu_annotate::flush(),
        "pause" => gpu_annotate::pause().unwrap(),
        "resume" => gpu_annotate::resume().unwrap(),
        "summary" => write!(Discard, "{}", gpu_annotate::summary()).unwrap(),
        "status" => write!(Discard, "{}", gpu_annotate::status()).unwrap(),
        "name-thread" => gpu_annotate::name_thread(step.argument),
        "name-stream" => name_stream(step.number(), format_args!("stream {}", step.argument)),
        "destroy-stream" => Stream::cuda(0x1000 + step.number::<usize>()).destroy(),
        "names" => names(format_args!("name {}", step.argument)),
        "objects" => objects(format_args!("object {}", step.argument)),
        "track" => track(format_args!("block {}", step.argument)),
        "release" => {
            memory::release(format_args!("block {}", step.argument));
        }
        "tracked" => {
            let _block = memory::Tracked::new("tracked", Device::Host, 0x3000_usize, 64);
            run_inside(step.body);
        }
        "submit" => {
            let queue = Queue::new(format_args!("queue {}", step.argument));
            queue.calibrate(1000);
            let work = queue.submit("work");
            drop(queue.submit("abandoned"));
            run_inside(step.body);
            work.finish(1000, 1001);
        }
        "clear" => memory::clear(),
        "flood-allocations" => {
            for index in 0..step.number::<usize>() {
                memory::track(format_args!("flood {index}"), Device::Host, index, 1).unwrap();
            }
        }
        "in-display" => format_everywhere(&RunsWhenShown(step.body)),
        "print-streams" => {
            let streams = [
                Stream::cuda(16_usize),
                Stream::cuda(32_usize),
                Stream::cuda(32_usize),
                Stream::NULL,
                Stream::LEGACY,
            ];
            println!("{}", std::collections::HashSet::from(streams).len());
        }
        _ => return false,
    }
    true
}

struct Discard;

impl Write for Discard {
    fn write_str(&mut self, _: &str) -> fmt::Result {
        Ok(())
    }
}

fn name_stream(number: usize, name: fmt::Arguments<'_>) {
    let stream = Stream::cuda(0x1000 + number).named(name);
    black_box((stream.handle(), Stream::current()));
    black_box((Stream::from_id(stream.id()), Stream::from_handle(number)));
}

fn names(name: fmt::Arguments<'_>) {
    let domain = Domain::create(name);
    let event = Event::new(Name::register(name)).domain(&domain);
    event.category("category").field("key", name).mark();
    Counter::new(name).domain(&domain).unit("items").set(1);
}

fn objects(name: fmt::Arguments<'_>) {
    gpu_annotate::name_device(Device::Cuda(0), name);
    gpu_annotate::name_context(8_usize, name);
    gpu_annotate::name_event(8_usize, name);
    let event = Event::new(name);
    let _resource = Resource::new(Identifier::Handle(3), &event);
    SyncObject::new(&event).acquire().success().release();
}

fn track(name: fmt::Arguments<'_>) {
    let tensor = Tensor::new(Element::F16, &[8, 8]);
    black_box(memory::track(name, Device::Host, 0x1000_usize, 64).is_ok());
    black_box(memory::track_tensor(name, Device::Host, 0x2000_usize, tensor).is_ok());
    black_box((memory::find(name), memory::list().count()));
    black_box(memory::total_bytes(Device::Host) + memory::peak_bytes(Device::Host));
}

struct RunsWhenShown(Script);

impl fmt::Display for RunsWhenShown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("before ")?;
        run_callback(self.0);
        f.write_str("after")
    }
}

/// Passes the value to every function of the API that formats an argument.
fn format_everywhere(shown: &RunsWhenShown) {
    scope!("{shown}");
    mark!("shown", fields(%shown));
    gpu_annotate::name_thread(format_args!("{shown}"));
    name_stream(0, format_args!("{shown}"));
    names(format_args!("{shown}"));
    objects(format_args!("{shown}"));
    let queue = Queue::new(format_args!("{shown}"));
    queue.submit(format_args!("{shown}")).finish(1, 2);
    track(format_args!("{shown}"));
    let _block = memory::Tracked::new(format_args!("{shown}"), Device::Host, 8_usize, 8);
    memory::release(format_args!("{shown}"));
}
