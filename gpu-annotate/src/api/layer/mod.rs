//! The `tracing-subscriber` layer that forwards spans and events to the back ends.

extern crate std;

mod describe;
mod entries;
mod interest;

pub(super) use interest::refresh_interest;

use crate::engine::{Args, EventBuilder, OpenRange, foreign, is_active};
use core::any::TypeId;
use core::sync::atomic::{AtomicU32, Ordering::Relaxed};
use interest::OwnFilter;
use std::sync::Arc;
use std::vec::Vec;
use tracing_core::span::{Attributes, Id, Record};
use tracing_core::{Interest, LevelFilter, Metadata, Subscriber};
use tracing_subscriber::layer::Context;
use tracing_subscriber::registry::{LookupSpan, SpanRef};

/// A `tracing` layer that turns spans into ranges, and events into marks named by their message.
///
/// ```
/// use tracing_subscriber::prelude::*;
///
/// # gpu_annotate::capture::standby().unwrap();
/// tracing_subscriber::registry().with(gpu_annotate::Layer::new().domain("app").per_entry()).init();
/// let request = || {
///     let _span = tracing::info_span!("request", id = 7).entered();
///     tracing::info!(tokens = 12, "prefilled");
/// };
/// # if !gpu_annotate::status().is_compiled("trace") { return request(); }
/// # let ((), summary) = gpu_annotate::capture::measure(request).unwrap();
/// # assert_eq!(summary.get("app", "request").unwrap().calls, 1);
/// ```
///
/// Without [`per_entry`](Self::per_entry), a span is a start/end range from its creation to its close,
/// so an instrumented async function shows its whole life. `ERROR` and `WARN` count as
/// [`Level::Info`](crate::Level::Info). The layer enables only what `GPU_ANNOTATE_FILTER` shows, and
/// hides nothing from other layers.
#[derive(Debug)]
pub struct Layer {
    /// Distinguishes this layer's data on a span from that of other instances.
    id: u32,
    domain: &'static str,
    is_per_entry: bool,
    name_field: Option<&'static str>,
    filter: OwnFilter,
}

impl Default for Layer {
    fn default() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(0);
        Self {
            id: NEXT.fetch_add(1, Relaxed),
            domain: "",
            is_per_entry: false,
            name_field: None,
            filter: OwnFilter::new(),
        }
    }
}

impl Layer {
    /// Creates a layer that puts its annotations into the default domain.
    #[must_use]
    pub fn new() -> Self {
        Self::default()
    }

    /// Puts all spans and events into this domain.
    #[must_use]
    pub fn domain(self, domain: &'static str) -> Self {
        Self { domain, ..self }
    }

    /// Shows a push/pop range each time a span is entered, instead of one range for its lifetime.
    /// That gives a range for each use of a stored span, and for each poll of a future. These
    /// ranges nest on their thread, and kernels are charged to them.
    ///
    /// ```
    /// use gpu_annotate::Layer;
    /// use tracing_subscriber::prelude::*;
    ///
    /// // Both views, each in a domain of its own.
    /// tracing_subscriber::registry().with(Layer::new().per_entry()).with(Layer::new().domain("lives")).init();
    /// ```
    #[must_use]
    pub fn per_entry(self) -> Self {
        Self {
            is_per_entry: true,
            ..self
        }
    }

    /// Another name for [`per_entry`](Self::per_entry).
    #[must_use]
    pub fn per_poll(self) -> Self {
        self.per_entry()
    }

    /// Names each span that is created with this field after the field's value. With
    /// `name_from("name")`, `info_span!("system", name = "physics")` shows as `physics`.
    ///
    /// Such names stay in memory for good, so after 10,000 of them spans keep their original names.
    #[must_use]
    pub fn name_from(self, field: &'static str) -> Self {
        Self {
            name_field: Some(field),
            ..self
        }
    }

    /// Derives the id for a span's arrows. It needs no look-up, so it works for a closed span.
    fn link(&self, span: &Id) -> u64 {
        const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;
        span.into_u64() ^ u64::from(self.id).wrapping_mul(SPREAD)
    }

    /// Calls `read` on this layer's data for the span, or returns `None` if the span is not shown.
    fn read<'a, S: LookupSpan<'a>, R>(
        &self,
        span: &SpanRef<'a, S>,
        read: impl FnOnce(&SpanData) -> R,
    ) -> Option<R> {
        let extensions = span.extensions();
        let SpanExtension(all) = extensions.get()?;
        let (_, shown) = all.iter().find(|(layer, _)| *layer == self.id)?;
        Some(read(shown))
    }

