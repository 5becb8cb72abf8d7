//! A sink that keeps a histogram of each range's durations with the `metrics` crate, and serves
//! them for Prometheus to scrape. The program handles made-up requests until it is stopped.
//!
//! ```sh
//! cargo run --release --example prometheus --features prometheus -- 127.0.0.1:9464
//! curl http://127.0.0.1:9464/metrics
//! ```

use gpu_annotate::sink::{self, Annotation, Sink};
use gpu_annotate::{Event, scope, start};
use metrics::{Histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use std::cell::RefCell;
use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Mutex;
use std::thread;
use std::time::{Duration, Instant};

const METRIC: &str = "range_duration_seconds";
const BUCKETS: [f64; 6] = [0.0001, 0.001, 0.01, 0.1, 1.0, 10.0];
/// Caps the number of series. Macros have a fixed set of templates, but `Event` names are
/// unbounded.
const MAX_SERIES: usize = 50;

#[derive(Default)]
struct Histograms {
    /// The histogram for each domain and template.
    series: Mutex<HashMap<(String, String), Histogram>>,
    /// The open start/end ranges by id. They are shared, since they may end on any thread.
    started: Mutex<HashMap<u64, OpenRange>>,
}

struct OpenRange {
    histogram: Histogram,
    began: Instant,
}

thread_local!(static PUSHED: RefCell<Vec<OpenRange>> = const { RefCell::new(Vec::new()) });

impl Histograms {
    /// Starts timing a range. Its label is the template, such as `"request {id}"`, because the
    /// formatted name would create a series for each request.
    fn open(&self, range: &Annotation<'_>) -> OpenRange {
        let mut series = self.series.lock().unwrap();
        let mut key = (range.domain.to_owned(), range.template.to_owned());
        if series.len() >= MAX_SERIES && !series.contains_key(&key) {
            key = (String::new(), "(others)".into());
        }
        let histogram = series.entry(key).or_insert_with_key(
            |(domain, template)| histogram!(METRIC, "domain" => domain.clone(), "range" => template.clone()),
        );
        OpenRange {
            histogram: histogram.clone(),
            began: Instant::now(),
        }
    }
}

fn close(range: Option<OpenRange>) {
    if let Some(range) = range {
        range.histogram.record(range.began.elapsed());
    }
}

impl Sink for Histograms {
    fn push(&self, range: &Annotation<'_>) {
        // A thread that is ending may have dropped its stack already.
        let _ = PUSHED.try_with(|stack| stack.borrow_mut().push(self.open(range)));
    }

    fn pop(&self) {
        let _ = PUSHED.try_with(|stack| close(stack.borrow_mut().pop()));
    }

    fn start(&self, id: u64, range: &Annotation<'_>) {
        let range = self.open(range);
        self.started.lock().unwrap().insert(id, range);
    }

    fn end(&self, id: u64) {
        close(self.started.lock().unwrap().remove(&id));
    }
}

/// Answers one scrape. A real service would use its web server, or the exporter's `http-listener`.
fn answer(mut scraper: TcpStream, metrics: &PrometheusHandle) -> io::Result<()> {
    scraper.set_read_timeout(Some(Duration::from_secs(5)))?;
    for line in BufReader::new(&scraper).lines() {
        if line?.is_empty() {
            break;
        }
    }
    let head = "HTTP/1.0 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\n\r\n";
    write!(scraper, "{head}{}", metrics.render())
}

fn serve(id: u64) {
    let _request = start!("request {id}", domain = "server");
    for layer in 0..2 {
        scope!("layer {layer}", domain = "model");
        thread::sleep(Duration::from_millis(2));
    }
    let _billing = Event::new(format_args!("bill customer {id}")).scope();
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let exporter = PrometheusBuilder::new().set_buckets(&BUCKETS)?;
    let metrics = exporter.install_recorder()?;
    sink::install(Histograms::default())?;

    let address = std::env::args().nth(1);
    let listener = TcpListener::bind(address.as_deref().unwrap_or("127.0.0.1:9464"))?;
    println!("http://{}/metrics", listener.local_addr()?);
    let page = metrics.clone();
    thread::spawn(move || {
        for scraper in listener.incoming() {
            if let Err(error) = scraper.and_then(|scraper| answer(scraper, &page)) {
                eprintln!("a scrape failed: {error}");
            }
        }
    });

    for id in 0.. {
        serve(id);
        // Move the durations into their buckets, so that they do not pile up between scrapes.
        if id % 100 == 0 {
            metrics.run_upkeep();
        }
    }
    Ok(())
}
