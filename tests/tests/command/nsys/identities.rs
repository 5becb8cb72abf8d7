//! Which rank a process is, and which GPU a device is.

use super::export::{Export, id};
use super::{lines, report};

fn of_rank(rank: u64) -> Export {
    let mut export = Export::default();
    let variable = format!(r#"OMPI_COMM_WORLD_RANK="{rank}""#);
    export.recorded_with("PROCESS_0:ENVIRONMENT_VARIABLE", &variable);
    export
}

#[test]
fn a_rank_and_its_children_have_the_launchers_rank() {
    let folder = Export::all_in_folder([0, 1].map(|rank| {
        let mut export = of_rank(rank);
        export.push(id(1, 1), 10, 50, "step", "");
        export.kernel(1, 40, 140, 1, "");
        export.push(id(2, 2), 10, 20, "load", "");
        export
    }));
    let ranks = lines(&report(folder.path(), ".")["processes"], "rank pid");
    assert_eq!(ranks, ["0 1", "0 2", "1 1", "1 2"]);
}

#[test]
fn the_workers_of_a_second_launcher_do_not_share_its_rank() {
    let mut export = of_rank(3);
    export.diagnose(1, "Process was launched by the profiler, see its logs");
    for worker in [2, 3] {
        export.kernel(worker, 40, 140, 1, "");
    }
    assert_eq!(lines(&export.report("")["processes"], "rank"), ["null"; 2]);
}

#[test]
fn processes_share_a_gpu_unless_each_sees_another() {
    for (gpus, expected) in [
        ([5, 5], &["CUDA 0 120"][..]),
        ([2, 5], &["CUDA 2 100", "CUDA 5 60"]),
    ] {
        let mut export = Export::small();
        export.kernel(2, 100, 160, 1, "");
        for (pid, gpu) in (1..).zip(gpus) {
            let row = format!("pid={pid}; cudaId=0; gpuId={gpu}");
            export.add("TARGET_INFO_CUDA_DEVICE", &row);
        }
        assert_eq!(
            lines(&export.report("--idle")["devices"], "name busy_ns"),
            expected
        );
    }
}

#[test]
fn files_share_a_gpu_only_if_it_has_one_uuid() {
    let uuid = |number: u64| format!("{number:08x}-0000-0000-0000-000000000000");
    for (uuids, expected) in [
        ([7, 7], &["200"][..]),
        ([7, 8], &["100", "100"]),
        ([0, 0], &["100", "100"]),
    ] {
        let folder = Export::all_in_folder([0, 1].map(|rank| {
            let mut export = of_rank(rank);
            export.kernel(1, 10 + rank * 100, 110 + rank * 100, 1, "");
            export.add("TARGET_INFO_CUDA_DEVICE", "pid=1; cudaId=0; gpuId=4");
            export.add("TARGET_INFO_GPU", &format!("id=0; uuid='{}'", uuid(99)));
            let row = format!("id=4; uuid='{}'", uuid(uuids[rank as usize]));
            export.add("TARGET_INFO_GPU", &row);
            export
        }));
        let devices = &report(folder.path(), ". --idle")["devices"];
        assert_eq!(lines(devices, "busy_ns"), expected, "{uuids:?}");
    }
}

#[test]
fn streams_and_devices_have_the_names_that_the_program_gave() {
    let found = crate::support::json(super::h100("streams"), "--idle");
    assert_eq!(lines(&found["queues"], "name"), ["compute", "copies"]);
    assert_eq!(lines(&found["devices"], "name"), ["prefill"]);
}
