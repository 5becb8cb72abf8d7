//! Tells `tracing` which call sites the layer wants, without disabling any for other layers.
//!
//! Only a per-layer filter can do that, and users add our layer without one. So the layer acts as a
//! filtered layer, by forwarding the subscriber's queries to an empty `Filtered` layer.

use super::describe;
use crate::engine::foreign;
use core::any::{TypeId, type_name};
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};
use gpu_annotate_types::level::Level;
use tracing_core::{LevelFilter, Metadata};
use tracing_subscriber::Layer;
use tracing_subscriber::filter::Filtered;
use tracing_subscriber::layer::Identity;
use tracing_subscriber::registry::{LookupSpan, Registry};

type EmptyFiltered = Filtered<Identity, LevelFilter, Registry>;

/// Whether the layer has told `tracing` that no back end is listening.
static HAS_DECLINED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub struct OwnFilter {
    empty: EmptyFiltered,
    has_joined: bool,
    /// Whether the subscriber has asked if this layer has a filter. A wrapper such as `reload` does
    /// not forward that query, and our filter would then apply to all layers.
    was_asked: AtomicBool,
}

impl OwnFilter {
    pub fn new() -> Self {
        Self {
            empty: Filtered::new(Identity::new(), LevelFilter::OFF),
            has_joined: false,
            was_asked: AtomicBool::new(false),
        }
    }

    pub fn join<S: for<'a> LookupSpan<'a>>(&mut self, subscriber: &mut S) {
        // Only `and_then` asks this early, and it would apply our level to both of its layers.
        let is_in_a_pair = *self.was_asked.get_mut();
        if !is_in_a_pair && supports_filters::<S>() {
            subscriber.register_filter();
            self.has_joined = true;
        }
    }

    fn is_in_use(&self) -> bool {
        self.has_joined && self.was_asked.load(Relaxed)
    }

    /// Answers the downcast to a private type of `Filtered` by which subscribers detect a filter.
    pub fn marker(&self, id: TypeId) -> Option<*const ()> {
        let public_types = [
            TypeId::of::<EmptyFiltered>(),
            TypeId::of::<Identity>(),
            TypeId::of::<LevelFilter>(),
        ];
        if public_types.contains(&id) {
            return None;
        }
        // SAFETY: the call only returns the address of a part of `self.empty` that has this type.
        let marker = unsafe { self.empty.downcast_raw(id) }?;
        self.was_asked.store(true, Relaxed);
        self.has_joined.then_some(marker)
    }

    /// Adds this layer's interest in a call site to that of the other per-layer filters.
    pub fn register(&self, domain: &'static str, metadata: &'static Metadata<'static>) {
        if !self.is_in_use() {
            return;
        }
        let vote = if foreign::is_shown(&describe::site(domain, metadata)) {
            LevelFilter::TRACE
        } else {
            LevelFilter::OFF
        };
        EmptyFiltered::new(Identity::new(), vote).register_callsite(metadata);
    }

    pub fn max_level(&self) -> Option<LevelFilter> {
        if !self.is_in_use() {
            return None;
        }
        Some(match foreign::finest_level() {
            Some(Level::Info) => LevelFilter::INFO,
            Some(Level::Debug) => LevelFilter::DEBUG,
            Some(_) => LevelFilter::TRACE,
            None => {
                HAS_DECLINED.store(true, Relaxed);
                LevelFilter::OFF
            }
        })
    }
}

/// Returns whether `S` is a stack of layers on a `Registry`, since any other subscriber panics when
/// given a filter. The type's name is the only way to find out.
fn supports_filters<S>() -> bool {
    let name = type_name::<S>();
    let innermost = name.trim_end_matches('>');
    let wrappers = name.len() - innermost.len();
    innermost.ends_with(type_name::<Registry>()) && name.matches("::Layered<").count() >= wrappers
}

/// Makes `tracing` query the layer again, for a back end that was added after the subscriber.
pub fn refresh_interest() {
    if HAS_DECLINED.swap(false, Relaxed) {
        tracing_core::callsite::rebuild_interest_cache();
    }
}
