//! Settings that put a range on a stream, in each way that the library offers.

use gpu_annotate::{Event, Stream, range, scope, start};
use std::task::{Context, Waker};

/// Runs `steps` in a setting of the form `FORM:VENDOR:HANDLE`, such as `scope:cuda:256`.
pub fn within(setting: &str, steps: &dyn Fn()) {
    let [form, vendor, handle] = setting.split(':').collect::<Vec<_>>()[..] else {
        panic!("no setting {setting}");
    };
    let handle: usize = handle.parse().unwrap();
    let stream = &match vendor {
        "cuda" => Stream::cuda(handle),
        _ => Stream::hip(handle),
    };
    let event = || Event::new("event").stream(stream).sync();
    match form {
        "scope" => {
            scope!("scope", sync, stream = stream);
            steps();
        }
        "handle" => {
            scope!("handle", sync, stream = stream, handle = _call);
            steps();
        }
        "without-sync" => {
            scope!("without sync", stream = stream);
            steps();
        }
        "start" => around(start!("start", sync, stream = stream), steps),
        "event-scope" => around(event().scope(), steps),
        "event-start" => around(event().start(), steps),
        "per-poll" => {
            let future = std::pin::pin!(polled(stream, steps));
            let outcome = future.poll(&mut Context::from_waker(Waker::noop()));
            assert!(outcome.is_ready());
        }
        "in-scope" => stream.in_scope(|| {
            scope!("in scope", sync);
            steps();
        }),
        "started-in-scope" => around(stream.in_scope(|| start!("started", sync)), steps),
        "destroyed" => {
            scope!("destroyed", sync, stream = stream);
            stream.destroy();
        }
        _ => panic!("no form {form}"),
    }
}

fn around<Guard>(_range: Guard, steps: &dyn Fn()) {
    steps();
}

#[range(per_poll, sync, stream = stream)]
async fn polled(stream: &Stream, steps: &dyn Fn()) {
    steps();
}
