//! Steps that make annotations of every kind. A step with a body runs it inside its range.

use super::run_inside;
use crate::report;
use crate::script::{Script, Step};
use gpu_annotate::{Event, Name, Range, Stream, counter, mark, range, scope, start};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::task::{Context, Waker};
use tracing_subscriber::layer::SubscriberExt;

/// The id of the range that the last `hand-over` step left open, for any thread to end.
static HANDED_OVER: AtomicU64 = AtomicU64::new(0);

pub fn run(step: &'static Step) -> bool {
    let (argument, body) = (step.argument, step.body);
    match step.word {
        "mark" => mark!("mark"),
        "named" => Event::new(argument).mark(),
        "witness" => {
            mark!("witness");
            report::count_witness();
        }
        "fields" => mark!("fields {argument}", color = "red", fields(n = 1, argument)),
        "long" => mark!("{:width$}", "long", width = step.number::<usize>()),
        "counter" => counter!("counter", step.number::<i64>()),
        "scope" => {
            scope!("scope");
            run_inside(body);
        }
        "guard" => {
            let _guard = Event::new(argument).scope();
            run_inside(body);
        }
        "flow" => {
            scope!("flow", flow = step.number::<u64>());
            run_inside(body);
        }
        "flow-mark" => mark!("flow mark", flow = step.number::<u64>()),
        "flow-start" => start!("flow start", flow = step.number::<u64>()).end(),
        "function" => function(argument, body),
        "future" => {
            let future = std::pin::pin!(future(body));
            let polled = future.poll(&mut Context::from_waker(Waker::noop()));
            assert!(polled.is_ready());
        }
        "start" => {
            let _range = start!("start", domain = "hosts");
            run_inside(body);
        }
        "hand-over" => {
            let id = start!("handed over").into_id();
            Range::from_id(HANDED_OVER.swap(id, Relaxed)).end();
        }
        "push" => Event::new(format_args!("push {argument}")).push(),
        "pop" => gpu_annotate::pop(),
        "stream" => {
            let stream = Stream::cuda(0x1000 + step.number::<usize>());
            stream.in_scope(|| run_inside(body));
        }
        "spans" => {
            let subscriber = tracing_subscriber::registry().with(gpu_annotate::Layer::new());
            tracing::subscriber::with_default(subscriber, spans);
        }
        "numbered" => {
            for number in 0..step.number::<u64>() {
                mark!("numbered", payload = number);
            }
        }
        "flood" => {
            for index in 0..step.number::<u64>() {
                scope!("flood");
                std::hint::black_box(index);
            }
        }
        "register-names" => {
            for index in 0..step.number::<u64>() {
                std::hint::black_box(Name::register(format_args!("name {index}")));
            }
        }
        "flood-names" => {
            for index in 0..step.number::<u64>() {
                Event::new(Name::register(format_args!("name {index}"))).mark();
            }
        }
        _ => return false,
    }
    true
}

#[range("function {argument}", domain = "hosts", fields(steps = body.len()))]
fn function(argument: &str, body: Script) {
    run_inside(body);
}

fn spans() {
    let parent = tracing::info_span!("parent", field = 1);
    parent.in_scope(|| {
        tracing::info_span!("child").in_scope(|| tracing::info!("event"));
    });
    let follower = tracing::info_span!("follower");
    follower.follows_from(&parent).in_scope(|| ());
}

#[range("future")]
async fn future(body: Script) {
    poll(body).await;
}

#[range("poll", per_poll)]
async fn poll(body: Script) {
    run_inside(body);
}
