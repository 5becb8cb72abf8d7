//! Tests that the recorder touches only its own files, whatever a host does to its descriptors.

use crate::comparison::{cannot_tell, loses_nothing};
use crate::host::{self, Mode};

#[test]
fn a_daemon_that_closes_its_descriptors_keeps_its_data_file() {
    loses_nothing("witness close-from:3 create:data.db witness flood:20000 flush write:3 witness");
    loses_nothing("witness flush close-from:3 create:data.db witness");
}

#[test]
fn a_failed_write_of_ours_does_not_truncate_the_hosts_file() {
    cannot_tell("mark flush close-from:3 create:data.db limit-file-size:4096 flood:20000 flush");
}

#[test]
fn dup2_over_every_descriptor_harms_neither_side() {
    loses_nothing("witness cover:data.db witness flood:20000 flush witness");
}

#[test]
fn descriptor_numbers_are_the_hosts_own() {
    loses_nothing("witness create:a flush list-descriptors create:b spawn { list-descriptors }");
    loses_nothing("fork { witness create:a list-descriptors }");
    loses_nothing("witness fork { witness create:a list-descriptors exec { list-descriptors } }");
}

#[test]
fn standard_descriptors_may_be_closed_before_the_first_annotation() {
    loses_nothing(
        "close-from:0 witness write:0 write:1 write:2 create:a create:b create:c witness",
    );
}

#[test]
fn a_data_file_that_takes_the_number_of_stderr_gets_no_message() {
    let scripts = [
        "mark close-from:0 create:a create:b create:data.db limit-file-size:4096 flood:20000 flush",
        "mark close:2 create:data.db fork { mark }",
        "close:2 create:data.db mark flush",
    ];
    for script in scripts {
        cannot_tell(script);
    }
}

#[test]
fn the_summary_is_not_written_into_a_data_file() {
    let outcome = host::run(Mode::Set("summary"), "scope close:2 create:data.db");
    let data = std::fs::read_to_string(outcome.folder().join("data.db")).unwrap();
    assert_eq!(data, "the host's own data\n");
}

#[test]
fn we_keep_no_copy_of_a_pipe_that_the_host_closes() {
    for descriptor in [1, 2, 9] {
        let outcome = loses_nothing(&format!("pipe-around:{descriptor} {{ witness }} witness"));
        assert_eq!(host::notes(&outcome), "the pipe has ended: true\n");
    }
}

#[test]
fn stderr_may_be_a_pipe_without_a_reader() {
    loses_nothing("broken-pipe:2 witness flush witness list-signals");
    let outcome = host::run(Mode::Set("summary,nonsense"), "broken-pipe:2 scope");
    assert_eq!(outcome.status.code(), Some(0));
}

#[test]
fn stderr_may_be_a_full_pipe() {
    loses_nothing("full-pipe:2 witness flood:20000 witness");
}

#[test]
fn a_summary_and_a_complaint_do_not_hang_on_a_full_stderr() {
    let outcome = host::run(Mode::Set("summary,nonsense"), "full-pipe:2 scope");
    assert_eq!(outcome.status.code(), Some(0));
}

#[test]
fn a_renamed_trace_goes_on_and_its_name_is_free_for_the_host() {
    loses_nothing("witness flush rename:out.pftrace witness flush witness");
    let script = "mark flush rename:out.pftrace create:out.pftrace flood:20000";
    let outcome = host::run(host::RECORDED, script);
    let data = std::fs::read_to_string(outcome.folder().join("out.pftrace")).unwrap();
    assert_eq!(data, "the host's own data\n");
}

#[test]
fn beside_other_threads_even_proc_is_read_without_a_descriptor_of_the_hosts() {
    // The child keeps its ranges only if the recorder can detect that it was forked.
    let script = "fork { beside { sleep:9000 } limit-descriptors:3 repeat:5 { scope } _exit }";
    assert_eq!(host::count(&cannot_tell(script), "scope"), 5);
}

#[test]
fn a_deleted_trace_does_no_harm() {
    cannot_tell("mark flush remove:out.pftrace create:data.db flood:20000 flush");
}

#[test]
fn a_relative_output_stays_where_it_was_when_the_host_changes_folder() {
    let script = "witness chdir:elsewhere witness fork { witness } flush witness";
    let run = host::prepare(host::RECORDED, script).env("GPU_ANNOTATE_OUTPUT", "out.pftrace");
    let outcome = run.succeed();
    assert_eq!(outcome.trace().timeline.count("witness"), 3);
    assert_eq!(host::count(&outcome, "witness"), 4);
}

#[test]
fn a_working_folder_that_is_gone_gets_one_message() {
    let script = "chdir:gone remove-folder mark flush mark";
    let outcome = host::prepare(host::RECORDED, script).succeed();
    outcome.complains(&["GPU_ANNOTATE_OUTPUT"]);
}

#[test]
fn an_allocator_finds_its_file_on_every_thread() {
    loses_nothing("file-allocator witness flood:100000 thread { witness } fork { witness }");
}
