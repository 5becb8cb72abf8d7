//! Every released item, with its signature and its traits. It must compile off and on, for good:
//! a release adds its new items here, and no line is ever changed or removed.
//!
//! The macros and their options are held by `uses.rs`.

#![allow(dead_code, deprecated)]

use core::fmt::{Arguments, Debug, Display};
use core::hash::Hash;
use core::panic::{RefUnwindSafe, UnwindSafe};
use core::time::Duration;
use gpu_annotate::capture::{self, Capture, CaptureError};
use gpu_annotate::memory::{self, Allocation, Element, Error, ErrorKind, Layout, Tensor, Tracked};
use gpu_annotate::resource::{Acquiring, Held, Identifier, Resource, SyncObject};
use gpu_annotate::{
    Color, Counter, Device, Domain, Event, Layer, Level, Name, Queue, Range, ScopeGuard, Status,
    Stream, Summary, SummaryNode, SummaryRow, VendorError, Work,
};

/// Stands for any text, where the kinds of argument are not the point.
type Str = &'static str;

macro_rules! items {
    ($($item:path: $type:ty;)*) => {$( const _: $type = $item; )*};
}

macro_rules! traits {
    ($($($type:ty),+ => [$($bounds:tt)*];)*) => {$(
        const _: () = {
            const fn has<T: $($bounds)*>() {}
            $( has::<$type>(); )+
        };
    )*};
}

macro_rules! fields {
    ($owner:ty { $($field:ident: $type:ty),* $(,)? }) => {$(
        const _: for<'a> fn(&'a $owner) -> &'a $type = |owner| &owner.$field;
    )*};
}

macro_rules! constants {
    ($type:ident: $($name:ident)*) => {$( const _: $type = $type::$name; )*};
}

/// What a plain value has without saying so.
trait Auto: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static {}
impl<T: Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static> Auto for T {}

