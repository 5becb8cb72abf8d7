//! Tracking and release of allocations. Back ends are notified after the registry's lock is
//! released.

use crate::dispatch::range::OpenRange;
use crate::dispatch::receivers::{Receivers, is_shown};
use crate::entry::{with_runtime, with_runtime_and_text};
use crate::start_up::is_active;
use gpu_annotate_core::allocations::REGISTRY;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::backends::runtime::with_runtime_reentrant;
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::{Constants, Label};
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::sync::slot::Slot;
use gpu_annotate_core::text::{CleanStr, CleanString};
use gpu_annotate_core::thread;
use gpu_annotate_sys::os;
use gpu_annotate_types::allocation::{self, Allocation, Error};
use gpu_annotate_types::device::Device;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::readable::Bytes;
use gpu_annotate_types::stream::Change;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// The range that covers each live allocation's lifetime, by the allocation's id.
static RANGES: Lock<Map<u64, OpenRange>> = Lock::new(map::empty());

/// Ownership of a tracked allocation. Dropping it releases the allocation.
#[derive(Default)]
pub struct Ticket(Option<u64>);

impl Ticket {
    pub fn new(name: Arguments<'_>, device: Device, address: usize, bytes: usize) -> Self {
        Self(with_runtime_and_text(name, |runtime, name| {
            let (name, size) = (name.get().as_str().into(), Bytes(bytes as u64).to_string());
            let allocation = allocation::new(name, size, device, address, bytes);
            let id = REGISTRY.with(|registry| registry.insert(&allocation));
            begin(runtime, id, &allocation);
            id
        }))
    }
}

impl Drop for Ticket {
    #[inline]
    fn drop(&mut self) {
        if let Some(id) = self.0 {
            with_runtime_reentrant(|runtime| remove(runtime, id));
        }
    }
}

pub fn track(
    name: Arguments<'_>,
    device: Device,
    address: usize,
    bytes: usize,
    description: Arguments<'_>,
) -> Result<(), Error> {
    let tracked = with_runtime_and_text(name, |runtime, name| {
        let (name, description) = (name.get().as_str().into(), description.to_string());
        let allocation = allocation::new(name, description, device, address, bytes);
        let id = REGISTRY.with(|registry| registry.insert_by_name(&allocation))?;
        begin(runtime, id, &allocation);
        Ok(())
    });
    tracked.unwrap_or(Ok(()))
}

pub fn release(name: Arguments<'_>) -> bool {
    let released = with_runtime_and_text(name, |runtime, name| {
        let id = REGISTRY.with(|registry| registry.id_of(name.get().as_str()));
        id.is_some_and(|id| remove(runtime, id))
    });
    released == Some(true)
}

#[inline]
pub fn release_all() {
    #[cold]
    fn remove_all(runtime: &Runtime) {
        for id in REGISTRY.with(|registry| registry.ids()) {
            remove(runtime, id);
        }
    }
    if is_active() {
        with_runtime(remove_all);
    }
}

fn begin(runtime: &Runtime, id: u64, allocation: &Allocation) {
    let range = start_range(runtime, allocation);
    RANGES.with(|ranges| ranges.insert(id, range));
    announce(runtime, Change::Create, allocation);
    let was_released_meanwhile = !REGISTRY.with(|registry| registry.contains(id));
    if was_released_meanwhile {
        end_range(id);
    }
}

fn remove(runtime: &Runtime, id: u64) -> bool {
    let Some(allocation) = REGISTRY.with(|registry| registry.remove(id)) else {
        return false;
    };
    announce(runtime, Change::Destroy, &allocation);
    end_range(id);
    true
}

fn end_range(id: u64) {
    drop(RANGES.with(|ranges| ranges.remove(&id)));
}

/// Returns the label that all lifetime ranges share, in the domain `memory`.
fn lifetime_label() -> &'static Label {
    static LABEL: Slot<Label> = Slot::empty();
    LABEL.get_or_set(|| {
        os::at_exit(end_all_ranges);
        let domain = DomainEntry::permanent(CleanString::of("memory").get());
        let constants = &Constants {
            is_lifetime: true,
            ..Constants::NONE
        };
        Label::new(domain, CleanStr::EMPTY, CleanStr::EMPTY, constants)
    })
}

/// Ends all lifetime ranges at exit. nsys would give an open range a false end, which distorts its
/// statistics.
extern "C" fn end_all_ranges() {
    if thread::is_inside() || os::other_threads_are_gone() {
        return;
    }
    if let Some(mut ranges) = RANGES.try_with(std::mem::take) {
        ranges.clear();
        // This may run in a signal handler that has interrupted the allocator.
        std::mem::forget(ranges);
    }
}

fn start_range(runtime: &Runtime, allocation: &Allocation) -> OpenRange {
    let label = lifetime_label();
    if !is_shown(runtime, label, "", Level::Info) {
        return OpenRange::NONE;
    }
    let mut buffer = ValueBuffer::default();
    // The description is part of the name, since ROCTX has nothing else.
    let name = format!("{} ({})", allocation.name(), allocation.description());
    buffer.add(Role::Name, Value::Str(&name));
    for (key, value) in [
        ("bytes", Value::U64(allocation.bytes as u64)),
        ("device", Value::Str(&allocation.device.to_string())),
        ("address", Value::Str(&format!("{:#x}", allocation.address))),
    ] {
        buffer.add(Role::Key, Value::Str(key));
        buffer.add(Role::KeyedField, value);
    }
    let receivers = Receivers::of(runtime, label);
    thread::with(|thread| OpenRange::start(receivers, thread, buffer.values(), false))
}

fn announce(runtime: &Runtime, change: Change, allocation: &Allocation) {
    let domain = lifetime_label().domain;
    for backend in &runtime.backends {
        backend.allocation(change, allocation, domain);
    }
    let name = CleanString::new(format_args!("live bytes on {}", allocation.device));
    let counter = Label::shared(domain, name.get(), CleanString::of("bytes").get());
    if is_shown(runtime, counter, name.get().as_str(), Level::Info) {
        sample_live_bytes(Receivers::of(runtime, counter), allocation.device);
    }
}

/// Sends the device's live bytes. This sample may arrive after another thread's newer one, so it is
/// sent again if the value has changed meanwhile.
fn sample_live_bytes(counter: &Receivers, device: Device) {
    const MAX_CORRECTIONS: usize = 3;
    let mut sent = None;
    for _ in 0..=MAX_CORRECTIONS {
        let live = REGISTRY.with(|registry| registry.live_bytes(device));
        if sent.replace(live) == Some(live) {
            return;
        }
        counter.sample(&thread::current(), &Value::U64(live));
    }
}
