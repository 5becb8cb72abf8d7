//! Load and bad input.

use crate::support::{argument, number, print_peak_memory, unwind};
use gpu_annotate::{Counter, Event, Name, Stream, mark, pop, range, scope};
use std::fmt;

pub fn race() {
    let barrier = std::sync::Barrier::new(64);
    let work = || {
        barrier.wait();
        for i in 0..20 {
            scope!("outer", domain = "race");
            mark!("mark {}", i % 2, category = "c");
        }
    };
    std::thread::scope(|threads| (0..64).for_each(|_| _ = threads.spawn(work)));
}

pub fn many_threads() {
    for _ in 0..number() / 10 {
        let work = || {
            scope!("thread");
            Event::new(format_args!("plain {}", number() % 2)).push();
            pop();
        };
        [0; 10]
            .map(|_| std::thread::spawn(work))
            .into_iter()
            .for_each(|thread| thread.join().unwrap());
    }
    print_peak_memory();
}

pub fn deep() {
    #[range("level")]
    fn descend(levels: u32) {
        if levels > 1 {
            Event::new("plain").push();
            descend(levels - 1);
            pop();
        }
    }
    descend(5001);
}

pub fn flood() {
    for _ in 0..number() {
        scope!("flood");
    }
    print_peak_memory();
}

pub fn distinct() {
    for id in 0..number() / 2 {
        mark!("req {id}");
        Event::new(format_args!("plain {id}")).mark();
    }
    print_peak_memory();
}

/// Uses each text in the input file as every kind of name.
pub fn any_text() {
    for text in std::fs::read_to_string(argument(1)).unwrap().split('\x1e') {
        scope!("outer");
        Event::new(text).push();
        mark!(
            "inner",
            fields(
                a = text,
                b = text,
                c = text,
                d = text,
                e = text,
                f = text,
                g = text,
                h = text,
                i = text
            )
        );
        pop();
        Event::new(Name::register(text)).mark();
        Event::new("in domain")
            .domain(text)
            .category(text)
            .field(text, 1)
            .mark();
        Counter::new(text).unit(text).set(1);
        Stream::cuda(0x10).named(text).destroy();
        gpu_annotate::name_thread(text);
    }
}

pub fn many_fields() {
    scope!("outer");
    let (key, long) = ("k".repeat(1000), "v".repeat(5000));
    let add = |event: Event, n| {
        event.field(
            &format!("{n:02}{key}"),
            if n == 0 { "short" } else { &long },
        )
    };
    (0..5000).fold(Event::new("n".repeat(70_000)), add).push();
    pop();
    mark!("after");
}

enum Rude {
    Annotates,
    Panics,
    Fails,
    Recurses,
}

impl fmt::Display for Rude {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<")?;
        match self {
            Self::Annotates => mark!("from display {}", Self::Fails),
            Self::Panics => unwind(),
            Self::Fails => return Err(fmt::Error),
            Self::Recurses => mark!("again {self}"),
        }
        f.write_str(">")
    }
}

pub fn rude_arguments() {
    scope!("outer");
    for rude in [Rude::Annotates, Rude::Panics, Rude::Fails] {
        scope!("name {rude}");
    }
    let fail = || -> u8 { unwind() };
    {
        scope!("argument", payload = fail());
    }
    Event::new(format_args!("{}", Rude::Panics))
        .field("f", format_args!("{}", Rude::Panics))
        .mark();
    mark!("{}", Rude::Recurses);
}

pub fn errno() {
    #[range("fails {}", std::process::id())]
    fn fails() {
        assert!(std::fs::File::open("/").unwrap().set_len(1).is_err());
    }
    let code = || std::io::Error::last_os_error().raw_os_error();
    assert!(std::fs::read("/").is_err());
    mark!("first");
    assert_eq!(code(), Some(libc::EISDIR));
    fails();
    assert_eq!(code(), Some(libc::EINVAL));
}
