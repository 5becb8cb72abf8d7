//! Programs that use `tracing`, chosen by the first argument.

use gpu_annotate::Layer;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use tracing::level_filters::LevelFilter;
use tracing::{Subscriber, debug_span, info_span, trace_span};
use tracing_subscriber::layer::Context;
use tracing_subscriber::prelude::*;
use tracing_subscriber::{registry, reload};

static SEEN: AtomicUsize = AtomicUsize::new(0);

/// Counts the spans that it is given.
struct Other;

impl<S: Subscriber> tracing_subscriber::Layer<S> for Other {
    fn on_new_span(&self, _: &tracing::span::Attributes<'_>, _: &tracing::Id, _: Context<'_, S>) {
        SEEN.fetch_add(1, Relaxed);
    }
}

/// Prints the global level, the spans whose arguments were evaluated, and how many `Other` saw.
fn levels(stack: &str) {
    let (ours, warnings) = (Layer::new(), LevelFilter::WARN);
    match stack {
        "alone" | "standby" => registry().with(ours).init(),
        "over-filtered" => registry()
            .with(Other.with_filter(warnings))
            .with(ours)
            .init(),
        "under-filtered" => registry()
            .with(ours)
            .with(Other.with_filter(warnings))
            .init(),
        "over" => registry().with(Other).with(ours).init(),
        "under" => registry().with(ours).with(Other).init(),
        "boxed" => registry().with(Some(ours.boxed())).with(Other).init(),
        "list" => registry().with(vec![ours.boxed(), Other.boxed()]).init(),
        "pair" => registry().with(Other.and_then(ours)).init(),
        "reload" => registry()
            .with(Other)
            .with(reload::Layer::new(ours).0)
            .init(),
        "fmt" => {
            let fmt = tracing_subscriber::fmt().with_max_level(LevelFilter::TRACE);
            fmt.finish().with(Other).with(ours).init();
        }
        _ => panic!("no stack {stack}"),
    }
    if stack == "standby" {
        gpu_annotate::capture::standby().unwrap();
    }
    print!("{}", LevelFilter::current());
    let evaluate = |word: &str| print!(" {word}");
    info_span!("info", value = ?evaluate("info"));
    debug_span!("debug", value = ?evaluate("debug"));
    debug_span!(target: "wire", "wire", value = ?evaluate("wire"));
    trace_span!("trace", value = ?evaluate("trace"));
    println!(" {}", SEEN.load(Relaxed));
}

fn entries() {
    let second = Layer::new().domain("2").per_poll();
    registry()
        .with(Layer::new().per_entry())
        .with(second)
        .init();
    let (a, b) = (info_span!("a"), info_span!("b"));
    for _ in 0..2 {
        a.in_scope(|| gpu_annotate::mark!("call"));
    }
    let (in_a, in_b) = (a.enter(), b.enter());
    drop(in_a);
    gpu_annotate::mark!("only b");
    drop(in_b);
    a.in_scope(|| a.in_scope(|| {}));
}

fn events() {
    tracing::subscriber::set_global_default(registry().with(Layer::new())).unwrap();
    tracing_log::LogTracer::init().unwrap();
    tracing_log::log::info!("plain {}", 1);
    tracing_log::log::error!(target: "disk", "full");
    tracing_log::log::debug!(target: "disk", "seek");
    tracing::warn!(target: "wire", level = 3, "slow");
}

fn fields() {
    let entries = Layer::new().domain("entry").per_entry();
    registry().with(Layer::new()).with(entries).init();
    let span = tracing::warn_span!(target: "net", "send", status = 0, level = 3);
    span.in_scope(|| {});
    span.record("status", 200);
    span.in_scope(|| {});
}

fn names() {
    let layer = Layer::new().per_entry().name_from("name");
    registry().with(layer).init();
    for name in ["physics", "render", "physics"] {
        info_span!("system", name).in_scope(|| {});
    }
    info_span!("shown", name = %7).in_scope(|| {});
    info_span!("empty", name = tracing::field::Empty).in_scope(|| {});
    info_span!("without").in_scope(|| {});
    let summary = gpu_annotate::summary();
    println!("{}", summary.get("", "physics").map_or(0, |row| row.calls));
    for n in 0..10_000 {
        drop(info_span!("numbered", name = n));
    }
    info_span!("too many", name = "late").in_scope(|| {});
}

fn profiled() {
    fn outer() {
        profiling::function_scope!();
        inner();
    }
    fn inner() {
        profiling::function_scope!("data");
        profiling::scope!("part");
    }
    registry().with(Layer::new().per_entry()).init();
    outer();
}

fn links() {
    registry().with(Layer::new()).init();
    let request = info_span!("request");
    let hidden = debug_span!(parent: &request, "hidden");
    let child = info_span!(parent: hidden.id().or(request.id()), "child");
    drop(info_span!(parent: &child, "grandchild"));
    info_span!(parent: None, "batch").follows_from(&child);
    drop(info_span!(parent: None, "unrelated"));
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    match arguments[1].as_str() {
        "levels" => levels(&arguments[2]),
        "entries" => entries(),
        "events" => events(),
        "fields" => fields(),
        "names" => names(),
        "profiled" => profiled(),
        "links" => links(),
        other => panic!("no program {other}"),
    }
}
