//! Late fields on every form of range. The program prints what a sink receives.
#![deny(warnings, clippy::pedantic, unused_results)]
#![forbid(unsafe_code)]

use gpu_annotate::sink::{Annotation, Sink, Value};
use gpu_annotate::{Event, Range, mark, range, record, scope, start};
use std::fmt::{self, Display};
use std::pin::{Pin, pin};
use std::sync::Arc;
use std::task::{Context, Poll, Waker};

struct Printer;

impl Sink for Printer {
    fn mark(&self, mark: &Annotation<'_>) { print!("{} of {}; ", mark.name, mark.template); }
    fn push(&self, range: &Annotation<'_>) { print!("push {}; ", range.template); }
    fn start(&self, _: u64, range: &Annotation<'_>) { print!("start {}; ", range.template); }
    fn pop(&self) { println!("pop"); }
    fn end(&self, _: u64) { println!("end"); }
    fn late_fields(&self, id: Option<u64>, fields: &[(&str, Value<'_>)]) {
        for (key, value) in fields { print!("{key}={value} "); }
        print!("before {}; ", if id.is_some() { "end" } else { "pop" });
    }
}

async fn nap() {
    let mut first = true;
    std::future::poll_fn(|_| if std::mem::take(&mut first) { Poll::Pending } else { Poll::Ready(()) }).await;
}

fn poll(times: usize, future: impl Future + Send) {
    let mut future = pin!(future);
    let _ = (0..times).any(|_| future.as_mut().poll(&mut Context::from_waker(Waker::noop())).is_ready());
}

fn in_a_helper(call: &Range) { record!(call, helped = true); }

#[range("plain {id}", handle = call)]
fn plain(id: u8) -> Option<u8> {
    let (outcome, shape) = ("fine", [1, 2]);
    record!(call, status = 200, %outcome, ?shape, "a b" = "literal", http.code = -1,);
    { scope!("inner"); record!(call, status = 404.5); }
    let _ = id.checked_sub(2)?;
    in_a_helper(&call);
    None
}

#[range("process", process, handle = call)]
fn process() { std::thread::scope(|threads| drop(threads.spawn(|| in_a_helper(&call)))); }

#[range("life", handle = call)]
async fn life() { record!(call, step = 1); nap().await; record!(call, step = 2); }

#[range("polls", per_poll, handle = call)]
async fn polls() { nap().await; record!(call, step = 1); nap().await; record!(call, last = true); }

#[range("boxed {id}", handle = call)]
fn boxed(id: u8) -> Pin<Box<dyn Future<Output = ()> + Send>> { Box::pin(async move { nap().await; record!(call, id); }) }

#[range("block", per_poll, handle = call)]
fn block(id: u8) -> impl Future<Output = ()> { let id = id + 1; async move { record!(call, id); nap().await; } }

struct Panics;

impl Display for Panics {
    fn fmt(&self, _: &mut fmt::Formatter<'_>) -> fmt::Result { std::panic::resume_unwind(Box::new(())) }
}

/// Records seeded random fields on ranges that end in any order. Before each ends, it prints what a
/// plain map holds.
fn generated() {
    let mut seed = 1_u64;
    let mut below = |limit: usize| { seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1); usize::try_from(seed >> 33).unwrap() % limit };
    let mut open: Vec<(Range, std::collections::BTreeMap<&str, String>)> = Vec::new();
    for step in 0..2000 {
        if open.is_empty() || below(6) == 0 { open.push((start!("generated"), [].into())); println!(); }
        let (at, text) = (below(open.len()), "é".repeat(below(12)));
        let (range, model) = &mut open[at];
        match below(5) {
            0 => { record!(range, a = step); model.extend([("a", step.to_string())]); }
            1 => { record!(range, a = text, ab = step); model.extend([("a", text), ("ab", step.to_string())]); }
            2 => { record!(range, ab = %text, c = true); model.extend([("ab", text), ("c", "true".into())]); }
            3 => {}
            _ => { for (key, value) in model { print!("{key}={value} "); } print!("| "); drop(open.swap_remove(at)); }
        }
    }
}

fn main() {
    gpu_annotate::sink::install(Printer).unwrap();
    if std::env::args().len() > 1 { return generated(); }
    let _ = (plain(1), plain(2));
    process();
    poll(9, life());
    poll(1, life());
    poll(9, polls());
    poll(9, boxed(7));
    poll(9, block(7));
    for i in 0..2 { scope!("turn", handle = turn); if i == 1 { record!(turn, i); } }

    let shared = Arc::new(Event::new("event").sync().start());
    let far = Arc::clone(&shared);
    std::thread::spawn(move || record!(far, far = 1)).join().unwrap();
    let range = Range::from_id(Arc::into_inner(shared).unwrap().into_id());
    record!(range, bad = %Panics, nested = { record!(range, inner = 1); 2 });
    record!([&range][std::env::args().len()], missed = 1);
    range.end();
    record!(Range::default(), never = { println!("evaluated"); 1 });

    // As with any option, `handle` belongs to the name only where a placeholder names it.
    mark!("{handle}", handle = 1);
    scope!(concat!("after ", "concat"), handle = last);
    record!(last, is_option = true);
}
