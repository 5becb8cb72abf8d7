//! The off build's interface for the `tracing` layer, which shows no span or event.

use super::args::Args;
use super::plain::{EventBuilder, OpenRange};
use gpu_annotate_types::foreign::ForeignSite;
use gpu_annotate_types::level::Level;

nothing! {
    fn evaluate(_: &ForeignSite<'static>, _: Option<&ForeignSite<'_>>, _: &mut dyn FnMut(&mut Args)) -> Option<EventBuilder> = None;
    fn is_wanted_now() -> bool = false;
    fn is_shown(_: &ForeignSite<'_>) -> bool = false;
    fn finest_level() -> Option<Level> = None;
}

impl EventBuilder {
    nothing! {
        fn handle(&mut self) -> OpenRange = OpenRange;
        fn record_on(&self, _: &OpenRange);
    }
}
