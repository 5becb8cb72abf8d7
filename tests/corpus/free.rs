//! Off, this has the machine code that it has without its annotations.
#![allow(unused)]

use gpu_annotate::memory::{self, Element, Tensor};
use gpu_annotate::resource::SyncObject;
use gpu_annotate::{Color, Counter, Device, Domain, Event, Name, Range, Stream, counter, mark, range, record, scope, start};
use std::hint::black_box;

#[cfg(annotate)]
macro_rules! annotated { ($($tokens:tt)*) => { $($tokens)* }; }
#[cfg(not(annotate))]
macro_rules! annotated { ($($tokens:tt)*) => {}; }

#[cfg_attr(annotate, range("SECRET name", domain = "SECRET domain", color = "red", sync))]
#[inline(never)]
pub fn opaque(n: u64) -> u64 { black_box(n) + 1 }

#[cfg_attr(annotate, range("SECRET {text}", payload = values.len(), fields(text, ?values), handle = call))]
#[inline(never)]
pub fn drops(text: String, values: Vec<u32>) -> Option<u32> {
    let mut sum = 0;
    for (i, value) in values.iter().enumerate() {
        annotated! { scope!("SECRET {i} {sum}", color = Color::palette(i), category = "SECRET"); }
        sum += black_box(*value).checked_sub(1)?;
        annotated! { counter!("SECRET counter", sum, unit = "SECRET"); }
    }
    annotated! { let _range = start!("SECRET start"); mark!("SECRET {text}"); record!(call, sum, %text); record!(_range, a = "SECRET late"); }
    black_box(&text);
    Some(sum)
}

#[inline(never)]
pub fn plain(name: &str, pointer: *const u8) {
    annotated! {
        let (domain, stream) = (Domain::create("SECRET"), Stream::cuda(pointer).named(name));
        let event = Event::new(Name::register(name)).domain(&domain).field("SECRET", name).stream(&stream).sync();
        event.push();
        let id = event.start().into_id();
        let _held = SyncObject::new(&event).acquire().success();
        let _ = memory::track_tensor("SECRET", Device::Host, pointer, Tensor::new(Element::F16, &[2, 2]));
        Counter::new(format_args!("SECRET {name}")).set(1);
    }
    black_box(name);
    annotated! { Range::from_id(id).end(); gpu_annotate::pop(); let _ = gpu_annotate::pause(); gpu_annotate::flush(); }
}

async fn nap() { std::future::poll_fn(|_| black_box(std::task::Poll::Ready(()))).await }

#[cfg_attr(annotate, range)]
async fn leaf() { let buffer = [0u8; 4096]; nap().await; black_box(&buffer); }

#[cfg_attr(annotate, range("SECRET {n}", handle = call))]
async fn middle(n: u8) { leaf().await; annotated! { record!(call, "SECRET key" = 1); } }

#[cfg_attr(annotate, range(per_poll))]
async fn top(_: u8) { middle(1).await }

async fn only_in_arguments() {
    let buffer = [1u8; 1000];
    annotated! { mark!("SECRET {buffer:?}"); scope!("SECRET"); let _range = start!("SECRET"); }
    nap().await;
}

#[cfg_attr(annotate, range("SECRET {n}", per_poll))]
#[inline(never)]
pub fn boxed(n: u8) -> std::pin::Pin<Box<dyn Future<Output = ()> + Send>> { Box::pin(async move { top(n).await }) }

fn main() {
    println!("{} {} {} {}", size_of_val(&leaf()), size_of_val(&middle(1)), size_of_val(&top(1)), size_of_val(&only_in_arguments()));
    black_box((opaque(1), drops(String::new(), vec![1]), plain("", std::ptr::null()), boxed(1)));
}
