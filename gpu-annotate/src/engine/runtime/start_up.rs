//! Start-up: reading the settings and attaching the back ends, once, at the first annotation.

use crate::engine::backends;
use crate::engine::base::attention::Attention;
use crate::engine::base::lock::Lock;
use crate::engine::base::message::{SaidOnce, say};
use crate::engine::base::slot::Slot;
use crate::engine::base::thread::{self, ReentryGuard};
use crate::engine::config::settings::{Request, Settings};
use crate::engine::model::backend::{Backend, Unattached};
use crate::engine::model::recorder::Recorder;
use gpu_annotate_sys::os;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

pub type Outcome = Result<&'static dyn Backend, Unattached>;

pub struct Runtime {
    pub settings: &'static Settings,
    /// In the order of [`backends::COMPILED`].
    pub outcomes: [Outcome; backends::COUNT],
    pub backends: Vec<&'static dyn Backend>,
    pub recorder: Option<&'static dyn Recorder>,
}

/// What the program asks for before start-up.
#[derive(Default)]
pub struct Wishes {
    pub standby: bool,
}

static RUNTIME: Slot<Runtime> = Slot::empty();
static STARTING: Lock<Wishes> = Lock::new(Wishes { standby: false });
/// Cleared for good once start-up has found nobody.
static MAY_BE_ACTIVE: AtomicBool = AtomicBool::new(true);

impl Runtime {
    /// Starts it if need be. `None` only while another thread is stuck in start-up.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        RUNTIME.get().or_else(Self::start)
    }

    #[inline]
    pub fn started() -> Option<&'static Self> {
        RUNTIME.get()
    }

    /// Runs `work`, unless start-up has begun.
    pub fn before_start<R>(work: impl FnOnce(&mut Wishes) -> R) -> Option<R> {
        STARTING.try_with_patience(|wishes| RUNTIME.get().is_none().then(|| work(wishes)))?
    }

    #[cold]
    fn start() -> Option<&'static Self> {
        // A home that is not the heap, since an idle program must not allocate.
        static HOME: OnceLock<Runtime> = OnceLock::new();
        static IS_STUCK: AtomicBool = AtomicBool::new(false);
        if IS_STUCK.load(Relaxed) {
            return None;
        }
        let _inside = ReentryGuard::enter();
        let started_here = Self::before_start(|wishes| {
            let runtime = Self::attach(read_settings(wishes));
            MAY_BE_ACTIVE.store(!runtime.backends.is_empty(), Relaxed);
            let runtime = HOME.get_or_init(|| runtime);
            RUNTIME.set(runtime);
            runtime
        });
        if let Some(runtime) = started_here {
            runtime.finish_starting();
        }
        let runtime = RUNTIME.get();
        if runtime.is_none() {
            static STUCK: SaidOnce = SaidOnce::new();
            IS_STUCK.store(true, Relaxed);
            STUCK.say(format_args!(
                "another thread is still loading a profiler; annotations are left out until it is done"
            ));
        }
        runtime
    }

    fn attach(settings: &'static Settings) -> Self {
        let outcomes = std::array::from_fn(|index| attach_one(index, settings));
        let backends: Vec<_> = outcomes.iter().flatten().copied().collect();
        let is_fault = |outcome: &Outcome| outcome.as_ref().is_err_and(|why| why.is_fault);
        if settings.request.on && backends.is_empty() && !outcomes.iter().any(is_fault) {
            say(format_args!(
                "GPU_ANNOTATE is on, but no profiler was found; launch the program with one, or use GPU_ANNOTATE=trace"
            ));
        }
        let recorder = backends.iter().find_map(|backend| backend.recorder());
        if recorder.is_some() && backends.len() == 1 {
            Attention::obey();
        }
        Self {
            settings,
            outcomes,
            backends,
            recorder,
        }
    }

    /// What takes locks of the loader's or the program's, and so waits until ours is free.
    fn finish_starting(&'static self) {
        for backend in &self.backends {
            backend.started();
        }
        #[cfg(feature = "cupti")]
        if let Some(recorder) = self.recorder {
            if self.settings.request.kernels {
                super::kernels::start(recorder, &self.backends);
            }
        }
    }
}

fn read_settings(wishes: &Wishes) -> &'static Settings {
    static HOME: OnceLock<Settings> = OnceLock::new();
    os::remember_stderr();
    let mut request = Request::read(&mut say);
    request.standby |= wishes.standby && !request.off && !request.names("trace");
    let settings = Settings::read_for(request, &mut say);
    for feature in backends::missing_features(request) {
        say(format_args!(
            "GPU_ANNOTATE asks for a back end that is not compiled in; build with gpu-annotate's cargo feature `{feature}`"
        ));
    }
    HOME.get_or_init(|| settings)
}

fn attach_one(index: usize, settings: &'static Settings) -> Outcome {
    let (feature, _) = backends::COMPILED[index];
    let outcome = if settings.request.off {
        Err(Unattached::quiet("turned off by GPU_ANNOTATE"))
    } else if !os::IS_SUPPORTED && feature != "sink" {
        Err(Unattached::quiet(
            "it cannot work on this target, which has no threads, files or shared libraries",
        ))
    } else {
        backends::attach(index, settings)
    };
    if let Err(why) = &outcome {
        if why.is_fault || settings.request.names(feature) {
            say(format_args!("{feature}: {}", why.reason));
        }
    }
    outcome
}

/// False for good when idle; the plain API's counterpart of a site's switch.
#[inline]
pub fn may_be_active() -> bool {
    MAY_BE_ACTIVE.load(Relaxed)
}

#[inline]
pub fn is_active() -> bool {
    #[cold]
    extern "C" fn ask() -> bool {
        let runtime = if thread::is_inside() {
            Runtime::started()
        } else {
            Runtime::get()
        };
        runtime.is_some_and(|runtime| !runtime.backends.is_empty())
    }
    may_be_active() && ask()
}
