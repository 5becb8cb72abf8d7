//! The rows and the device work, or the tree, the slowest calls or the steps, for a spreadsheet.

use super::json::{DeviceTime, Document, Names, Node, Row};
use super::slowest::{SavedCall, SavedStage};
use crate::model::FieldList;
use anyhow::Result;
use gpu_annotate_trace::text::Escaped;

const NAME_COLUMNS: &str = "domain,name,origin,group";
const ROW_COLUMNS: &str =
    "kind,calls,total_ns,self_ns,device_ns,mean_ns,min_ns,median_ns,p99_ns,max_ns";
const RANK_COLUMNS: &str = "rank_min_ns,rank_mean_ns,rank_max_ns,slowest_rank";
const IDLE_COLUMNS: &str = "starved_ns,wait_ns";
const MARK_COLUMNS: &str = "inferred_device_ns,estimated";
const MEMORY_COLUMNS: &str = "allocated_bytes,retained_bytes,peak_bytes";
const NODE_COLUMNS: &str = "node,parent,depth,calls,total_ns,self_ns,device_ns";
const STEP_COLUMNS: &str = "step,began_ns,duration_ns,ranks,title,mean_ns,max_ns,max_on";
const CALL_COLUMNS: &str = "call,part,title,process,began_ns,calls,total_ns,median_ns,fields";

/// The report as CSV. `fields` are the fields of `--rate`.
pub fn write(document: &Document<'_>, fields: &[String]) -> Result<Vec<u8>> {
    let mut writer = csv::WriterBuilder::new()
        .has_headers(false)
        .from_writer(Vec::new());
    if let Some(steps) = &document.steps {
        writer.write_record(STEP_COLUMNS.split(','))?;
        for step in steps.iter() {
            let of_step = (step.step, step.began_ns, step.duration_ns, step.ranks);
            for row in step.rows {
                writer.serialize((
                    of_step,
                    as_cell(row.title),
                    row.mean_ns,
                    row.max_ns,
                    row.max_on,
                ))?;
            }
        }
    } else if let Some(calls) = &document.slowest {
        writer.write_record(CALL_COLUMNS.split(','))?;
        for (index, call) in calls.iter().enumerate() {
            write_call(&mut writer, index, call)?;
        }
    } else if let Some(tree) = &document.tree {
        let has_work = !document.kernels.is_empty();
        let columns = [NAME_COLUMNS, NODE_COLUMNS]
            .into_iter()
            .chain(has_work.then_some(MARK_COLUMNS));
        writer.write_record(columns.flat_map(|names| names.split(',')))?;
        for (index, node) in tree.iter().enumerate() {
            let marks = mark_cells(&node.device);
            writer.write_record(
                node_cells(index, node)
                    .into_iter()
                    .chain(marks.into_iter().filter(|_| has_work)),
            )?;
        }
    } else {
        write_rows(&mut writer, document, fields)?;
    }
    Ok(writer.into_inner()?)
}

/// The rows and the kernels. The columns of an option, or of memory, are there only if they apply.
fn write_rows(
    writer: &mut csv::Writer<Vec<u8>>,
    document: &Document<'_>,
    fields: &[String],
) -> Result<()> {
    let has_idle = document.devices.is_some();
    let has_work = !document.kernels.is_empty();
    let has_memory = document.rows.iter().any(|row| row.memory.is_some());
    let always = [NAME_COLUMNS, ROW_COLUMNS, RANK_COLUMNS].join(",");
    let mut columns: Vec<_> = always.split(',').map(String::from).collect();
    for (place, field) in fields.iter().enumerate() {
        let prefix = if place == 0 {
            String::new()
        } else {
            format!("{field}_")
        };
        columns.extend(
            ["sum", "per_second", "per_device_second"]
                .map(|part| as_cell(&format!("{prefix}{part}"))),
        );
    }
    for (applies, names) in [
        (has_idle, IDLE_COLUMNS),
        (has_work, MARK_COLUMNS),
        (has_memory, MEMORY_COLUMNS),
    ] {
        columns.extend(names.split(',').filter(|_| applies).map(String::from));
    }
    writer.write_record(columns)?;

    for row in document.rows.iter().chain(&document.kernels) {
        let mut cells = row_cells(row, fields);
        if has_idle {
            cells.extend(
                [
                    row.idle.map(|own| own.starved_ns),
                    row.idle.map(|own| own.wait_ns),
                ]
                .map(optional),
            );
        }
        if has_work {
            cells.extend(mark_cells(&row.device));
        }
        if has_memory {
            let bytes = row
                .memory
                .map(|own| [own.allocated_bytes, own.retained_bytes, own.peak_bytes].map(Some));
            cells.extend(bytes.unwrap_or_default().map(optional));
        }
        writer.write_record(cells)?;
    }
    Ok(())
}

