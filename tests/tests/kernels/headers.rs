//! Our side of CUPTI's binary interface against NVIDIA's headers and libraries.

use crate::release::{MEMSET, PEER_COPY, RELEASES, Release};
use gpu_annotate_sys::Library;
use gpu_annotate_sys::cupti::{Cupti, Role, STREAM_PARAMETERS, abi, observed_functions};
use gpu_annotate_tests::Outcome;
use std::fmt::Write;

/// C expressions, and the values that we rely on.
fn facts(release: &Release) -> Vec<(String, u64)> {
    let mut facts = vec![("CUPTI_API_VERSION".into(), release.version.into())];
    for (name, value) in abi::CONSTANTS {
        facts.push((name.to_string(), *value));
    }
    for (name, fields) in abi::LAYOUTS {
        let name = match *name {
            "CUpti_ActivityKernel" => release.kernel,
            "CUpti_ActivityMemcpy" => release.copy,
            "CUpti_ActivityMemcpyPtoP" => PEER_COPY,
            "CUpti_ActivityMemset" => MEMSET,
            unversioned => unversioned,
        };
        for (field, offset, size) in *fields {
            facts.push((format!("offsetof({name}, {field})"), *offset as u64));
            facts.push((format!("sizeof((({name} *)0)->{field})"), *size as u64));
        }
    }
    for (function, offset) in STREAM_PARAMETERS {
        let parameters = match function {
            "cuLaunchKernelEx" => "CUlaunchConfig".into(),
            _ => format!("{function}_params"),
        };
        facts.push((format!("offsetof({parameters}, hStream)"), offset as u64));
    }
    let has_state_domain = release.major > 11;
    facts.retain(|(fact, _)| has_state_domain || !fact.to_lowercase().contains("state"));
    facts.retain(|(fact, _)| release.major > 12 || !fact.ends_with("NODE_UPDATED"));
    facts
}

/// Compiles an assertion for each fact.
fn compare(release: &Release, facts: &[(String, u64)]) -> Outcome {
    let mut source = "#include <cupti.h>\n#include <stddef.h>\n".to_string();
    for (expression, value) in facts {
        writeln!(source, "_Static_assert(({expression}) == {value}u, \"\");").unwrap();
    }
    let run = release.compiler().args(["-fsyntax-only", "facts.c"]);
    std::fs::write(run.path("facts.c"), source).unwrap();
    run.finish()
}

#[test]
fn constants_and_layouts_are_those_of_each_release() {
    for release in &RELEASES {
        let mut facts = facts(release);
        let outcome = compare(release, &facts);
        assert!(outcome.status.success(), "{}", outcome.stderr);

        facts.last_mut().unwrap().1 += 1;
        let stderr = compare(release, &facts).stderr;
        assert!(stderr.contains("static assertion failed"), "{stderr}");
    }
}

#[test]
fn each_library_has_our_functions_and_names_its_launches() {
    for release in &RELEASES {
        let cupti = Cupti::of(&Library::load(release.library().as_os_str()).unwrap()).unwrap();
        assert_eq!(cupti.version(), Ok(release.version));

        let mut calls = observed_functions(&cupti, false);
        calls.retain(|(_, role, _)| {
            matches!(role, Role::Launch | Role::GraphLaunch | Role::Transfer)
        });
        let is_launch = |function: &str| calls.iter().any(|(.., name)| *name == function);
        for function in [
            "cuLaunchKernel",
            "cuLaunchKernelEx_ptsz",
            "cuLaunchCooperativeKernel",
            "cuGraphLaunch",
            "cuMemcpyDtoHAsync_v2",
            "cuMemsetD32_v2",
            "cudaGraphLaunch_ptsz",
            "cudaMemcpyAsync",
        ] {
            assert!(is_launch(function), "{function}");
        }
        assert_eq!(is_launch("cudaLaunchKernelExC"), release.major < 13);
        for function in ["cuLaunchHostFunc", "cuGraphAddMemcpyNode", "cuMemAlloc_v2"] {
            assert!(!is_launch(function), "{function}");
        }
    }
}
