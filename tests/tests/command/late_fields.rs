//! A field that a range gets while it is open gives the figures that it would from the start.

use crate::support::begin_trace;
use fastrand::Rng;
use gpu_annotate_trace as trace;
use std::process::Command;
use trace::{Definition, Details, DeviceWork, EndFields, Expects, ThreadWriter, Value};

/// The same random program for a seed. Where a field is late, a wrong value may come before it.
fn record(seed: u64, has_late_fields: bool) -> Vec<u8> {
    let (recording, mut shared, mut file) = begin_trace();
    let mut program = Program {
        random: Rng::with_seed(seed),
        has_late_fields,
        time: 1,
    };
    for tid in 1..3 {
        let mut writer = ThreadWriter::new(
            &recording,
            trace::Thread {
                tid,
                serial: tid.into(),
            },
        );
        let labels = ["request", "layer"].map(|name| {
            writer.define(&Definition {
                name,
                ..Definition::default()
            })
        });
        for _ in 0..10 {
            program.range(&mut writer, labels, 3);
        }
        file.extend(writer.finish(&mut shared));
    }
    recording.closing(program.time, &mut file);
    file
}

struct Program {
    random: Rng,
    has_late_fields: bool,
    time: u64,
}

impl Program {
    fn tick(&mut self) -> u64 {
        self.time += self.random.u64(1..100);
        self.time
    }

    fn range(&mut self, writer: &mut ThreadWriter, labels: [trace::LabelId; 2], depth: u8) {
        let status = (
            "status",
            Value::Str(["ok", "failed"][self.random.usize(..2)]),
        );
        let all = [("tokens", Value::U64(self.random.u64(1..4))), status];
        let fields = &all[..self.random.usize(..=2)];
        let (early, late) = match self.random.bool() && self.has_late_fields && !fields.is_empty() {
            true if self.time.is_multiple_of(2) => (&[("tokens", Value::U64(99))][..], fields),
            true => (&[][..], fields),
            false => (fields, &[][..]),
        };
        let details = Details {
            fields: early,
            ..Details::default()
        };
        let (label, is_push, id) = (
            labels[self.random.usize(..2)],
            self.random.u8(..4) > 0,
            self.tick(),
        );
        match is_push {
            true => writer.push(self.tick(), label, Some(&details)),
            false => writer.start(self.tick(), id, label, Some(&details)),
        }
        for _ in 0..self.random.u8(..=depth) {
            self.range(writer, labels, depth - 1);
        }
        writer.submit(self.tick(), id, "gemm", Expects::One);
        let (begin, end) = (self.tick(), self.tick());
        writer.device_work(&DeviceWork {
            id,
            queue_title: "gpu",
            name: "gemm",
            begin,
            end,
            ..DeviceWork::default()
        });
        let late = EndFields::new(late.iter().copied());
        match is_push {
            true => writer.pop_with(self.tick(), &late),
            false => writer.end_with(self.tick(), id, late),
        }
    }
}

#[test]
fn late_fields_serve_by_and_rate_like_any_other() {
    for seed in 0..10 {
        let files = [false, true].map(|has_late_fields| {
            let file = tempfile::NamedTempFile::new().unwrap();
            std::fs::write(&file, record(seed, has_late_fields)).unwrap();
            file
        });
        for options in [
            "--by status,tokens --tree",
            "--rate tokens",
            "--by status --rate tokens --idle",
        ] {
            let [early, late] = files.each_ref().map(|file| {
                let mut command = Command::new(crate::support::program());
                command
                    .args(["report", "--format=json"])
                    .args(options.split(' '));
                let output = command.arg(file.path()).output().unwrap();
                assert!(output.status.success(), "{output:?}");
                String::from_utf8(output.stdout).unwrap()
            });
            assert_eq!(early, late, "seed {seed}, {options}");
        }
    }
}
