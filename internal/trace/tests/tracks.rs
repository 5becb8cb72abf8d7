//! When a start/end range's track is used again.

use gpu_annotate_trace::{
    Definition, ProcessHeader, Recording, Shared, Thread, ThreadWriter, Wanted,
};

#[test]
fn a_track_comes_back_once_its_thread_has_passed_the_other_threads_end() {
    let process = ProcessHeader {
        pid: 7,
        title: "app",
        rank: None,
        id_offset: 0,
        seed: 1,
        began: 1,
    };
    let wanted = Wanted {
        packets: true,
        tree: false,
    };
    let recording = Recording::new(&process, wanted);
    let mut shared = Shared::new(&recording);
    let [mut starter, mut ender] = [1, 2].map(|tid| {
        let serial = tid.into();
        ThreadWriter::new(&recording, Thread { tid, serial })
    });
    let label = starter.define(&Definition {
        name: "request",
        ..Definition::default()
    });
    let mut takes_new_track = |time: u64, shared: &mut Shared| {
        starter.packets().clear();
        starter.start(time, time, label, None);
        starter.flush_to_shared(shared);
        // Only a track's description spells out the name.
        starter.packets().windows(7).any(|text| text == b"request")
    };

    assert!(takes_new_track(10, &mut shared));
    ender.end(1000, 10);
    ender.flush_to_shared(&mut shared);
    let is_new = [20, 30, 1000, 1001, 1002, 1003].map(|time| takes_new_track(time, &mut shared));
    assert_eq!(is_new, [true, true, true, true, false, true]);
}
