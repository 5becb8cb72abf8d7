//! The same small functions, annotated with each library in the cheapest way that it documents.

pub mod recorded;

use fastrace::local::LocalSpan;
use std::hint::black_box;
use std::pin::pin;
use std::task::{Context, Poll, Waker};
use tracy_client::{Client, span_location};

/// A call that the compiler cannot see through, and must assume may unwind.
#[unsafe(no_mangle)]
#[inline(never)]
pub extern "C-unwind" fn opaque(x: u64) -> u64 {
    assert!(black_box(x) != u64::MAX);
    black_box(x)
}

/// Runs one shape `n` times.
pub type Work = Box<dyn Fn(u64) + Sync>;

fn repeat(function: impl Fn(u64) -> u64 + Sync + 'static) -> Work {
    Box::new(move |n| (0..n).for_each(|i| _ = black_box(function(i))))
}

async fn yield_once() {
    let mut first = true;
    std::future::poll_fn(|_| {
        if std::mem::take(&mut first) {
            Poll::Pending
        } else {
            Poll::Ready(())
        }
    })
    .await;
}

/// Polls the future to completion through a trait object, as an executor does.
fn finish(future: impl Future<Output = u64>) -> u64 {
    let mut future: std::pin::Pin<&mut dyn Future<Output = u64>> = pin!(future);
    loop {
        if let Poll::Ready(value) =
            black_box(future.as_mut()).poll(&mut Context::from_waker(Waker::noop()))
        {
            return value;
        }
    }
}

/// Defines a module with every shape for one library. Square brackets hold a function's attribute,
/// braces hold its first statement, and `x` names its argument.
macro_rules! shapes {
    ($peer:ident |$x:ident| {
        function [$($function:tt)*] { $($first:tt)* }
        block { $($range:tt)* }
        mark { $($mark:tt)* }
        formatted { $($formatted:tt)* }
        future [$($attribute:tt)*] { $($future:tt)* }
    }) => {
        mod $peer {
            use super::*;

            $($function)*
            #[inline(never)]
            fn call($x: u64) -> u64 {
                $($first)*
                opaque($x) + 1
            }

            $($function)*
            #[inline(never)]
            fn leaf($x: u64) -> u64 {
                $($first)*
                3 * $x + 1
            }

            $($function)*
            #[inline(never)]
            fn four(a: u64, b: u64, c: u64, d: u64) -> u64 {
                $($first)*
                a * b + (c ^ d)
            }

            #[inline(never)]
            fn in_loop(n: u64) -> u64 {
                let mut sum = 0;
                for i in 0..n {
                    $($range)*
                    sum += opaque(i);
                }
                sum
            }

            #[inline(never)]
            fn mark($x: u64) -> u64 {
                $($mark)*
                opaque($x) + 1
            }

            #[inline(never)]
            fn formatted($x: u64) -> u64 {
                $($formatted)*
                opaque($x) + 1
            }

            $($attribute)*
            async fn future($x: u64) -> u64 {
                $($future)*
                yield_once().await;
                opaque($x) + 1
            }

            pub fn work(shape: &str) -> Option<Work> {
                let four = black_box(four as fn(u64, u64, u64, u64) -> u64);
                Some(match shape {
                    "call" => repeat(black_box(call as fn(_) -> _)),
                    "leaf" => repeat(black_box(leaf as fn(_) -> _)),
                    "four" => repeat(move |i| four(i, 2, 3, 4)),
                    "loop" => Box::new(|n| _ = black_box(in_loop(n))),
                    "mark" => repeat(black_box(mark as fn(_) -> _)),
                    "formatted" => repeat(black_box(formatted as fn(_) -> _)),
                    "async" => repeat(|i| finish(future(i))),
                    _ => return None,
                })
            }
        }
    };
}

