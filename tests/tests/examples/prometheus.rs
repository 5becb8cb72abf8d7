//! Tests the `prometheus` example by scraping its metrics page on the loopback interface.

use gpu_annotate_tests::{Build, Run};
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Stdio;
use std::time::Duration;

const REQUEST: &str = r#"{domain="server",range="request {id}"}"#;
const LAYER: &str = r#"{domain="model",range="layer {layer}"}"#;

/// Fetches the metrics page, and returns each sample keyed by its name and labels.
fn scrape(address: &str) -> BTreeMap<String, f64> {
    let (mut server, mut answer) = (TcpStream::connect(address).unwrap(), String::new());
    server.write_all(b"GET /metrics HTTP/1.0\r\n\r\n").unwrap();
    server.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.0 200 OK\r\n"), "{answer}");
    let samples = answer.lines().filter_map(|line| {
        line.strip_prefix("range_duration_seconds_")?
            .rsplit_once(' ')
    });
    samples
        .map(|(name, value)| (name.into(), value.parse().unwrap()))
        .collect()
}

#[test]
fn requests_share_a_histogram_and_the_series_are_bounded() {
    let built =
        Build::On.with("-p gpu-annotate-examples --example prometheus --features prometheus");
    let mut run = Run::program(&built["prometheus"]).args(["127.0.0.1:0"]);
    let mut server = run.command.stdout(Stdio::piped()).spawn().unwrap();
    let mut output = BufReader::new(server.stdout.take().unwrap()).lines();
    let url = output.next().unwrap().unwrap();
    let address = url.split('/').nth(2).unwrap();
    let samples = loop {
        let samples = scrape(address);
        if samples.get(&format!("count{REQUEST}")) >= Some(&100.0) {
            break samples;
        }
        std::thread::sleep(Duration::from_millis(100));
    };
    server.kill().unwrap();
    server.wait().unwrap();

    let series = samples.keys().filter(|name| name.starts_with("count"));
    assert_eq!(series.count(), 51, "{samples:#?}");
    assert!(samples[r#"count{domain="",range="(others)"}"#] >= 40.0);
    for (labels, least) in [(REQUEST, 0.004), (LAYER, 0.002)] {
        let mean = samples[&format!("sum{labels}")] / samples[&format!("count{labels}")];
        assert!((least..10.0).contains(&mean), "{labels}: {mean}");
    }
    assert_eq!(
        samples[r#"bucket{domain="model",range="layer {layer}",le="0.001"}"#],
        0.0
    );
}
