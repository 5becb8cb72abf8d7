//! The plain API.

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::{Run, Tool};

#[test]
fn pops_match_pushes_and_ids_end_once() {
    let round = [
        "a:registered",
        "a:registered > b:text",
        "a:registered > b:text > !formatted 4 []",
    ];
    let expected = [
        &round[..],
        &round,
        &[
            "macro",
            "macro > !still inside []",
            "~registered",
            "!after []",
        ],
    ]
    .concat();
    everywhere(
        || Run::scenario("plain"),
        |timeline, _| assert_eq!(timeline.paths_with_overlaps(), expected),
    );

    let log = Run::scenario("plain")
        .under(Tool::Nvtx)
        .succeed()
        .log("nvtx");
    let in_domain =
        |call: &&gpu_annotate_tests::log::Call| call.name == "register" && !call.domain.is_empty();
    assert_eq!(
        log.calls
            .iter()
            .filter(in_domain)
            .map(|call| (&*call.domain, &*call.text))
            .collect::<Vec<_>>(),
        [("a", "registered")]
    );
}

#[test]
fn a_domain_is_destroyed_after_its_last_use_and_never_under_a_site() {
    let log = Run::scenario("domains")
        .under(Tool::Nvtx)
        .succeed()
        .log("nvtx");
    let life = [
        "create brief",
        "register name",
        "pop",
        "end",
        "destroy brief",
    ];
    let expected = [
        &life[..],
        &life,
        &["create kept", "register site", "register again"],
    ]
    .concat();
    assert_eq!(
        log.lines(&["create", "register", "pop", "end", "destroy"]),
        expected
    );
}
