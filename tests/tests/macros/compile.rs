//! Which programs compile, and the messages for those that do not, in both on and off builds.

use gpu_annotate_tests::rustc::{OFF, ON, compile};
use gpu_annotate_tests::{Run, Timeline, Tool, repository};

/// Checks a file's errors against its `//~` comments, and returns the rendered errors.
fn fails(file: &str) -> [String; 2] {
    let source = std::fs::read_to_string(repository("tests/corpus").join(file)).unwrap();
    let expected: Vec<_> = (1..)
        .zip(source.lines())
        .filter_map(|(n, line)| Some((n, line, line.split_once("//~ ")?.1.split_once(" | ")?)))
        .collect();
    let [off, on] = [OFF, ON]
        .map(|library| compile(file, library, "--crate-type=lib --emit=metadata -Awarnings"));
    assert_eq!(off.diagnostics, on.diagnostics);
    assert_eq!(
        on.diagnostics
            .iter()
            .map(|error| error.line)
            .collect::<Vec<_>>(),
        expected.iter().map(|(n, ..)| *n).collect::<Vec<_>>(),
        "{}",
        on.rendered
    );
    for (error, (_, line, (token, text))) in on.diagnostics.iter().zip(expected) {
        assert!(
            line[error.column - 1..].starts_with(token) && error.message.contains(text),
            "{error:?} for {line}"
        );
    }
    [off.rendered, on.rendered]
}

#[test]
fn each_misuse_gets_one_error_at_its_token() {
    fails("fail/options.rs");
}

#[test]
fn type_errors_point_at_the_users_code() {
    fails("fail/types.rs");
}

#[test]
fn half_typed_code_gets_only_the_compilers_error() {
    let errors = |library, flags| {
        compile(
            "fail/half_typed.rs",
            library,
            &format!("--crate-type=lib {flags}"),
        )
        .diagnostics
    };
    let plain = errors(OFF, "");
    assert!(
        !plain.is_empty()
            && errors(OFF, "--cfg annotate") == plain
            && errors(ON, "--cfg annotate") == plain
    );
}

#[test]
fn borrow_and_send_verdicts_agree_and_lead_to_start() {
    for rendered in fails("fail/flow.rs") {
        assert!(
            rendered.contains("UseStartInsteadOfScopeAcrossAwait"),
            "{rendered}"
        );
    }
}

#[test]
fn every_shape_behaves_and_warns_as_before_in_every_edition() {
    for edition in ["--edition=2018", "--edition=2021", "--edition=2024"] {
        let plain = compile("shapes.rs", OFF, edition);
        assert!(
            plain.output.exists() && !plain.diagnostics.is_empty(),
            "{}",
            plain.rendered
        );
        let expected = Run::program(&plain.output).succeed().stdout;
        for library in [OFF, ON] {
            let annotated = compile("shapes.rs", library, &format!("{edition} --cfg annotate"));
            assert_eq!(
                annotated.diagnostics, plain.diagnostics,
                "{edition} {library}\n{}",
                annotated.rendered
            );
            assert_eq!(
                Run::program(&annotated.output).succeed().stdout,
                expected,
                "{edition} {library}"
            );
            let traced = Run::program(&annotated.output)
                .under(Tool::Recorder)
                .succeed();
            assert_eq!(traced.stdout, expected, "{edition} {library}");
            if library == ON {
                let timeline = traced.timeline(Tool::Recorder);
                let titles = [
                    "whole_life::gated",
                    "each_poll::gated",
                    "Pair::bare",
                    "Pair::boxed",
                    "Permit::method",
                    "Wide::same",
                    "shapes::whole_item",
                ];
                // The `per_poll` functions have their polls, plus their two whole calls.
                assert_eq!(
                    titles.map(|title| timeline.count(title)),
                    [2, 3 + 2, 5 + 2, 5 + 2, 1, 1, 1]
                );
            }
        }
    }
}

