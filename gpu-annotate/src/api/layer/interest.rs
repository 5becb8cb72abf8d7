//! Telling `tracing` what the layer wants, without deciding for other layers.
//!
//! Only a per-layer filter can do that, and the layer is added without one. So it answers as a
//! filtered layer would, by passing the subscriber's questions to one that does nothing else.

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

/// Whether `tracing` has been told that nobody listens.
static HAS_DECLINED: AtomicBool = AtomicBool::new(false);

#[derive(Debug)]
pub struct OwnFilter {
    empty: EmptyFiltered,
    has_joined: bool,
    /// Whether anyone has asked if the layer has a filter. A wrapper such as `reload` hides the
    /// question, and would then apply our answers to all layers.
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
        // Only `and_then` asks this early, and it would take our level for both its layers.
        let is_in_a_pair = *self.was_asked.get_mut();
        if !is_in_a_pair && takes_filters::<S>() {
            subscriber.register_filter();
            self.has_joined = true;
        }
    }

    fn is_in_use(&self) -> bool {
        self.has_joined && self.was_asked.load(Relaxed)
    }

    /// A layer is known to have a filter if it can be cast to a private type that `Filtered` holds.
    pub fn marker(&self, id: TypeId) -> Option<*const ()> {
        let public_types = [
            TypeId::of::<EmptyFiltered>(),
            TypeId::of::<Identity>(),
            TypeId::of::<LevelFilter>(),
        ];
        if public_types.contains(&id) {
            return None;
        }
        // SAFETY: it only gives the address of a part of `self.empty` that has this type.
        let marker = unsafe { self.empty.downcast_raw(id) }?;
        self.was_asked.store(true, Relaxed);
        self.has_joined.then_some(marker)
    }

    /// Adds the layer's vote on a call site to those of the other filters.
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

/// Whether `S` is layers on a `Registry`. Any other subscriber panics when it is given a filter, and
/// only its name tells.
fn takes_filters<S>() -> bool {
    let name = type_name::<S>();
    let innermost = name.trim_end_matches('>');
    let wrappers = name.len() - innermost.len();
    innermost.ends_with(type_name::<Registry>()) && name.matches("::Layered<").count() >= wrappers
}

/// For a program that adds a listener after it has built its subscriber.
pub fn ask_again() {
    if HAS_DECLINED.swap(false, Relaxed) {
        tracing_core::callsite::rebuild_interest_cache();
    }
}
