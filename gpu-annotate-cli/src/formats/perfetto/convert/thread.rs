//! Turns one thread's events into calls of the recorder's [`ThreadWriter`].

use super::overlaps::Start;
use crate::model::{Annotation, Device, Event, Fields, Label, Launch, Thread};
use foldhash::HashMap;
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{
    self as trace, Definition, Details, DeviceIdentity, DeviceWork, EndFields, LabelId,
    LaunchDefinition, Number, QueueDefinition, Recording, ThreadWriter, Value, WorkDefinition,
};
use std::hash::{BuildHasher, Hash, Hasher};

pub struct ThreadConverter {
    pub writer: ThreadWriter,
    /// By the label's id, and by whether its ranges are allocations.
    labels: HashMap<(u32, bool), LabelId>,
    /// The title and the device that each queue was last defined with.
    queues: HashMap<u64, (String, Device)>,
    /// Makes the 64-bit keys under which the writer caches launch and work labels.
    keys: foldhash::quality::FixedState,
}

impl ThreadConverter {
    pub fn new(recording: &Recording, thread: &Thread, serial: u64) -> Self {
        let tid = thread.tid as u32;
        let mut writer = ThreadWriter::new(recording, trace::Thread { tid, serial });
        writer.expect_launches();
        if let Some(name) = thread.name() {
            writer.name_thread(name);
        }
        Self {
            writer,
            labels: HashMap::default(),
            queues: HashMap::default(),
            keys: Default::default(),
        }
    }

    /// Writes the begin of a start/end range.
    pub fn start(&mut self, start: &Start) {
        let of = start.annotation.get();
        let label = self.label(of.label, start.is_allocation);
        with_details(&of, |details| {
            self.writer
                .start(start.time, start.id, label, Some(details))
        });
    }

    /// Writes an event. `id` is its position in the replay, and `is_crossing` says that it is a push
    /// which ends while a later one is open.
    pub fn event(&mut self, time: u64, event: &Event<'_>, id: u64, is_crossing: bool) {
        match *event {
            Event::Push(of) => {
                let label = self.label(of.label, false);
                with_details(&of, |details| match is_crossing {
                    true => self.writer.push_crossing(time, label, details),
                    false => self.writer.push(time, label, Some(details)),
                });
            }
            Event::Pop {
                beneath,
                end,
                fields,
            } => {
                let late = EndFields::new(fields.iter());
                self.writer.pop_beneath(time, beneath, end, late);
            }
            Event::Range(range) | Event::Allocation(range) => {
                self.writer
                    .end_with(time, id, EndFields::default().ending(range.end));
            }
            Event::Mark(of) => {
                let label = self.label(of.label, false);
                with_details(&of, |details| self.writer.mark(time, label, Some(details)));
            }
            Event::Sample { label, value } => {
                let label = self.label(label, false);
                self.writer.sample(time, label, Number::Float(value));
            }
            Event::Launch(launch) => self.launch(time, &launch, None),
            Event::Launched { id } => self.writer.launched(time, id),
            Event::Abandoned { id } => self.writer.abandon(id),
            Event::Work {
                work,
                device,
                fields,
            } => self.work(work, device, fields),
            Event::Call(call) => self.writer.call(&call),
            Event::Captured {
                node,
                capture_began,
                earlier: [],
            } => self.writer.captured(time, node, capture_began),
            Event::Captured { node, earlier, .. } => {
                let names = Vec::from_iter(
                    earlier
                        .iter()
                        .map(|of| of.name.map(String::from_utf8_lossy)),
                );
                let path = earlier.iter().zip(&names);
                let path = Vec::from_iter(
                    path.map(|(of, name)| (self.label(of.label, false), name.as_deref())),
                );
                self.writer.captured_earlier(node, &path);
            }
            Event::Memory { memory, device } => self.writer.memory(time, &memory, identity(device)),
            Event::Pause => self.writer.cover(time, Coverage::Paused),
            Event::Gap => self.writer.cover(time, Coverage::Gap),
            Event::Resume => self.writer.cover(time, Coverage::Recorded),
            Event::Lost { count, cause } => self.writer.lost(time, count, cause),
            // All threads end with the process.
            Event::ThreadEnd => {}
        }
    }

    fn label(&mut self, label: &Label, is_lifetime: bool) -> LabelId {
        *self
            .labels
            .entry((label.id, is_lifetime))
            .or_insert_with(|| {
                self.writer.define(&Definition {
                    domain: &label.domain,
                    name: &label.name,
                    origin: &label.origin,
                    unit: &label.unit,
                    is_unnamed: label.is_unnamed,
                    is_polled: label.is_polled,
                    is_lifetime,
                    ..Definition::default()
                })
            })
    }

    /// Writes a launch, for which the open ranges of `owner` pay if there is one.
    pub fn launch(&mut self, time: u64, launch: &Launch<'_>, owner: Option<&mut Self>) {
        let key = self.keys.hash_one((launch.name, launch.expects as u8));
        let label = self.writer.launch_label(key).unwrap_or_else(|| {
            let definition = LaunchDefinition {
                call: "launch",
                kernel: launch.name,
                expects: launch.expects,
            };
            self.writer.define_launch(key, &definition)
        });
        let Launch { id, returned, .. } = *launch;
        match owner {
            Some(owner) => self
                .writer
                .launch_for(&mut owner.writer, time, returned, id, label),
            None => self.writer.launch(time, returned, id, label),
        }
    }

    /// Text fields, such as a kernel's grid, repeat and so become part of the label. Numbers do not.
    fn work(&mut self, work: &DeviceWork<'_>, device: &Device, fields: Fields<'_>) {
        let is_text = |field: &(&str, Value<'_>)| matches!(field.1, Value::Str(_));
        let (texts, numbers): (Vec<_>, Vec<_>) = fields.iter().partition(is_text);
        let mut hasher = self.keys.build_hasher();
        (work.name, work.kind).hash(&mut hasher);
        for field in &texts {
            if let (key, Value::Str(text)) = field {
                (key, text).hash(&mut hasher);
            }
        }
        let key = hasher.finish();
        let label = self.writer.work_label(key).unwrap_or_else(|| {
            let definition = WorkDefinition {
                name: work.name,
                kind: work.kind,
                fields: &texts,
            };
            self.writer.define_work(key, &definition)
        });
        let defined = self.queues.get(&work.queue);
        let is_same = defined.is_some_and(|it| it.0 == work.queue_title && it.1 == *device);
        let queue = self
            .writer
            .queue(work.queue)
            .filter(|_| is_same)
            .unwrap_or_else(|| {
                self.queues
                    .insert(work.queue, (work.queue_title.into(), device.clone()));
                let definition = QueueDefinition {
                    title: work.queue_title,
                    device: Some(identity(device)),
                };
                self.writer.define_queue(work.queue, &definition)
            });
        self.writer.work(label, queue, &work.times(), &numbers);
    }
}

fn identity(device: &Device) -> DeviceIdentity<'_> {
    DeviceIdentity {
        name: &device.name,
        scope: device.scope,
    }
}

/// Calls `write` with the annotation's own name and its fields.
fn with_details(of: &Annotation<'_>, write: impl FnOnce(&Details<'_>)) {
    let name = of.name.map(String::from_utf8_lossy);
    write(&Details {
        name: name.as_deref(),
        fields: &Vec::from_iter(of.fields.iter()),
        ..Details::default()
    });
}