traits! {
    Capture, Event, Tracked, Work, Resource, SyncObject, Acquiring, Held => [Debug + Auto];
    ScopeGuard => [Debug + Unpin + UnwindSafe + RefUnwindSafe + 'static];
    Range, Layer => [Debug + Default + Auto];
    Domain, Queue, SummaryRow, SummaryNode => [Clone + Debug + Auto];
    Summary, Allocation => [Clone + Debug + Display + Auto];
    Counter, Name => [Copy + Debug + Auto];
    Status, Tensor<'static> => [Copy + Debug + Display + Auto];
    Element, ErrorKind, Identifier => [Copy + Debug + Eq + Auto];
    Layout => [Copy + Debug + Default + Eq + Auto];
    Stream => [Copy + Debug + Eq + Hash + Auto];
    Color => [Copy + Debug + Default + Eq + Hash + From<u32> + Auto];
    Level => [Copy + Debug + Default + Ord + Hash + Auto];
    Device => [Copy + Debug + Display + Ord + Hash + Auto];
    CaptureError, Error => [Clone + Eq + core::error::Error + Auto];
    VendorError => [Copy + Eq + core::error::Error + Auto];
    Layer => [tracing_subscriber::Layer<tracing_subscriber::Registry>];
}

items! {
    gpu_annotate::ENABLED: bool;
    gpu_annotate::flush: fn();
    gpu_annotate::is_active: fn() -> bool;
    gpu_annotate::name_context: fn(usize, Str);
    gpu_annotate::name_device: fn(Device, Str);
    gpu_annotate::name_event: fn(usize, Str);
    gpu_annotate::name_thread: fn(Str);
    gpu_annotate::pause: fn() -> Result<(), VendorError>;
    gpu_annotate::pop: fn();
    gpu_annotate::resume: fn() -> Result<(), VendorError>;
    gpu_annotate::status: fn() -> Status;
    gpu_annotate::summary: fn() -> Summary;

    Color::argb: fn(u32) -> Color;
    Color::palette: fn(usize) -> Color;
    Color::rgb: fn(u8, u8, u8) -> Color;
    Color::to_argb: fn(Color) -> Option<u32>;

    Counter::new: fn(Str) -> Counter;
    Counter::domain: fn(Counter, Str) -> Counter;
    Counter::set: fn(&Counter, f64);
    Counter::unit: fn(Counter, &str) -> Counter;

    Device::Cuda: fn(u32) -> Device;
    Device::Hip: fn(u32) -> Device;
    Device::Host: Device;

    Domain::create: fn(Str) -> Domain;
    Domain::destroy: fn(Domain);
    Name::register: fn(Str) -> Name;

    Event::new: fn(Str) -> Event;
    Event::category: fn(Event, Str) -> Event;
    Event::color: fn(Event, Color) -> Event;
    Event::domain: fn(Event, Str) -> Event;
    Event::field: fn(Event, &str, u64) -> Event;
    Event::flow: fn(Event, u64) -> Event;
    Event::level: fn(Event, Level) -> Event;
    Event::mark: fn(&Event);
    Event::payload: fn(Event, u64) -> Event;
    Event::push: fn(&Event);
    Event::scope: fn(&Event) -> ScopeGuard;
    Event::start: fn(&Event) -> Range;
    Event::stream: fn(Event, &Stream) -> Event;
    Event::sync: fn(Event) -> Event;

    Layer::new: fn() -> Layer;
    Layer::domain: fn(Layer, Str) -> Layer;
    Layer::name_from: fn(Layer, Str) -> Layer;
    Layer::per_entry: fn(Layer) -> Layer;
    Layer::per_poll: fn(Layer) -> Layer;

    Queue::new: fn(Str) -> Queue;
    Queue::calibrate: fn(&Queue, u64);
    Queue::submit: fn(&Queue, Str) -> Work;
    Work::finish: fn(Work, u64, u64);

    Range::end: fn(Range);
    Range::from_id: fn(u64) -> Range;
    Range::into_id: fn(Range) -> u64;

    Status::is_attached: fn(&Status, &str) -> bool;
    Status::is_compiled: fn(&Status, &str) -> bool;

    Stream::cuda: fn(usize) -> Stream;
    Stream::current: fn() -> Option<Stream>;
    Stream::destroy: fn(Stream);
    Stream::from_handle: fn(usize) -> Option<Stream>;
    Stream::from_id: fn(u64) -> Option<Stream>;
    Stream::handle: fn(&Stream) -> Option<usize>;
    Stream::hip: fn(usize) -> Stream;
    Stream::id: fn(&Stream) -> u64;
    Stream::named: fn(Stream, Str) -> Stream;

    Summary::get: for<'a> fn(&'a Summary, &str, &str) -> Option<&'a SummaryRow>;
    Summary::rows: fn(&Summary) -> &[SummaryRow];
    Summary::tree: fn(&Summary) -> &[SummaryNode];
    SummaryNode::domain: fn(&SummaryNode) -> &str;
    SummaryNode::name: fn(&SummaryNode) -> &str;
    SummaryNode::shown_name: fn(&SummaryNode) -> &str;
    SummaryRow::domain: fn(&SummaryRow) -> &str;
    SummaryRow::name: fn(&SummaryRow) -> &str;
    SummaryRow::shown_name: fn(&SummaryRow) -> &str;

    capture::snapshot: fn(Str) -> Result<(), CaptureError>;
    capture::standby: fn() -> Result<(), CaptureError>;
    Capture::start: fn(Str) -> Result<Capture, CaptureError>;
    Capture::finish: fn(Capture) -> Result<Summary, CaptureError>;

    memory::clear: fn();
    memory::find: fn(Str) -> Option<Allocation>;
    memory::peak_bytes: fn(Device) -> u64;
    memory::release: fn(Str) -> bool;
    memory::total_bytes: fn(Device) -> u64;
    memory::track: fn(Str, Device, usize, usize) -> Result<(), Error>;
    memory::track_tensor: fn(Str, Device, usize, Tensor<'_>) -> Result<(), Error>;
    Allocation::description: fn(&Allocation) -> &str;
    Allocation::name: fn(&Allocation) -> &str;
    Element::new: fn(Str, u32) -> Element;
    Error::kind: fn(&Error) -> ErrorKind;
    Tensor::bytes: fn(&Tensor<'static>) -> Result<usize, Error>;
    Tracked::new: fn(Str, Device, usize, usize) -> Tracked;

    Acquiring::failure: fn(Acquiring);
    Acquiring::success: fn(Acquiring) -> Held;
    Held::release: fn(Held);
    Resource::new: fn(Identifier, &Event) -> Resource;
    SyncObject::new: fn(&Event) -> SyncObject;
    SyncObject::acquire: fn(&SyncObject) -> Acquiring;

    Identifier::Barrier: fn(usize) -> Identifier;
    Identifier::Condition: fn(usize) -> Identifier;
    Identifier::CudaContext: fn(usize) -> Identifier;
    Identifier::CudaDevice: fn(u32) -> Identifier;
    Identifier::CudaEvent: fn(usize) -> Identifier;
    Identifier::CudaStream: fn(usize) -> Identifier;
    Identifier::Handle: fn(u64) -> Identifier;
    Identifier::Mutex: fn(usize) -> Identifier;
    Identifier::Once: fn(usize) -> Identifier;
    Identifier::Pointer: fn(usize) -> Identifier;
    Identifier::Pthread: fn(u64) -> Identifier;
    Identifier::RwLock: fn(usize) -> Identifier;
    Identifier::Spinlock: fn(usize) -> Identifier;
    Identifier::Thread: fn(u64) -> Identifier;
}

constants! { Color:
    NONE ALICEBLUE ANTIQUEWHITE AQUA AQUAMARINE AZURE BEIGE BISQUE BLACK BLANCHEDALMOND BLUE
    BLUEVIOLET BROWN BURLYWOOD CADETBLUE CHARTREUSE CHOCOLATE CORAL CORNFLOWERBLUE CORNSILK CRIMSON
    CYAN DARKBLUE DARKCYAN DARKGOLDENROD DARKGRAY DARKGREEN DARKGREY DARKKHAKI DARKMAGENTA
    DARKOLIVEGREEN DARKORANGE DARKORCHID DARKRED DARKSALMON DARKSEAGREEN DARKSLATEBLUE DARKSLATEGRAY
    DARKSLATEGREY DARKTURQUOISE DARKVIOLET DEEPPINK DEEPSKYBLUE DIMGRAY DIMGREY DODGERBLUE FIREBRICK
    FLORALWHITE FORESTGREEN FUCHSIA GAINSBORO GHOSTWHITE GOLD GOLDENROD GRAY GREEN GREENYELLOW GREY
    HONEYDEW HOTPINK INDIANRED INDIGO IVORY KHAKI LAVENDER LAVENDERBLUSH LAWNGREEN LEMONCHIFFON
    LIGHTBLUE LIGHTCORAL LIGHTCYAN LIGHTGOLDENRODYELLOW LIGHTGRAY LIGHTGREEN LIGHTGREY LIGHTPINK
    LIGHTSALMON LIGHTSEAGREEN LIGHTSKYBLUE LIGHTSLATEGRAY LIGHTSLATEGREY LIGHTSTEELBLUE LIGHTYELLOW
    LIME LIMEGREEN LINEN MAGENTA MAROON MEDIUMAQUAMARINE MEDIUMBLUE MEDIUMORCHID MEDIUMPURPLE
    MEDIUMSEAGREEN MEDIUMSLATEBLUE MEDIUMSPRINGGREEN MEDIUMTURQUOISE MEDIUMVIOLETRED MIDNIGHTBLUE
    MINTCREAM MISTYROSE MOCCASIN NAVAJOWHITE NAVY OLDLACE OLIVE OLIVEDRAB ORANGE ORANGERED ORCHID
    PALEGOLDENROD PALEGREEN PALETURQUOISE PALEVIOLETRED PAPAYAWHIP PEACHPUFF PERU PINK PLUM
    POWDERBLUE PURPLE REBECCAPURPLE RED ROSYBROWN ROYALBLUE SADDLEBROWN SALMON SANDYBROWN SEAGREEN
    SEASHELL SIENNA SILVER SKYBLUE SLATEBLUE SLATEGRAY SLATEGREY SNOW SPRINGGREEN STEELBLUE TAN TEAL
    THISTLE TOMATO TURQUOISE VIOLET WHEAT WHITE WHITESMOKE YELLOW YELLOWGREEN
}
constants!(Element: E4M3 E5M2 F16 BF16 TF32 F32 F64 I4 I8 I16 I32 I64 U4 U8 U16 U32 U64);
constants!(ErrorKind: DuplicateName Overflow Stride);
constants!(Layout: RowMajor ColumnMajor);
constants!(Level: Info Debug Trace);
constants!(Stream: NULL LEGACY PER_THREAD);

fields!(Allocation { device: Device, address: usize, bytes: usize });
fields!(VendorError { call: Str, code: i32 });
fields!(SummaryNode {
    parent: Option<usize>, depth: usize, calls: u64, share: f64,
    total: Duration, self_time: Duration, device_time: Duration,
});
fields!(SummaryRow {
    is_mark: bool, is_overlapping: bool, is_incomplete: bool, calls: u64, share: f64,
    total: Duration, self_time: Duration, device_time: Duration,
    mean: Duration, median: Duration, p99: Duration, max: Duration,
});

const fn in_constants<'a>(extent: &'a [usize]) -> (Tensor<'a>, [Option<u32>; 2]) {
    let tensor = Tensor::new(Element::new("e2m1", 4), extent)
        .layout(Layout::ColumnMajor)
        .stride(extent)
        .batch(2usize)
        .sparse_metadata_of(Element::F16);
    (tensor, [Color::argb(1).to_argb(), Color::rgb(1, 2, 3).to_argb()])
}

fn in_patterns(color: Color, element: Element) -> bool {
    matches!((color, element), (Color::RED, Element::F32))
}

fn with_closures<R>(stream: &Stream, first: impl FnOnce() -> R, second: impl FnOnce() -> R) {
    let _: R = stream.in_scope(first);
    let _: Result<(R, Summary), CaptureError> = capture::measure(second);
}

fn allocations() -> impl Iterator<Item = Allocation> + Auto {
    memory::list()
}

fn with_each_kind_of_text(text: impl AsRef<str> + Copy, formatted: Arguments<'_>) {
    macro_rules! with {
        ($($name:ident)*) => {$(
            gpu_annotate::name_thread($name);
            gpu_annotate::name_device(Device::Host, $name);
            gpu_annotate::name_context(0, $name);
            gpu_annotate::name_event(0, $name);
            let _ = (Counter::new($name), Domain::create($name), Name::register($name));
            let _ = (Event::new($name).field("key", $name), Queue::new($name).submit($name));
            let _ = (Stream::NULL.named($name), memory::find($name), memory::release($name));
            let _ = memory::track($name, Device::Host, 0, 0);
            let _ = memory::track_tensor($name, Device::Host, 0, Tensor::new(Element::F32, &[]));
            let _ = Tracked::new($name, Device::Host, 0, 0);
        )*};
    }
    with!(text formatted);
    let _ = Event::new("").domain(text).category(text);
    let _ = Counter::new("").domain(text);
}

fn with_handles(name: Name, domain: &Domain, path: impl AsRef<std::path::Path> + Copy) {
    let _ = (Event::new(name).domain(domain), Event::new(&name).category(1u32).color(1u32));
    let _ = Counter::new("").domain(domain);
    let _ = (Capture::start(path), capture::snapshot(path));
}

fn with_each_kind_of_number() {
    macro_rules! with {
        ($($value:expr),*) => {$(
            let _ = Event::new("").payload($value).field("key", $value);
            Counter::new("").set($value);
        )*};
    }
    with!(0u8, 0u16, 0u32, 0u64, 0usize, 0i8, 0i16, 0i32, 0i64, 0isize, 0f32, 0f64, true, &0u8, &mut 0u8);
    let _ = (Color::palette(0u8), Color::palette(-1i64), Color::palette(0u128));
}

fn with_each_kind_of_address<T>(constant: *const T, mutable: *mut T) {
    macro_rules! with {
        ($($address:expr),*) => {$(
            gpu_annotate::name_context($address, "");
            gpu_annotate::name_event($address, "");
            let _ = (Stream::cuda($address), Stream::hip($address), Stream::from_handle($address));
            let _ = memory::track("", Device::Host, $address, 0);
            let _ = memory::track_tensor("", Device::Host, $address, Tensor::new(Element::F32, &[]));
            let _ = Tracked::new("", Device::Host, $address, 0);
        )*};
    }
    with!(0, 0usize, 0u64, constant, mutable);
}

/// The feature `sink` is a back end, so no build without one has these.
#[cfg(feature = "on")]
mod sinks {
    use super::*;
    use gpu_annotate::sink::{self, Annotation, Change, InstallError, Sample, Sink, StreamInfo, Value};

    struct Empty;
    impl Sink for Empty {}

    struct Full;
    impl Sink for Full {
        fn mark(&self, _: &Annotation<'_>) {}
        fn push(&self, _: &Annotation<'_>) {}
        fn pop(&self) {}
        fn start(&self, _: u64, _: &Annotation<'_>) {}
        fn end(&self, _: u64) {}
        fn counter(&self, _: &Sample<'_>) {}
        fn stream(&self, _: Change, _: &StreamInfo<'_>) {}
        fn allocation(&self, _: Change, _: &Allocation) {}
        fn flush(&self) {}
    }

    traits! {
        Annotation<'static>, Sample<'static>, StreamInfo<'static> => [Copy + Debug + Auto];
        Change => [Copy + Debug + Eq + Auto];
        InstallError => [Copy + Eq + core::error::Error + Auto];
        Value<'static> => [Copy + Debug + Display + PartialEq + Auto];
        Box<dyn Sink> => [Send + Sync + 'static];
    }

    items! {
        sink::install: fn(Empty) -> Result<(), InstallError>;
        Value::Bool: fn(bool) -> Value<'static>;
        Value::F64: fn(f64) -> Value<'static>;
        Value::I64: fn(i64) -> Value<'static>;
        Value::Str: fn(Str) -> Value<'static>;
        Value::U64: fn(u64) -> Value<'static>;
    }

    constants!(Change: Create Name Enter Exit Destroy);
    constants!(InstallError: AlreadyInstalled TooLate);

    fields!(Sample<'static> { name: Str, domain: Str, unit: Str, value: Value<'static> });
    fields!(StreamInfo<'static> { id: u64, handle: usize, name: Option<Str> });
    fields!(Annotation<'static> {
        name: Str, domain: Str, color: Color, level: Level, stream: Option<u64>,
        category: Option<Value<'static>>, payload: Option<Value<'static>>,
        fields: &'static [(Str, Value<'static>)], location: Option<(Str, u32)>,
    });
}
