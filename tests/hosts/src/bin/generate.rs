//! `generate FIRST COUNT` prints a random host script for each of these seeds, one per line.
//!
//! Every script is a correct, deterministic program. To keep it so, concurrent threads only
//! annotate, hooks never exit, and a plugin is loaded only once.

use fastrand::Rng;

/// Templates of steps that only annotate. In all templates, `#` becomes a small number, and a word
/// in capitals becomes a list of steps; see `fill`.
const ANNOTATIONS: &[&str] = &[
    "mark",
    "fields:#",
    "long:#000",
    "counter:#",
    "flood:#00",
    "scope { SAME }",
    "function:# { SAME }",
    "future { SAME }",
    "start { SAME }",
    "stream:# { SAME }",
    "guard:# { SAME }",
    "flow:# { SAME }",
    "tracked { SAME }",
    "submit:# { SAME }",
    "hand-over",
    "push:#",
    "pop",
    "name-thread:#",
    "name-stream:#",
    "destroy-stream:#",
    "names:#",
    "objects:#",
    "track:#",
    "release:#",
    "clear",
    "flush",
    "summary",
    "status",
];

/// Templates of steps that observe or change the whole process, and so must not run concurrently.
const OBSERVATIONS: &[&str] = &[
    "witness",
    "witness",
    "witness",
    "spans",
    "measure { SAME }",
    "capture:#.pftrace { SAME }",
    "start-capture:started.pftrace",
    "finish-capture",
    "drop-capture",
    "snapshot:snapshot#.pftrace",
    "ask-recorder",
    "pause ANNOTATIONS resume",
    "in-display { ANNOTATIONS }",
    "in-display { unwind }",
    "close:#",
    "close-from:#",
    "create:#.db",
    "write:#",
    "redirect:#",
    "cover:#.db",
    "pipe-around:1 { ANNOTATIONS }",
    "pipe-around:2 { ANNOTATIONS }",
    "chdir:folder#",
    "list-descriptors",
    "list-signals",
    "list-children",
];

/// Templates of steps that start threads or processes, or install hooks.
const ACTIONS: &[&str] = &[
    "thread { ACTIONS }",
    "thread { ACTIONS panic }",
    // Linux keeps 15 bytes of a thread's name. These fit exactly, are cut, and are cut
    // mid-character.
    "thread:fifteen-letters { ACTIONS }",
    "thread:tokio-runtime-worker { ACTIONS }",
    "thread:the-little-café-worker { ACTIONS }",
    // The thread's first annotation is in a destructor.
    "thread:tokio-runtime-worker { at-key-exit { ANNOTATIONS witness } }",
    "thread:tokio-runtime-worker { at-thread-exit { ANNOTATIONS witness } }",
    "thread { at-key-exit { at-key-exit { ANNOTATIONS witness } } }",
    "catch { scope { OBSERVATIONS panic } }",
    "together:# { ANNOTATIONS witness }",
    "beside { repeat:#0 { ANNOTATIONS } }",
    "fork { ACTIONS }",
    "fork { ACTIONS ENDING }",
    "spawn { ACTIONS ENDING }",
    "at-exit { OBSERVATIONS }",
    "at-exit { thread { OBSERVATIONS } }",
    "at-thread-exit { ANNOTATIONS witness }",
    "at-key-exit { ANNOTATIONS witness }",
    "panic-hook { OBSERVATIONS }",
    "chain-panic-hook { thread { OBSERVATIONS } }",
    "on-signal:HUP { OBSERVATIONS } raise:HUP",
    "in-plugin { OBSERVATIONS }",
    "in-plugin { ANNOTATIONS witness }",
    "unload",
];

/// Templates of actions that may lose events. Half of the hosts do not use them.
const DISRUPTIVE_ACTIONS: &[&str] = &[
    "limit-descriptors:#",
    "limit-file-size:#4096",
    "limit-file-size:4096 flood:1000",
    "limit-memory:65536",
    "limit-threads",
    "give-up-root",
    "broken-pipe:#",
    "remove:out.pftrace",
    "rename:out.pftrace",
];

const ENDINGS: &[&str] = &[
    "",
    "exit:#",
    "rust-exit:#",
    "panic",
    "scope { thread { exit:# } }",
    "on-signal:TERM { witness exit:# } raise:TERM",
    "in-plugin { witness exit:# }",
];

const DISRUPTIVE_ENDINGS: &[&str] = &[
    "_exit:#",
    "abort",
    "raise:KILL",
    "raise:TERM",
    "exec { ACTIONS ENDING }",
];

/// Templates of steps that only work at the very start of a script.
const OPENINGS: &[&str] = &[
    "in-sink { ANNOTATIONS }",
    "in-sink { unwind }",
    "standby",
    "file-allocator",
    "file-allocator in-allocator { mark }",
    "thread:tokio-runtime-worker { at-key-exit { ANNOTATIONS witness } }",
    "in-allocator { mark }",
    "in-allocator { scope { track:# release:# } }",
    "ANNOTATIONS wait-for-signal:USR2 { ANNOTATIONS }",
];

