//! The median step as lanes of bars: the host's ranges and waits, the device's work, and its gaps.

use crate::analysis::Answers;
use crate::analysis::device::Joined;
use crate::analysis::device::scopes::ScopeKind;
use crate::analysis::overview::Overview;
use crate::analysis::overview::causes::{Causes, IdleCause};
use crate::analysis::overview::windows::gaps_in;
use crate::output::titles::Titles;
use gpu_annotate_trace::text::{Escaped, short_kernel_names, time};
use serde::Serialize;
use std::collections::BTreeMap;

const MOST_THREADS: usize = 4;
const MOST_DEPTHS: usize = 6;
const MOST_QUEUES: usize = 6;
const LONGEST_LABEL: usize = 60;
/// The axis is divided into this many parts.
const TICKS: u64 = 5;

#[derive(Serialize)]
pub struct Timeline {
    is_step: bool,
    /// Each has a position in percent, and a time.
    ticks: Vec<(u64, String)>,
    lanes: Vec<Lane>,
}

#[derive(Serialize)]
struct Lane {
    title: String,
    bars: Vec<Bar>,
}

#[derive(Serialize)]
struct Bar {
    /// In percent of the timeline.
    x: f64,
    width: f64,
    /// The class in the style sheet.
    class: &'static str,
    label: String,
    /// The duration, and how many items the bar stands for.
    details: String,
}

/// Something to draw. Its label is made only if it gets a bar.
#[derive(Clone, Copy)]
struct Item {
    begin: u64,
    end: u64,
    class: &'static str,
    subject: Subject,
}

#[derive(Clone, Copy, PartialEq)]
enum Subject {
    /// The index of a row, or `None` outside any range.
    Range(Option<u32>),
    /// The index of a kernel's or a function's name.
    Name(u32),
    Text(&'static str),
}

struct Canvas<'a> {
    joined: &'a Joined,
    titles: &'a Titles<'a>,
    short_names: Vec<String>,
    begin: u64,
    end: u64,
    most_bars: usize,
    lanes: Vec<Lane>,
}

impl Timeline {
    /// A lane with more than `most_bars` items of one class joins neighbours.
    pub fn new(
        answers: &Answers,
        overview: &Overview,
        titles: &Titles<'_>,
        most_bars: usize,
    ) -> Self {
        let (joined, window) = (&answers.joined[overview.process], overview.window);
        let is_step = overview.step.is_some();
        let names: Vec<_> = joined.names.iter().map(|name| &**name).collect();
        let mut canvas = Canvas {
            joined,
            titles,
            short_names: short_kernel_names(&names, LONGEST_LABEL),
            begin: if is_step {
                window.begin.min(window.host.0)
            } else {
                window.begin
            },
            end: window.end,
            most_bars,
            lanes: Vec::new(),
        };
        canvas.add_host(joined.scopes[window.call].thread);
        canvas.add_device(answers, overview);
        let tick = |part: u64| (100 * part / TICKS, time(canvas.duration() / TICKS * part));
        Self {
            is_step,
            ticks: (0..TICKS).map(tick).collect(),
            lanes: canvas.lanes,
        }
    }
}