/// Writes a line for a slow call, and one for each of its stages.
fn write_call(writer: &mut csv::Writer<Vec<u8>>, index: usize, call: &SavedCall) -> Result<()> {
    let mut write = |part, title: &str, figures: [u64; 4], fields: &FieldList| {
        let fields = as_cell(&serde_json::to_string(fields)?);
        anyhow::Ok(writer.serialize((
            index,
            part,
            as_cell(title),
            &call.process,
            figures,
            fields,
        ))?)
    };
    write(
        "call",
        &call.name,
        [call.began_ns, 1, call.duration_ns, call.median_ns],
        &call.fields,
    )?;
    for (part, stages) in [("stage", &call.stages), ("ahead", &call.ahead)] {
        for stage @ &SavedStage {
            calls,
            total_ns,
            median_ns,
            ..
        } in stages
        {
            let began = call.began_ns.wrapping_add_signed(stage.offset_ns);
            write(
                part,
                &stage.title,
                [began, calls, total_ns, median_ns],
                &stage.fields,
            )?;
        }
    }
    Ok(())
}

fn row_cells(row: &Row, fields: &[String]) -> Vec<String> {
    let mut cells = name_cells(&row.names);
    cells.push(row.kind.into());
    let sums = [row.calls, row.total_ns, row.self_ns, row.device.device_ns];
    let durations = [
        row.mean_ns,
        row.min_ns,
        row.median_ns,
        row.p99_ns,
        row.max_ns,
    ];
    cells.extend(sums.iter().chain(&durations).map(u64::to_string));

    let ranks = row
        .ranks
        .map(|ranks| [ranks.min_ns, ranks.mean_ns, ranks.max_ns, ranks.slowest]);
    cells.extend(ranks.map_or_else(Default::default, |ranks| {
        ranks.map(|number| number.to_string())
    }));

    for rate in fields.iter().map(|field| row.rates.get(field)) {
        let parts = rate.map(|rate| [Some(rate.sum), rate.per_second, rate.per_device_second]);
        cells.extend(parts.unwrap_or_default().map(optional));
    }
    cells
}

fn node_cells(index: usize, node: &Node) -> Vec<String> {
    let mut cells = name_cells(&node.names);
    cells.extend([Some(index), node.parent, Some(node.depth)].map(optional));
    let sums = [
        node.calls,
        node.total_ns,
        node.self_ns,
        node.device.device_ns,
    ];
    cells.extend(sums.iter().map(u64::to_string));
    cells
}

fn name_cells(names: &Names) -> Vec<String> {
    let texts = [&names.domain, &names.name, &names.origin, &names.group];
    texts.into_iter().map(|text| as_cell(text)).collect()
}

fn optional(number: Option<impl ToString>) -> String {
    number.map(|number| number.to_string()).unwrap_or_default()
}

/// Escapes text for a cell. An apostrophe in front keeps a spreadsheet from running it as a formula.
fn as_cell(text: &str) -> String {
    let text = Escaped(text, usize::MAX).to_string();
    let formula_signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    if text.trim_start().starts_with(formula_signs) {
        format!("'{text}")
    } else {
        text
    }
}

/// The cells under [`MARK_COLUMNS`].
fn mark_cells(device: &DeviceTime) -> [String; 2] {
    [
        device.inferred_device_ns.to_string(),
        device.estimated.to_string(),
    ]
}