    /// Emits a mark for data added to an existing span, since few profilers accept data at a
    /// range's end. Returns the mark, or `None` if the filter hides it.
    fn mark_span(
        &self,
        span: &'static Metadata<'static>,
        what: &str,
        fill: impl Fn(&mut Args),
    ) -> Option<EventBuilder> {
        let site = describe::site(self.domain, span);
        let builder = foreign::evaluate(&site, None, &mut |args| {
            args.name(format_args!("{} ({what})", span.name()));
            fill(args);
        })?;
        builder.mark();
        Some(builder)
    }
}

/// The span extension that holds the data of each of our layers, keyed by the layer's id.
#[derive(Default)]
struct SpanExtension(Vec<(u32, SpanData)>);

struct SpanData {
    /// The range over the span's lifetime, or with `per_entry` the handle for its late fields.
    range: OpenRange,
    entry: Option<Arc<EventBuilder>>,
}

// Sinks and users' `Debug` code may use `tracing`, so they must never run under a span's lock.
impl<S: Subscriber + for<'a> LookupSpan<'a>> tracing_subscriber::Layer<S> for Layer {
    fn on_layer(&mut self, subscriber: &mut S) {
        self.filter.join(subscriber);
    }

    fn register_callsite(&self, metadata: &'static Metadata<'static>) -> Interest {
        self.filter.register(self.domain, metadata);
        Interest::always()
    }

    fn max_level_hint(&self) -> Option<LevelFilter> {
        self.filter.max_level()
    }

    unsafe fn downcast_raw(&self, id: TypeId) -> Option<*const ()> {
        if id == TypeId::of::<Self>() {
            return Some(core::ptr::from_ref(self).cast());
        }
        self.filter.marker(id)
    }

    fn on_new_span(&self, attributes: &Attributes<'_>, id: &Id, context: Context<'_, S>) {
        // A span that is created during a pause may be entered after the pause.
        let is_wanted = foreign::is_wanted_now() || self.is_per_entry && is_active();
        let Some(span) = is_wanted.then(|| context.span(id)).flatten() else {
            return;
        };
        let mut ancestors = span.scope().skip(1);
        let parent = ancestors.find(|outer| self.read(outer, |_| ()).is_some());
        let parent = parent.map(|parent| self.link(&parent.id()));
        let links = [parent, Some(self.link(id))];
        let Some(mut builder) = describe::span(self.domain, self.name_field, attributes, links)
        else {
            return;
        };
        let shown = if self.is_per_entry {
            SpanData {
                range: builder.handle(),
                entry: Some(Arc::new(builder)),
            }
        } else {
            SpanData {
                range: builder.start(),
                entry: None,
            }
        };
        let mut extensions = span.extensions_mut();
        let mut extension = extensions.remove::<SpanExtension>().unwrap_or_default();
        extension.0.push((self.id, shown));
        extensions.insert(extension);
    }

    fn on_record(&self, id: &Id, values: &Record<'_>, context: Context<'_, S>) {
        if !foreign::is_wanted_now() {
            return;
        }
        let Some(span) = context.span(id) else { return };
        let fill = |args: &mut Args| describe::values(values, args);
        if let Some(mark) = self.mark_span(span.metadata(), "recorded", fill) {
            self.read(&span, |shown| mark.record_on(&shown.range));
        }
    }

    fn on_follows_from(&self, id: &Id, cause: &Id, context: Context<'_, S>) {
        if !foreign::is_wanted_now() {
            return;
        }
        if let Some(span) = context.metadata(id) {
            self.mark_span(span, "follows", |args| {
                args.link(self.link(cause));
                args.link(self.link(id));
            });
        }
    }

    fn on_event(&self, event: &tracing_core::Event<'_>, _: Context<'_, S>) {
        if !foreign::is_wanted_now() {
            return;
        }
        if let Some(builder) = describe::event(self.domain, event) {
            builder.mark();
        }
    }

    fn on_enter(&self, id: &Id, context: Context<'_, S>) {
        if !self.is_per_entry || !is_active() {
            return;
        }
        let builder = context
            .span(id)
            .and_then(|span| self.read(&span, |shown| shown.entry.clone()));
        if let Some(builder) = builder.flatten() {
            entries::enter(self.id, id, builder);
        }
    }

    fn on_exit(&self, id: &Id, _: Context<'_, S>) {
        if self.is_per_entry && is_active() {
            entries::leave(self.id, id);
        }
    }

    fn on_close(&self, id: Id, context: Context<'_, S>) {
        let span = is_active().then(|| context.span(&id)).flatten();
        let extension = span.and_then(|span| span.extensions_mut().remove::<SpanExtension>());
        drop(extension);
    }
}
