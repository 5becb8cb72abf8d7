//! Start-up: reading the settings and attaching the back ends, once, at the first annotation.

use crate::backends::{self, Outcome};
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::message::{MessageOnce, say};
use gpu_annotate_core::pause;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::thread::{self, ReentryGuard};
use gpu_annotate_sys::os;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Options that the program can set before start-up.
#[derive(Default)]
pub struct StartupOptions {
    pub standby: bool,
}

static OUTCOMES: OnceLock<[Outcome; backends::COUNT]> = OnceLock::new();
static STARTING: Lock<StartupOptions> = Lock::new(StartupOptions { standby: false });
/// Becomes `false` permanently if start-up attaches no back end.
static MAY_BE_ACTIVE: AtomicBool = AtomicBool::new(true);

/// Returns the runtime, and runs start-up first if needed. Returns `None` only while another thread
/// is stuck in start-up.
#[inline]
pub fn runtime() -> Option<&'static Runtime> {
    Runtime::started().or_else(start)
}

/// Returns the result of attaching each of [`backends::COMPILED`]. The list is empty until start-up
/// has tried them all.
pub fn outcomes() -> &'static [Outcome] {
    OUTCOMES.get().map_or(&[], |outcomes| outcomes)
}

/// Runs `work` under the start-up lock. Returns `None` if start-up has already happened.
pub fn before_start<R>(work: impl FnOnce(&mut StartupOptions) -> R) -> Option<R> {
    STARTING.try_with_timeout(|options| Runtime::started().is_none().then(|| work(options)))?
}

#[cold]
fn start() -> Option<&'static Runtime> {
    static IS_STUCK: AtomicBool = AtomicBool::new(false);
    if IS_STUCK.load(Relaxed) {
        return None;
    }
    let _inside = ReentryGuard::enter();
    let started_here = before_start(|options| attach_all(read_settings(options)).publish());
    // `started` takes the loader's or the program's locks, so it runs after the start-up lock is
    // released.
    for backend in started_here.iter().flat_map(|runtime| &runtime.backends) {
        backend.started();
    }
    let runtime = Runtime::started();
    if runtime.is_none() {
        static STUCK: MessageOnce = MessageOnce::new();
        IS_STUCK.store(true, Relaxed);
        STUCK.say(format_args!(
            "another thread is still loading a profiler; annotations are left out until it is done"
        ));
    }
    runtime
}

fn attach_all(settings: &'static Settings) -> Runtime {
    let outcomes = std::array::from_fn(|index| attach_one(index, settings));
    let outcomes = OUTCOMES.get_or_init(|| outcomes);
    let backends: Vec<_> = outcomes.iter().flatten().copied().collect();
    let is_fault = |outcome: &Outcome| outcome.as_ref().is_err_and(|why| why.is_fault);
    if settings.request.on && backends.is_empty() && !outcomes.iter().any(is_fault) {
        say(format_args!(
            "GPU_ANNOTATE is on, but no profiler was found; launch the program with one, or use GPU_ANNOTATE=trace"
        ));
    }
    if matches!(backends[..], [only] if only.follows_recording_state()) {
        pause::let_sites_skip();
    }
    MAY_BE_ACTIVE.store(!backends.is_empty(), Relaxed);
    Runtime { settings, backends }
}

fn read_settings(options: &StartupOptions) -> &'static Settings {
    static STORAGE: OnceLock<Settings> = OnceLock::new();
    os::remember_stderr();
    let mut request = Request::read(&mut say);
    request.standby |= options.standby && !request.off && !request.wants_recorder();
    let settings = Settings::read_for(request, &mut say);
    for feature in backends::missing_features(request) {
        say(format_args!(
            "GPU_ANNOTATE asks for a back end that is not compiled in; build with gpu-annotate's cargo feature `{feature}`"
        ));
    }
    STORAGE.get_or_init(|| settings)
}

fn attach_one(index: usize, settings: &'static Settings) -> Outcome {
    let (kind, outcome) = (backends::COMPILED[index], backends::attach(index, settings));
    if let Err(why) = &outcome {
        if why.is_fault || kind.is_named_in(settings.request) {
            say(format_args!("{}: {}", kind.feature(), why.reason));
        }
    }
    outcome
}

/// Returns `false` once start-up has found no back end. The plain API uses this cheap test as a
/// call site uses its switch.
#[inline]
pub fn may_be_active() -> bool {
    MAY_BE_ACTIVE.load(Relaxed)
}

/// Returns whether any back end is attached, and runs start-up first if needed.
#[inline]
pub fn is_active() -> bool {
    #[cold]
    extern "C" fn ask() -> bool {
        let runtime = if thread::is_inside() {
            Runtime::started()
        } else {
            runtime()
        };
        runtime.is_some_and(|runtime| !runtime.backends.is_empty())
    }
    may_be_active() && ask()
}