impl Canvas<'_> {
    fn duration(&self) -> u64 {
        self.end.saturating_sub(self.begin).max(1)
    }

    fn shows(&self, begin: u64, end: u64) -> bool {
        begin < self.end && end > self.begin
    }

    /// A lane for each depth of each thread, and one for its waits. `first` is the step's thread.
    fn add_host(&mut self, first: u32) {
        let joined = self.joined;
        let mut threads = BTreeMap::<_, BTreeMap<usize, Vec<Item>>>::new();
        let mut add = |thread: u32, depth, item| {
            threads
                .entry((thread != first, thread))
                .or_default()
                .entry(depth)
                .or_default()
                .push(item);
        };
        let mut depths = vec![0];
        for (_, scope) in joined.scopes.iter() {
            let depth = depths[scope.parent as usize];
            // A range around the whole timeline says nothing about it.
            let surrounds = scope.began < self.begin && scope.ended > self.end;
            depths.push(depth + usize::from(!surrounds));
            if matches!(scope.kind, ScopeKind::Call(_))
                && !surrounds
                && depth < MOST_DEPTHS
                && self.shows(scope.began, scope.ended)
            {
                let subject = Subject::Range(Some(scope.row));
                add(
                    scope.thread,
                    depth,
                    Item {
                        begin: scope.began,
                        end: scope.ended,
                        class: "range",
                        subject,
                    },
                );
            }
        }
        for wait in joined
            .waits
            .iter()
            .filter(|wait| self.shows(wait.call.began, wait.until))
        {
            let subject = Subject::Name(wait.call.name);
            add(
                wait.call.thread,
                MOST_DEPTHS,
                Item {
                    begin: wait.call.began,
                    end: wait.until,
                    class: "wait",
                    subject,
                },
            );
        }
        for ((_, thread), lanes) in threads.into_iter().take(MOST_THREADS) {
            let mut title = joined.threads[thread as usize].thread.title.as_str();
            for items in lanes.into_values() {
                self.add_lane(std::mem::take(&mut title), items);
            }
        }
    }

    /// A lane for the ranges that own the work, one for each queue, and one for the gaps.
    fn add_device(&mut self, answers: &Answers, overview: &Overview) {
        let (joined, device) = (self.joined, &answers.devices[overview.device]);
        let is_on_device = |index| device.users.contains(&(overview.process, index));
        let work = joined.work.iter().filter(|work| {
            self.shows(work.begin, work.end) && is_on_device(joined.device_of(work))
        });
        let mut work: Vec<_> = work.collect();
        work.sort_by_key(|work| work.begin);
        let (mut owners, mut queues) = (Vec::<Item>::new(), BTreeMap::<u32, Vec<Item>>::new());
        for work in work {
            let subject = Subject::Name(joined.kernels[work.kernel as usize].name);
            let item = Item {
                begin: work.begin,
                end: work.end,
                class: "kernel",
                subject,
            };
            queues.entry(work.queue).or_default().push(item);
            let subject = Subject::Range(joined.scopes.row(work.payers.phase()));
            match owners.last_mut() {
                Some(last) if last.subject == subject => last.end = last.end.max(work.end),
                _ => owners.push(Item {
                    class: "range",
                    subject,
                    ..item
                }),
            }
        }
        self.add_lane(&device.times.name, owners);
        for (queue, items) in queues.into_iter().take(MOST_QUEUES) {
            self.add_lane(&joined.queues[queue as usize].title, items);
        }

        let (causes, mut gaps) = (Causes::new(joined, overview.process), Vec::new());
        for part in gaps_in(device, self.begin, self.end).filter(|(_, from, to)| from < to) {
            causes.visit(part, |cause, begin, end| {
                let (class, subject) = match cause {
                    IdleCause::Starved { scope, .. } => {
                        ("starved", Subject::Range(joined.scopes.row(scope)))
                    }
                    IdleCause::Launching(_) => ("launching", Subject::Text("launching")),
                    IdleCause::Queued => ("queued", Subject::Text("queued")),
                    IdleCause::Unknown => ("unknown", Subject::Text("unknown")),
                };
                gaps.push(Item {
                    begin,
                    end,
                    class,
                    subject,
                });
            });
        }
        self.add_lane("GPU idle", gaps);
    }

    /// Joined items keep their total width, so a lane looks as full as it was.
    fn add_lane(&mut self, title: &str, mut items: Vec<Item>) {
        for item in &mut items {
            (item.begin, item.end) = (item.begin.max(self.begin), item.end.min(self.end));
        }
        items.sort_by_key(|item| (item.class, item.begin));
        let slice = if items.len() > self.most_bars {
            self.duration().div_ceil(self.most_bars as u64)
        } else {
            1
        };
        let place = |item: &Item| (item.class, (item.begin - self.begin) / slice);
        let percent = |time: u64| (1e5 * time as f64 / self.duration() as f64).round() / 1e3;
        let duration = |item: &Item| item.end.saturating_sub(item.begin);
        let bars = items
            .chunk_by(|a, b| place(a) == place(b))
            .filter_map(|joined| {
                let longest = joined.iter().max_by_key(|item| duration(item))?;
                let total = joined.iter().map(duration).fold(0, u64::saturating_add);
                Some(Bar {
                    x: percent(joined[0].begin - self.begin),
                    width: percent(total),
                    class: longest.class,
                    label: self.label(longest.subject),
                    details: match joined.len() {
                        1 => time(total),
                        count => format!("the longest of {count}, {} together", time(total)),
                    },
                })
            });
        let lane = Lane {
            title: Escaped(title, LONGEST_LABEL).to_string(),
            bars: bars.collect(),
        };
        self.lanes.push(lane);
    }

    fn label(&self, subject: Subject) -> String {
        let text = match subject {
            Subject::Range(row) => self
                .titles
                .of_range(row.map(|row| &self.joined.keys[row as usize])),
            Subject::Name(name) => self.short_names[name as usize].clone(),
            Subject::Text(text) => text.into(),
        };
        Escaped(&text, LONGEST_LABEL).to_string()
    }
}
