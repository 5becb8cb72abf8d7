//! The back end that passes events to the program's own [`Sink`].

use super::kind::{BackendKind, Outcome};
use gpu_annotate_core::backends::backend::{Backend, Unattached};
use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::backends::stream::StreamEntry;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::events::values::Values;
use gpu_annotate_core::id::unique_id;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::message::MessageOnce;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::text::CleanStr;
use gpu_annotate_core::thread::ThreadState;
use gpu_annotate_core::unwind::catch_panic;
use gpu_annotate_types::allocation::Allocation;
use gpu_annotate_types::sink::{self, Annotation, InstallError, Sink};
use gpu_annotate_types::stream::Change;
use gpu_annotate_types::value::Value;
use std::sync::OnceLock;

struct Installed(Box<dyn Sink>);

static INSTALLED: OnceLock<Installed> = OnceLock::new();

/// Installs the process's sink. `before_start` must run the closure that it is given, unless
/// start-up has already fixed the list of back ends.
pub fn install(
    sink: impl Sink,
    before_start: impl FnOnce(&mut dyn FnMut()),
) -> Result<(), InstallError> {
    // A refused sink is dropped outside the start-up lock, since its destructor may annotate.
    let mut waiting = Some(sink);
    before_start(&mut || {
        if INSTALLED.get().is_some() {
            return;
        }
        if let Some(sink) = waiting.take() {
            INSTALLED.get_or_init(|| Installed(Box::new(sink)));
        }
    });
    match (waiting, INSTALLED.get()) {
        (None, _) => Ok(()),
        (Some(_), Some(_)) => Err(InstallError::AlreadyInstalled),
        (Some(_), None) => Err(InstallError::TooLate),
    }
}

pub struct SinkKind;

impl BackendKind for SinkKind {
    fn feature(&self) -> &'static str {
        "sink"
    }

    fn is_named_in(&self, _: Request) -> bool {
        false
    }

    fn runs_on_this_target(&self) -> bool {
        true
    }

    fn attach(&self, _: &'static Settings) -> Outcome {
        match INSTALLED.get() {
            Some(installed) => Ok(installed),
            None => Err(Unattached::quiet(
                "none was installed; call `sink::install` before the first annotation",
            )),
        }
    }
}

impl Installed {
    /// Calls the sink. A panic in it is caught, and reported once.
    fn call(&self, call: impl FnOnce(&dyn Sink)) {
        static PANICKED: MessageOnce = MessageOnce::new();
        if !catch_panic(|| call(&*self.0)) {
            PANICKED.say(format_args!(
                "the sink panicked, and may have missed an event; the program goes on (reported once)"
            ));
        }
    }
}

impl Backend for Installed {
    fn describe(&self) -> String {
        "installed by the program".into()
    }

    fn receiver(&'static self, label: &'static Label) -> &'static dyn Receiver {
        Box::leak(Box::new(SinkReceiver { sink: self, label }))
    }

    fn stream(&self, change: Change, stream: &StreamEntry) {
        let name = stream.name.as_ref().map(|name| name.get().as_str());
        let info = sink::stream_info(stream.id, stream.handle, name);
        self.call(|sink| sink.stream(change, &info));
    }

    fn allocation(&self, change: Change, allocation: &Allocation, _: &'static DomainEntry) {
        self.call(|sink| sink.allocation(change, allocation));
    }

    fn flush(&self) {
        self.call(|sink| sink.flush());
    }
}

struct SinkReceiver {
    sink: &'static Installed,
    label: &'static Label,
}

impl SinkReceiver {
    fn call_with(
        &self,
        thread: &ThreadState,
        values: Values<'_>,
        call: impl FnOnce(&dyn Sink, &Annotation<'_>),
    ) {
        let event = Evaluated::new(self.label, thread, values);
        let fields = public(event.fields());
        let domain = self.label.domain.name.as_str();
        let mut annotation = sink::annotation(event.name().as_str(), domain);
        if self.label.constants.is_template {
            annotation.template = self.label.text.as_str();
        }
        annotation.color = event.color;
        annotation.category = event.category.map(sink::value);
        annotation.payload = event.payload.map(sink::value);
        annotation.fields = &fields;
        annotation.level = event.level;
        annotation.stream = event.stream;
        annotation.location = self.label.constants.location;
        self.sink.call(|sink| call(sink, &annotation));
    }
}

fn public<'a>(
    fields: impl Iterator<Item = (CleanStr<'a>, Value<'a>)>,
) -> Vec<(&'a str, sink::Value<'a>)> {
    let public = fields.map(|(key, value)| (key.as_str(), sink::value(value)));
    public.collect()
}

impl Receiver for SinkReceiver {
    fn mark(&self, thread: &ThreadState, values: Values<'_>) {
        self.call_with(thread, values, |sink, mark| sink.mark(mark));
    }

    fn push(&self, thread: &ThreadState, values: Values<'_>) {
        self.call_with(thread, values, |sink, range| sink.push(range));
    }

    fn pop(&self, _: &ThreadState) {
        self.sink.call(|sink| sink.pop());
    }

    fn start(&self, thread: &ThreadState, values: Values<'_>) -> u64 {
        let id = unique_id();
        self.call_with(thread, values, |sink, range| sink.start(id, range));
        id
    }

    fn end(&self, _: &ThreadState, id: u64) {
        self.sink.call(|sink| sink.end(id));
    }

    fn pop_with(&self, thread: &ThreadState, late: Values<'_>) {
        let fields = public(late.keyed());
        self.sink.call(|sink| sink.late_fields(None, &fields));
        self.pop(thread);
    }

    fn end_with(&self, thread: &ThreadState, id: u64, late: Values<'_>) {
        let fields = public(late.keyed());
        self.sink.call(|sink| sink.late_fields(Some(id), &fields));
        self.end(thread, id);
    }

    fn sample(&self, _: &ThreadState, &value: &Value<'static>) {
        let Label {
            text, domain, unit, ..
        } = self.label;
        let sample = sink::sample(
            text.as_str(),
            domain.name.as_str(),
            unit.as_str(),
            sink::value(value),
        );
        self.sink.call(|sink| sink.counter(&sample));
    }
}
