//! Each way in which kernels can be missing gives one message, and the host's timeline goes on.

use crate::support::{device_work, figure, host_goes_on, on_stand_in, recorded, says};

/// The stand-in aborts at any call that would displace the other client.
#[test]
fn another_subscriber() {
    let run = recorded("host_only").env("STAND_IN_FAIL", "cuptiSubscribe=39");
    let outcome = host_goes_on(on_stand_in(run), &["another subscriber", "run without"]);
    assert!(!outcome.stdout.contains("unsubscribed"));
}

#[test]
fn a_start_that_fails_halfway_gives_cupti_back() {
    for function in ["cuptiActivityRegisterCallbacks", "cuptiActivityEnable"] {
        let run = recorded("hundred").env("STAND_IN_FAIL", format!("{function}=35"));
        let outcome = on_stand_in(run).succeed();
        says(&outcome, &[function, "CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"]);
        assert_eq!(outcome.stdout, "unsubscribed\n");
        assert_eq!(outcome.trace().timeline.spans.len(), 101);
    }
}

#[test]
fn a_driver_that_is_shutting_down() {
    let run = recorded("host_only")
        .env("STAND_IN_FAIL", "cuptiSubscribe=15")
        .env("STAND_IN_SHUTTING_DOWN", "1");
    host_goes_on(on_stand_in(run), &["the CUDA driver is shutting down"]);

    let run = recorded("hundred").env("STAND_IN_FAIL", "cuptiActivityFlushAll=15");
    let outcome = on_stand_in(run).succeed();
    says(&outcome, &["CUPTI_ERROR_NOT_INITIALIZED", "shutting down"]);
    assert_eq!(outcome.trace().timeline.count("launch"), 100);
}

#[test]
fn dropped_records_are_counted() {
    let run = recorded("hundred").env("STAND_IN_MODE", "drops");
    let outcome = on_stand_in(run).succeed();
    says(&outcome, &["CUPTI had no room"]);
    assert_eq!(device_work(&outcome.trace()).len(), 90);
    let note = "Lost: 10 events (CUPTI dropped device work)";
    assert!(outcome.stderr.contains(note), "{}", outcome.stderr);
}

#[test]
fn no_device_data_is_missing_without_a_word() {
    for (mode, cause) in [
        ("damaged", "could not be read to its end"),
        ("silent", "100 launches got no record"),
        ("fatal", "gave up with CUPTI_ERROR_INSUFFICIENT_PRIVILEGES"),
        ("stuck", "did not hand over its records in time"),
    ] {
        let run = recorded("hundred").env("STAND_IN_MODE", mode);
        let outcome = on_stand_in(run).succeed();
        says(&outcome, &[cause]);
        assert_eq!(outcome.trace().timeline.count("launch"), 100);
    }
}

/// The stand-in aborts if the child calls CUPTI.
#[test]
fn a_forked_child() {
    let outcome = on_stand_in(recorded("fork")).succeed();
    says(
        &outcome,
        &["forked child", "fork before the first annotation"],
    );
    assert_eq!(figure(&outcome, "parent"), 50_000_000);
    assert_eq!(outcome.traces().len(), 2);
}
