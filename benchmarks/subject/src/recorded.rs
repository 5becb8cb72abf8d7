//! The kinds of annotation that users record, in empty loops, with the same data for each library.

use crate::Work;
use fastrace::local::LocalSpan;
use gpu_annotate::{Stream, counter, range, record, scope, start};
use std::borrow::Cow;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Waker};
use tracy_client::{Client, plot_name, span_location};

/// Builds a [`Work`] that runs these statements in a loop that the compiler cannot remove.
macro_rules! each {
    (|$x:pat_param| $($statement:tt)*) => {
        Box::new(|n: u64| {
            for $x in (0..n).map(black_box) {
                $($statement)*
            }
        }) as Work
    };
}

fn poll_once(future: impl Future<Output = u64>) {
    let _ = black_box(pin!(future).poll(&mut Context::from_waker(Waker::noop())));
}

fn plain(shape: &str) -> Work {
    async fn function(x: u64) -> u64 {
        x
    }
    match shape {
        "async function" => each!(|x| poll_once(function(x));),
        _ => each!(|_|),
    }
}

fn ours(shape: &str) -> Option<Work> {
    #[range]
    async fn function(x: u64) -> u64 {
        x
    }
    Some(match shape {
        "static name" => each!(|_| scope!("range");),
        "payload" => each!(|x| scope!("range", payload = x);),
        "start" => each!(|_| let _range = start!("range");),
        "async function" => each!(|x| poll_once(function(x));),
        "two counter samples" => each!(|x| counter!("depth", x); counter!("load", x as f64);),
        "three fields" => {
            each!(|x| scope!("range", fields(batch = x, ratio = x as f64, dtype = "f16"));)
        }
        "formatted name" => each!(|x| scope!("layer {x}");),
        "late field" => each!(|x| let range = start!("range"); record!(range, status = x);),
        "handle" => each!(|x| scope!("range", handle = call); record!(call, status = x);),
        "in a stream" => {
            let work = ours("static name")?;
            Box::new(move |n| Stream::cuda(0x1000).in_scope(|| work(n)))
        }
        _ => return None,
    })
}

/// The shapes for fastrace, whose properties are strings and whose counters must be events.
fn fastrace(shape: &str) -> Option<Work> {
    #[fastrace::trace]
    async fn function(x: u64) -> u64 {
        x
    }
    fn span() -> LocalSpan {
        LocalSpan::enter_with_local_parent("range")
    }
    fn sample(name: &'static str, value: impl ToString) {
        let event = fastrace::Event::new(name).with_property(|| ("value", value.to_string()));
        LocalSpan::add_event(event);
    }
    fn fields(x: u64) -> [(&'static str, Cow<'static, str>); 3] {
        [
            ("batch", x.to_string().into()),
            ("ratio", (x as f64).to_string().into()),
            ("dtype", "f16".into()),
        ]
    }
    Some(match shape {
        "static name" => each!(|_| let _range = span();),
        "payload" => each!(|x| let _range = span().with_property(|| ("payload", x.to_string()));),
        "start" => each!(|_| let _range = fastrace::Span::enter_with_local_parent("range");),
        "async function" => each!(|x| poll_once(function(x));),
        "two counter samples" => each!(|x| sample("depth", x); sample("load", x as f64);),
        "three fields" => each!(|x| let _range = span().with_properties(|| fields(x));),
        "formatted name" => {
            each!(|x| let _range = LocalSpan::enter_with_local_parent(format!("layer {x}"));)
        }
        _ => return None,
    })
}

/// The shapes for Tracy, whose zones must nest and take values without keys.
fn tracy(shape: &str) -> Option<Work> {
    fn client() -> Client {
        Client::running().expect("the benchmark has started it")
    }
    Some(match shape {
        "static name" => each!(|_| let _range = client().span(span_location!(), 0);),
        "payload" => each!(|x| client().span(span_location!(), 0).emit_value(x);),
        "two counter samples" => each!(|x|
            client().plot(plot_name!("depth"), x as f64);
            client().plot(plot_name!("load"), x as f64);
        ),
        "three fields" => each!(|x|
            let range = client().span(span_location!(), 0);
            range.emit_value(x);
            range.emit_value((x as f64).to_bits());
            range.emit_text("f16");
        ),
        "formatted name" => each!(|x|
            let _range = client().span_alloc(Some(&format!("layer {x}")), "work", file!(), line!(), 0);
        ),
        _ => return None,
    })
}

pub fn work(peer: &str, shape: &str) -> Option<Work> {
    match peer {
        "plain" => ours(shape).map(|_| plain(shape)),
        "gpu-annotate" => ours(shape),
        "fastrace" => fastrace(shape),
        "tracy-client" => tracy(shape),
        _ => None,
    }
}
