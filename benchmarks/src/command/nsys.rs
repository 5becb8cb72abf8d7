//! Compares the CPU time of `report` with that of `nsys stats`, on a large generated export.

use super::scale::{Usage, count_calls, measure};
use crate::support::table;
use gpu_annotate_tests::readers::nsys::under_nsys;
use gpu_annotate_tests::{Outcome, Run, vendor_tool};
use std::path::{Path, PathBuf};

const MILLION: u64 = 1_000_000;
const STATS: &str = "stats -q -r nvtx_sum,nvtx_kern_sum -f csv";

/// SQL that fills an export with a training loop of two processes. Each operation has five rows, in
/// about PyTorch's proportions: a range with a registered name, a range with a number in its name,
/// a launch, another CUDA call and a kernel. A step encloses every hundred operations.
const ROWS: &str = "
pragma journal_mode = off;
insert into StringIds select 1e6 + value, 'operation' || value from generate_series(0, 39);
insert into StringIds select 2e6 + value, 'void kernel' || value || '<float>(float *, int)'
    from generate_series(0, 39);
insert into StringIds values (3e6, 'cudaLaunchKernel_v7000'), (3e6 + 1, 'cudaGetDevice_v3020');
create temp view operations as select value / 2 + 1 as id, value / 2 * 100 as time,
    value % 2 as gpu, (1 << 48) + (value % 2 + 1 << 24) as process
    from generate_series(0, $COUNT - 1);
insert into NVTX_EVENTS (start, end, eventType, globalTid, domainId, text, textId)
    select time + 1, time + 90, 59, process + 1, 0, null, 1e6 + id % 40 from operations
    union all select time + 5, time + 80, 59, process + 1, 0, 'layer ' || (id % 32), null from operations
    union all select time, time + 9999, 59, process + 1, 0, 'step', null from operations where id % 100 = 1
    order by 2;
insert into CUPTI_ACTIVITY_KIND_RUNTIME (start, end, eventClass, globalTid, correlationId, nameId, returnValue)
    select time + 10 + value * 30, time + 30 + value * 30, 0, process + 1, 2 * id + value, 3e6 + value, 0
    from operations cross join generate_series(0, 1);
insert into CUPTI_ACTIVITY_KIND_KERNEL (start, end, deviceId, contextId, streamId, correlationId,
    globalPid, demangledName, shortName, registersPerThread, gridX, gridY, gridZ, blockX, blockY, blockZ,
    staticSharedMemory, dynamicSharedMemory, localMemoryPerThread, localMemoryTotal, gridId)
    select time + 50, time + 100 + id % 40, gpu, 1, 7, 2 * id, process, 2e6 + id % 40, 2e6 + id % 40,
        32, 1 + id % 8, 1, 1, 256, 1, 1, 0, 0, 0, 0, id from operations;
update ANALYSIS_DETAILS set duration = 100 * $COUNT;";

pub fn run(command: &Path) {
    table(
        "An export of Nsight Systems",
        &[
            "Million rows",
            "Program",
            "s",
            "µs a row",
            "MiB",
            "Times as fast as nsys",
        ],
    );
    for millions in [1, 10] {
        let operations = millions * MILLION / 5;
        let (export, _folder) = export_of(operations);
        // Each operation has two ranges and a kernel, and every hundredth adds a step.
        assert_eq!(
            count_calls(command, &export),
            3 * operations + operations / 100
        );
        let theirs = measure(&vendor_tool("NSYS"), STATS, &export);
        let print = |program: &str, Usage { seconds, mebibytes }: &Usage| {
            let (each, ratio) = (seconds / millions as f64, theirs.seconds / seconds);
            println!(
                "| {millions} | `{program}` | {seconds:.2} | {each:.2} | {mebibytes:.0} | {ratio:.1} |"
            );
        };
        print("nsys stats", &theirs);
        for verb in ["report", "report --idle", "merge -o /dev/null"] {
            print(verb, &measure(command, verb, &export));
        }
    }
}

/// Generates an export by filling the tables that nsys makes for an empty profile. The file is
/// deleted when the returned `Outcome` is dropped.
fn export_of(operations: u64) -> (PathBuf, Outcome) {
    let recorded = under_nsys("", Path::new("true")).succeed();
    let [report, export] = ["report.nsys-rep", "x.sqlite"].map(|name| recorded.folder().join(name));
    let nsys =
        Run::program(vendor_tool("NSYS")).args("export -t sqlite --lazy false -o".split(' '));
    nsys.args([&export, &report]).succeed();
    let rows = ROWS.replace("$COUNT", &operations.to_string());
    Run::program("sqlite3")
        .args([&export])
        .args([rows])
        .succeed();
    (export, recorded)
}
