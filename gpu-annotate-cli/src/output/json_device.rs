//! The JSON's keys for waits, errors and the overview.

use super::titles::Titles;
use crate::analysis::Answers;
use crate::analysis::overview::findings::{self, FindingKind};
use gpu_annotate_trace::text::cuda_error_name;
use serde::Serialize;

#[derive(Serialize)]
pub struct DeviceKeys {
    #[serde(skip_serializing_if = "Option::is_none")]
    overview: Option<Overview>,
    waits: Vec<Wait>,
    errors: Vec<Error>,
}

#[derive(Serialize)]
struct Wait {
    name: String,
    call: String,
    calls: u64,
    total_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pageable: Option<bool>,
}

#[derive(Serialize)]
struct Error {
    name: String,
    call: String,
    code: u32,
    error: &'static str,
    count: u64,
}

#[derive(Serialize)]
struct Overview {
    /// `None` where the overview describes the whole run.
    step: Option<String>,
    device: String,
    process: String,
    steps: usize,
    warm_up_steps: usize,
    step_ns: u64,
    mean_step_ns: u64,
    busy_ns: u64,
    launches: u64,
    findings: Vec<Finding>,
}

#[derive(Serialize)]
struct Finding {
    kind: &'static str,
    name: String,
    saves_ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    wait: Option<CausingWait>,
}

#[derive(Serialize)]
struct CausingWait {
    name: String,
    call: String,
}

impl DeviceKeys {
    pub fn new(answers: &Answers, titles: &Titles<'_>) -> Self {
        let waits = answers.waits.iter().map(|wait| Wait {
            name: titles.of_range(wait.range.as_ref()),
            call: wait.call.clone(),
            calls: wait.calls,
            total_ns: wait.total,
            bytes: wait.bytes,
            pageable: wait.bytes.map(|_| wait.is_pageable),
        });
        let errors = answers
            .errors
            .iter()
            .map(|((range, call, code), count)| Error {
                name: titles.of_range(range.as_ref()),
                call: call.clone(),
                code: *code,
                error: cuda_error_name(*code),
                count: *count,
            });
        let overview = answers.overview.as_ref().map(|overview| Overview {
            step: overview.step.as_ref().map(|step| titles.of(step)),
            device: answers.devices[overview.device].times.name.clone(),
            process: answers.process_titles[overview.process].clone(),
            steps: overview.steps,
            warm_up_steps: overview.warm_up_steps,
            step_ns: overview.step_time,
            mean_step_ns: overview.mean_step_time,
            busy_ns: overview.busy,
            launches: overview.launches,
            findings: overview
                .findings
                .iter()
                .map(|finding| Finding::new(finding, titles))
                .collect(),
        });
        Self {
            overview,
            waits: waits.collect(),
            errors: errors.collect(),
        }
    }
}

impl Finding {
    fn new(finding: &findings::Finding, titles: &Titles<'_>) -> Self {
        let (kind, wait) = match &finding.kind {
            FindingKind::Starved { wait } => ("starved", wait.as_ref()),
            FindingKind::LaunchBound { .. } => ("launch_bound", None),
            FindingKind::DeviceBound => ("device_bound", None),
        };
        Self {
            kind,
            name: titles.of_range(finding.range.as_ref()),
            saves_ns: finding.saves,
            wait: wait.map(|wait| CausingWait {
                name: titles.of_range(wait.range.as_ref()),
                call: wait.call.clone(),
            }),
        }
    }
}
