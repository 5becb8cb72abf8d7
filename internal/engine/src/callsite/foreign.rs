//! Call sites of other libraries, such as `tracing`, and the tests that those make before they
//! evaluate anything.

use super::resolve::label_of;
use crate::arguments::args::Args;
use crate::backends;
use crate::entry::with_runtime;
use crate::plain_api::event_builder::EventBuilder;
use crate::start_up::{self, is_active};
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::map::{self, Map};
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::settings::filter::Filter;
use gpu_annotate_core::settings::{Request, Settings};
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_types::foreign::ForeignSite;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::meta::Meta;
use std::sync::OnceLock;

/// Maximum number of sites whose names are known only at run time. Labels are never freed, so they
/// need a limit.
const MAX_RUN_TIME_SITES: usize = 10_000;

#[derive(Default)]
struct SiteLabels {
    /// Each site's label, or `None` if the site is filtered out.
    labels: Map<ForeignSite<'static>, Option<&'static Label>>,
    run_time_sites: usize,
}

static SITE_LABELS: Lock<SiteLabels> = Lock::new(SiteLabels {
    labels: map::empty(),
    run_time_sites: 0,
});

impl SiteLabels {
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
            if self.run_time_sites < MAX_RUN_TIME_SITES {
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
    // The target takes the place of the function's path, so that filters can match it.
    let path = format!("{}::site", site.target).leak();
    let meta = Meta::new(path, site.module, site.file, site.line);
    meta.name(site.name).domain(site.domain).level(site.level)
}

/// Evaluates a foreign event's arguments. Returns `None` if its site is filtered out.
///
/// `refined` describes the site with details that are known only at run time. It replaces `site`
/// until the limit on such sites is reached.
pub fn evaluate(
    site: &ForeignSite<'static>,
    refined: Option<&ForeignSite<'_>>,
    arguments: &mut dyn FnMut(&mut Args),
) -> Option<EventBuilder> {
    let label =
        with_runtime(|runtime| SITE_LABELS.with(|known| known.label(runtime, site, refined)))??;
    Some(EventBuilder::evaluate(label, arguments))
}

/// Returns whether events are wanted now. They are not when idle, during a pause, or in standby.
#[inline]
pub fn is_wanted_now() -> bool {
    is_active() && RecordingState::of_sites() == RecordingState::Recording
}

/// Returns whether a back end is attached and the filter lets this site through.
pub fn is_shown(site: &ForeignSite<'_>) -> bool {
    // If a back end will attach, run start-up first, so that its filter records which rules have
    // matched.
    if finest_level().is_none() || !is_active() {
        return false;
    }
    let paths = [site.module, site.target];
    let finest = |filter: &Filter| filter.finest_of_any(site.domain, &paths, site.name);
    Runtime::started().is_some_and(|runtime| Some(site.level) <= finest(&runtime.settings.filter))
}

/// Returns the most verbose level that the filter allows anywhere, or `None` if no back end will
/// attach.
///
/// It does not run start-up, since the program may still install a sink or ask for standby.
pub fn finest_level() -> Option<Level> {
    static EARLY_SETTINGS: OnceLock<Settings> = OnceLock::new();
    let inside = ReentryGuard::enter();
    if Runtime::started().is_none() && inside.is_outermost() {
        let predicted = start_up::before_start(|options| {
            let settings = EARLY_SETTINGS.get_or_init(read_quietly);
            let has_listener = backends::will_any_listen(settings, options.standby);
            settings.filter.finest_anywhere().filter(|_| has_listener)
        });
        if let Some(finest) = predicted {
            return finest;
        }
    }
    match Runtime::started() {
        Some(runtime) if runtime.backends.is_empty() => None,
        Some(runtime) => runtime.settings.filter.finest_anywhere(),
        // Start-up is in progress, and may attach any back end.
        None => Some(Level::Trace),
    }
}

/// Reads the settings without reporting mistakes. Start-up reads them again and reports those.
fn read_quietly() -> Settings {
    Settings::read_for(Request::read(&mut |_| {}), &mut |_| {})
}
