//! The call sites of other libraries, and what those ask before they evaluate anything.

use super::resolve::label_of;
use crate::arguments::args::Args;
use crate::backends;
use crate::entry::with_runtime;
use crate::plain_api::event_builder::EventBuilder;
use crate::start_up::{self, is_active};
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::settings::filter::Filter;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::sync::lock::Lock;
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_types::foreign::ForeignSite;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::meta::Meta;
use std::sync::OnceLock;

/// Labels last as long as the process, so sites that are made at run time need a bound.
const MOST_RUN_TIME_SITES: usize = 10_000;

#[derive(Default)]
struct Known {
    /// `None` for a site that is filtered out.
    labels: Map<ForeignSite<'static>, Option<&'static Label>>,
    run_time_sites: usize,
}

static KNOWN: Lock<Known> = Lock::new(Known {
    labels: map::empty(),
    run_time_sites: 0,
});

impl Known {
    fn label(
        &mut self,
        runtime: &Runtime,
        site: &ForeignSite<'static>,
        refined: Option<&ForeignSite<'_>>,
    ) -> Option<&'static Label> {
        let mut site = *site;
        if let Some(refined) = refined {
            let labels: &Map<ForeignSite<'_>, _> = &self.labels;
            if let Some(label) = labels.get(refined) {
                return *label;
            }
            if self.run_time_sites < MOST_RUN_TIME_SITES {
                self.run_time_sites += 1;
                site = keep(refined);
            }
        }
        let entry = self.labels.entry(site);
        *entry.or_insert_with(|| label_of(runtime, &meta(&site)))
    }
}

fn keep(site: &ForeignSite<'_>) -> ForeignSite<'static> {
    let keep = |text: &str| &*text.to_owned().leak();
    ForeignSite {
        domain: site.domain,
        name: keep(site.name),
        level: site.level,
        module: keep(site.module),
        target: keep(site.target),
        file: keep(site.file),
        line: site.line,
    }
}

fn meta(site: &ForeignSite<'static>) -> Meta {
    // The target stands where the function's path does, which the filter reads too.
    let path = format!("{}::site", site.target).leak();
    let meta = Meta::new(path, site.module, site.file, site.line);
    meta.name(site.name).domain(site.domain).level(site.level)
}

/// `refined` is the site as it is known at run time, and takes its place while there is room.
///
/// `None` if it is filtered out.
pub fn evaluate(
    site: &ForeignSite<'static>,
    refined: Option<&ForeignSite<'_>>,
    arguments: &mut dyn FnMut(&mut Args),
) -> Option<EventBuilder> {
    let label = with_runtime(|runtime| KNOWN.with(|known| known.label(runtime, site, refined)))??;
    Some(EventBuilder::evaluate(label, arguments))
}

/// False while nobody listens, in a pause, and on standby.
#[inline]
pub fn is_wanted_now() -> bool {
    is_active() && RecordingState::of_sites() == RecordingState::Recording
}

/// Whether the filter shows the site to someone.
pub fn is_shown(site: &ForeignSite<'_>) -> bool {
    // Start-up comes first if anyone will listen, so that its filter knows which rules have matched.
    if finest_level().is_none() || !is_active() {
        return false;
    }
    let paths = [site.module, site.target];
    let finest = |filter: &Filter| filter.finest_of_any(site.domain, &paths, site.name);
    Runtime::started().is_some_and(|runtime| Some(site.level) <= finest(&runtime.settings.filter))
}

/// The finest level that is shown anywhere; `None` if nobody listens.
///
/// It does not start up, since the program may still install a sink or ask for standby.
pub fn finest_level() -> Option<Level> {
    static EARLY_SETTINGS: OnceLock<Settings> = OnceLock::new();
    let inside = ReentryGuard::enter();
    if Runtime::started().is_none() && inside.is_outermost() {
        let foreseen = start_up::before_start(|options| {
            let settings = EARLY_SETTINGS.get_or_init(read_quietly);
            let has_listener = backends::will_any_listen(settings, options.standby);
            settings.filter.finest_anywhere().filter(|_| has_listener)
        });
        if let Some(finest) = foreseen {
            return finest;
        }
    }
    match Runtime::started() {
        Some(runtime) if runtime.backends.is_empty() => None,
        Some(runtime) => runtime.settings.filter.finest_anywhere(),
        // Start-up is under way, and may find anyone.
        None => Some(Level::Trace),
    }
}

/// Start-up reads the settings again, and says what is wrong with them.
fn read_quietly() -> Settings {
    Settings::read_for(Request::read(&mut |_| {}), &mut |_| {})
}