/// Templates of whole scripts, with the steps that only the first process's main thread may run.
const OUTLINES: &[&str] = &[
    "ACTIONS ACTIONS ENDING",
    "ACTIONS ACTIONS ACTIONS ENDING",
    "ACTIONS ACTIONS pthread-exit",
    "ACTIONS load { } ACTIONS ACTIONS ENDING",
    "ACTIONS load { ANNOTATIONS witness } ACTIONS ENDING",
    "ACTIONS load { ANNOTATIONS witness } ACTIONS pthread-exit",
    "ACTIONS load { mark at-exit { ANNOTATIONS witness } } ACTIONS ENDING",
    "ACTIONS load { ANNOTATIONS witness panic } ACTIONS",
    "ACTIONS load { ANNOTATIONS witness exit:# }",
];

const DISRUPTIVE_OUTLINES: &[&str] = &[
    "ACTIONS scope { daemon ACTIONS } ACTIONS ENDING",
    "ACTIONS daemon close-from:0 ACTIONS pthread-exit",
    "ACTIONS signal-soon:TERM flood:99999999999999",
];

/// The maximum nesting depth of a script. Deeper bodies are empty.
const MAX_DEPTH: u32 = 4;

/// The kinds of step that a list may hold. Each kind also allows those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Kind {
    Annotations,
    Observations,
    Actions,
}

struct Generator {
    random: Rng,
    is_disruptive: bool,
    words: Vec<String>,
}

impl Generator {
    fn script(seed: u64) -> String {
        let mut random = Rng::with_seed(seed);
        loop {
            let script = Self::attempt(random.fork());
            if is_correct(&script) {
                return script;
            }
        }
    }

    fn attempt(mut random: Rng) -> String {
        let mut generator = Self {
            is_disruptive: random.bool(),
            random,
            words: Vec::new(),
        };
        if generator.random.u32(..4) == 0 {
            let opening = generator.choose(OPENINGS, &[]);
            generator.fill(opening, Kind::Annotations, 1);
        }
        let outline = generator.choose(OUTLINES, DISRUPTIVE_OUTLINES);
        generator.fill(outline, Kind::Actions, 0);
        generator.words.join(" ")
    }

    fn choose(&mut self, harmless: &[&'static str], disruptive: &[&'static str]) -> &'static str {
        let disruptive = if self.is_disruptive { disruptive } else { &[] };
        self.random.choice([harmless, disruptive].concat()).unwrap()
    }

    /// Expands a template that occurs in a list of this kind, and appends it to the script.
    fn fill(&mut self, template: &str, kind: Kind, depth: u32) {
        for word in template.split_whitespace() {
            match word {
                "SAME" => self.list(kind, depth),
                "ANNOTATIONS" => self.list(Kind::Annotations, depth),
                "OBSERVATIONS" => self.list(Kind::Observations, depth),
                "ACTIONS" => self.list(Kind::Actions, depth),
                "ENDING" => {
                    let ending = self.choose(ENDINGS, DISRUPTIVE_ENDINGS);
                    self.fill(ending, kind, depth + 1);
                }
                _ => {
                    let number = self.random.u32(..6).to_string();
                    self.words.push(word.replace('#', &number));
                }
            }
        }
    }

    fn list(&mut self, kind: Kind, depth: u32) {
        let longest = MAX_DEPTH.saturating_sub(depth);
        for _ in 0..self.random.u32(longest.min(1)..=longest) {
            let template = match self.random.u32(..3) {
                0 if kind == Kind::Actions => self.choose(ACTIONS, DISRUPTIVE_ACTIONS),
                1 if kind >= Kind::Observations => self.choose(OBSERVATIONS, &[]),
                _ => self.choose(ANNOTATIONS, &[]),
            };
            self.fill(template, kind, depth + 1);
        }
    }
}

/// Rejects scripts that are wrong even without annotations. An exit handler cannot run a thread
/// after `pthread_exit`, where that thread's end calls `exit` again, or in a plugin's constructor,
/// where it waits for the loader. And no program may close its allocator's file.
fn is_correct(script: &str) -> bool {
    let may_exit_in_constructor = script.contains("load {") && script.contains(" exit:");
    let ends_without_threads = script.contains("pthread-exit") || may_exit_in_constructor;
    let has_late_thread = ends_without_threads && script.contains("at-exit { thread");
    let breaks_allocator = script.contains("file-allocator") && script.contains("close-from");
    !has_late_thread && !breaks_allocator
}

fn main() {
    let number = |index| std::env::args().nth(index).unwrap().parse::<u64>().unwrap();
    for seed in number(1)..number(1) + number(2) {
        println!("{}", Generator::script(seed));
    }
}