shapes!(plain |x| { function [] {} block {} mark {} formatted {} future [] {} });
shapes!(ours |x| {
    function [#[gpu_annotate::range]] {}
    block { gpu_annotate::scope!("range"); }
    mark { gpu_annotate::mark!("mark"); }
    formatted { gpu_annotate::scope!("step {}", x); }
    future [#[gpu_annotate::range]] {}
});
shapes!(ours_in_domain |x| {
    function [#[gpu_annotate::range(domain = "named")]] {}
    block { gpu_annotate::scope!("range", domain = "named"); }
    mark { gpu_annotate::mark!("mark", domain = "named"); }
    formatted { gpu_annotate::scope!("step {}", x, domain = "named"); }
    future [#[gpu_annotate::range(domain = "named")]] {}
});
shapes!(nvtx_2 |x| {
    function [] { let _range = nvtx::LocalRange::new(c"range"); }
    block { let _range = nvtx::LocalRange::new(c"range"); }
    mark { nvtx::mark_ascii(c"mark"); }
    formatted { let _range = nvtx::LocalRange::new(std::ffi::CString::new(format!("step {}", x)).unwrap()); }
    future [] { let _range = nvtx::Range::new(c"range"); }
});
shapes!(nvtx_1 |x| {
    function [] { nvtx1::range_push!("range"); let _range = Pop; }
    block { nvtx1::range_push!("range"); let _range = Pop; }
    mark { nvtx1::mark!("mark"); }
    formatted { nvtx1::range_push!("step {}", x); let _range = Pop; }
    future [] { let _range = nvtx1::range!("range"); }
});
shapes!(with_tracing |x| {
    function [#[tracing::instrument(skip_all)]] {}
    block { let span = tracing::info_span!("range"); let _range = span.enter(); }
    mark { tracing::info!("mark"); }
    formatted { let span = tracing::info_span!("step", x); let _range = span.enter(); }
    future [#[tracing::instrument(skip_all)]] {}
});
shapes!(with_tracy |x| {
    function [] { let _range = Client::running().map(|client| client.span(span_location!(), 0)); }
    block { let _range = Client::running().map(|client| client.span(span_location!(), 0)); }
    mark { Client::running().inspect(|client| client.message("mark", 0)); }
    formatted {}
    future [] {}
});
shapes!(with_puffin |x| {
    function [] { puffin::profile_function!(); }
    block { puffin::profile_scope!("range"); }
    mark {}
    formatted { puffin::profile_scope!("step", x.to_string()); }
    future [] {}
});
shapes!(with_fastrace |x| {
    function [#[fastrace::trace]] {}
    block { let _range = LocalSpan::enter_with_local_parent("range"); }
    mark { LocalSpan::add_event(fastrace::Event::new("mark")); }
    formatted {}
    future [#[fastrace::trace]] {}
});

struct Pop;

impl Drop for Pop {
    fn drop(&mut self) {
        nvtx1::range_pop!();
    }
}

/// Looks up a shape of one of the C or C++ peers in `native/peers.cpp`.
macro_rules! native {
    ($peer:literal, $shape:expr) => {{
        unsafe extern "C" {
            #[link_name = concat!($peer, "_call")]
            safe fn call(x: u64) -> u64;
            #[link_name = concat!($peer, "_leaf")]
            safe fn leaf(x: u64) -> u64;
            #[link_name = concat!($peer, "_four")]
            safe fn four(a: u64, b: u64, c: u64, d: u64) -> u64;
            #[link_name = concat!($peer, "_loop")]
            safe fn in_loop(n: u64) -> u64;
            #[link_name = concat!($peer, "_mark")]
            safe fn mark(x: u64) -> u64;
        }
        match $shape {
            "call" => Some(repeat(|i| call(i))),
            "leaf" => Some(repeat(|i| leaf(i))),
            "four" => Some(repeat(|i| four(i, 2, 3, 4))),
            "loop" => Some(Box::new(|n| _ = in_loop(n)) as Work),
            "mark" => Some(repeat(|i| mark(i))),
            _ => None,
        }
    }};
}

pub fn work(peer: &str, shape: &str) -> Option<Work> {
    match peer {
        "plain" => plain::work(shape),
        "gpu-annotate" => ours::work(shape),
        "gpu-annotate, named domain" => ours_in_domain::work(shape),
        "nvtx 2.0" => nvtx_2::work(shape),
        "nvtx 1.3" => nvtx_1::work(shape),
        "tracing" => with_tracing::work(shape),
        "tracy-client" => with_tracy::work(shape),
        "puffin" => with_puffin::work(shape),
        "fastrace" => with_fastrace::work(shape),
        "plain C" => native!("plain_c", shape),
        "C API" => native!("c_api", shape),
        "nvtx3.hpp" => native!("hpp", shape),
        "ROCTX in C" => native!("roctx_c", shape),
        _ => None,
    }
}