#[test]
fn arguments_are_uses_and_are_evaluated_only_for_a_listener() {
    for (library, under_a_tool) in [(OFF, "3\n"), (ON, "4\n")] {
        let program = compile("uses.rs", library, "").clean();
        assert_eq!(Run::program(&program.output).succeed().stdout, "3\n");
        assert_eq!(
            Run::program(&program.output)
                .under(Tool::Nvtx)
                .succeed()
                .stdout,
            under_a_tool
        );
    }
}

#[test]
fn the_crate_may_be_renamed_or_exported_again() {
    compile("renamed.rs", OFF, "").clean();
    let program = compile("renamed.rs", ON, "").clean();
    let timeline = Run::program(&program.output)
        .under(Tool::Nvtx)
        .succeed()
        .timeline(Tool::Nvtx);
    assert_eq!(
        timeline.paths().last().unwrap(),
        "renamed::main > b > S::overrides"
    );
}

#[test]
fn a_library_without_std_compiles_on_and_off() {
    for library in [OFF, ON] {
        compile("library.rs", library, "--crate-type=lib").clean();
    }
}

#[test]
fn a_scope_used_as_a_value_gets_the_fix() {
    fails("fail/value.rs");
}

#[test]
fn no_item_or_lint_level_of_the_users_meets_generated_code() {
    for library in [OFF, ON] {
        compile("hygiene.rs", library, "--crate-type=lib").clean();
    }
}

/// Checks that a file compiles without warnings, on and off, and returns its recorded timeline.
fn recorded(file: &str) -> Timeline {
    compile(file, OFF, "--emit=metadata").clean();
    let program = compile(file, ON, "").clean();
    let run = Run::program(&program.output).under(Tool::Recorder);
    run.succeed().timeline(Tool::Recorder)
}

#[test]
fn values_are_any_expression_and_names_any_format() {
    let expected = [
        "if: payload=2",
        "generics: a=6 b=5 payload=4",
        "flow: flow=7 kind=literal",
        "closure: less=true more=true payload=3",
        "label: m=9 payload=7",
        "fragment 6: negative=-4 payload=6 positive=4 sum=3",
        "d:layer 2 3: ",
        "named 2: ",
        "d:constant {}: ",
        "own 2 1: ",
        "d:nested 2 3: ",
        "2: ",
        "raw \"   1\" 1: ",
        "true true: ",
    ];
    let mut timeline = recorded("expressions.rs");
    for span in &mut timeline.spans {
        span.values.remove("color");
    }
    assert_eq!(timeline.values(), expected);
}

#[test]
fn a_module_or_a_trait_passes_its_options_to_every_function() {
    let expected = [
        "engine:model::load",
        "engine:model::load > engine:Local::method",
        "engine:model::load > engine:load::nested",
        "engine:Block::forward",
        "engine:Block::forward > engine:kernels::matmul",
        "engine:Block::forward > engine:kernels::matmul > engine:deep::inner",
        "engine:Layer::provided",
        "engine:Layer::provided > layers:u8::required",
        "engine:chosen",
        "own:by_glob::run",
        "named",
        "codec:Codec::encode",
        "other:decode 1",
    ];
    assert_eq!(recorded("modules.rs").paths(), expected);
}

#[test]
fn per_poll_nests_thirty_deep_and_copies_no_parameter() {
    let run = |library, flags| {
        let program = compile("chain.rs", library, flags).clean();
        let run = Run::program(&program.output).under(Tool::Recorder);
        run.succeed()
    };
    let (plain, on) = (run(OFF, ""), run(ON, "--cfg annotate"));
    // Each link has one poll, and one range for its whole call.
    assert_eq!(on.timeline(Tool::Recorder).count("link"), 2 * 30);
    let sizes = |stdout: &str| -> Vec<usize> {
        let words = stdout.split_whitespace();
        words.map(|size| size.parse().unwrap()).collect()
    };
    for (plain, on) in sizes(&plain.stdout).into_iter().zip(sizes(&on.stdout)) {
        assert!(4096 < plain && on <= plain + 32, "{plain} {on}");
    }
}

#[test]
fn only_off_may_a_const_fn_drop_a_range() {
    let build = |library| compile("fail/only_on.rs", library, "--crate-type=lib");
    build(OFF).clean();
    assert!(build(ON).rendered.contains("destructor"));
}
