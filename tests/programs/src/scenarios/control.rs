//! Settings, the plain API and the device.

use crate::support::{argument, function, load, on_thread, sleep};
use gpu_annotate::{
    Domain, Event, Level, Name, Range, mark, pause, pop, range, resume, scope, start,
};

/// Prints how many threads there are, and whether a vendor's library is loaded.
pub fn boot() {
    mark!("boot");
    let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
    let loaded = ["roctx", "libcuda", "libamdhip"]
        .iter()
        .any(|name| maps.contains(name));
    println!(
        "threads {} loaded {loaded}",
        std::fs::read_dir("/proc/self/task").unwrap().count()
    );
}

pub fn status() {
    println!("{}", gpu_annotate::status());
}

mod io {
    pub fn read(evaluate: impl Fn() -> u8) {
        gpu_annotate::mark!("module", payload = evaluate());
    }
}

/// Prints how many arguments were evaluated.
pub fn levels() {
    let count = std::cell::Cell::new(0);
    let evaluate = || count.replace(count.get() + 1);
    mark!("info", payload = evaluate());
    mark!("debug", level = "debug", fields(n = evaluate()));
    mark!(
        "trace",
        level = "trace",
        domain = "engine",
        payload = evaluate()
    );
    io::read(evaluate);
    Event::new("plain").push();
    Event::new("fine")
        .domain("engine")
        .level(Level::Debug)
        .push();
    pop();
    Event::new("inside").mark();
    pop();
    println!("{}", count.get());
}

pub fn plain() {
    pop();
    let (name, text) = (
        Name::register(String::from("registered")),
        String::from("text"),
    );
    for _ in 0..2 {
        Event::new(name).domain("a").push();
        Event::new(&text).domain("b").push();
        Event::new(format_args!("formatted {}", text.len())).mark();
        pop();
        pop();
    }
    {
        scope!("macro");
        pop();
        mark!("still inside");
    }
    let id = Event::new(name).start().into_id();
    on_thread("other", || Range::from_id(id).end());
    Range::from_id(id).end();
    Range::from_id(0).end();
    mark!("after");
}

pub fn domains() {
    let name = Name::register("name");
    for _ in 0..2 {
        let (domain, same) = (Domain::create("brief"), Domain::create("brief"));
        let range = Event::new(name).domain(&domain).start();
        Event::new(name).domain(&same).push();
        domain.destroy();
        drop(same);
        pop();
        range.end();
    }
    let kept = Domain::create("kept");
    mark!("site", domain = "kept");
    kept.destroy();
    mark!("again", domain = "kept");
}

/// Loads the libraries named in the arguments, and starts them if the last argument is `start`.
pub fn device() {
    #[range("synced", sync)]
    fn synced() {}
    let libraries: Vec<_> = argument(1).split_whitespace().map(load).collect();
    if argument(2) == "start" {
        for library in &libraries {
            // SAFETY: that is the stand-ins' function.
            unsafe { function::<extern "C" fn()>(*library, c"stand_in_start") }.unwrap()();
        }
    }
    synced();
    on_thread("no context", || {
        Event::new("elsewhere").sync().start().end();
        scope!("cpu");
    });
    scope!("plain");
    let show = |result: Result<(), gpu_annotate::VendorError>| {
        result.map_or_else(|error| error.to_string(), |()| "ok".into())
    };
    println!("{}, {}", show(pause()), show(resume()));
    // SAFETY: that is HSA's function.
    let info = libraries.first().and_then(|library| unsafe {
        function::<extern "C" fn(i32, &mut u16) -> i32>(*library, c"hsa_system_get_info")
    });
    info.inspect(|info| println!("hsa {:#x}", info(0, &mut 0)));
}

pub fn paused() {
    scope!("around");
    let (before, hidden);
    {
        scope!("into the pause");
        before = start!("started before");
        pause().unwrap();
    }
    mark!("hidden mark");
    on_thread("other", || before.end());
    {
        scope!("out of the pause");
        hidden = start!("hidden range");
        resume().unwrap();
        mark!("shown");
    }
    hidden.end();
}

/// Checks the summary against the scenario's own time measurements.
pub fn figures() {
    let mut inner = Vec::new();
    let whole = std::time::Instant::now();
    {
        scope!("outer", domain = "d");
        for (i, ms) in [1, 30, 2, 10, 20].into_iter().enumerate() {
            let clock = std::time::Instant::now();
            {
                scope!("inner {i}");
                sleep(ms);
            }
            inner.push(clock.elapsed());
            on_thread("other", || mark!("tick"));
        }
    }
    let (whole, summary) = (whole.elapsed(), gpu_annotate::summary());
    let (outer, row) = (
        summary.get("d", "outer").unwrap(),
        summary.get("", "inner {i}").unwrap(),
    );
    let (ms, slack) = (
        std::time::Duration::from_millis,
        std::time::Duration::from_micros(50),
    );
    inner.sort();
    assert_eq!(
        (
            outer.calls,
            row.calls,
            summary.get("", "tick").unwrap().calls
        ),
        (1, 5, 5)
    );
    assert!(
        ms(63) - slack <= row.total && row.total <= outer.total && outer.total <= whole + slack,
        "{summary}"
    );
    assert_eq!(
        (outer.self_time, row.self_time, row.mean.as_nanos()),
        (outer.total - row.total, row.total, row.total.as_nanos() / 5)
    );
    assert!(
        ms(10).mul_f64(0.97) <= row.median && row.median <= inner[2].mul_f64(1.03),
        "{summary}"
    );
    assert!(
        row.max.mul_f64(0.98) <= row.p99
            && row.p99 <= row.max
            && ms(30) - slack <= row.max
            && row.max <= inner[4] + slack
    );
    assert!((outer.share + row.share - 1.0).abs() < 1e-9);
    print!("{}", gpu_annotate::status());
}
