//! Zero-sized stand-ins for the types behind the plain API. None implements `Drop`.

use super::args::Args;
use core::fmt::Arguments;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::resource::{Identifier, Step};
use gpu_annotate_types::value::Value;

macro_rules! empty {
    ($($name:ident)*) => {$(
        #[derive(Clone, Copy, Default)]
        pub struct $name;
    )*};
}
empty!(EventBuilder OpenRange Pushed Registered HeldDomain WatchedObject Stage);

impl EventBuilder {
    nothing! {
        fn named(_: Arguments<'_>) -> Self = Self;
        fn edit(&mut self, _: impl FnOnce(&mut Args));
        fn set_domain(&mut self, _: &HeldDomain);
        fn set_level(&mut self, _: Level);
        fn set_sync(&mut self);
        fn mark(&self);
        fn push(&self);
        fn scope(&self) -> Pushed = Pushed;
        fn start(&self) -> OpenRange = OpenRange;
        fn object(&self, _: Option<Identifier>) -> WatchedObject = WatchedObject;
    }
}

impl OpenRange {
    pub const NONE: Self = Self;

    nothing! {
        fn exists(&self) -> bool = false;
        fn into_id(self) -> u64 = 0;
        fn from_id(_: u64) -> Self = Self;
    }
}

impl Registered {
    nothing! {
        fn register(_: Arguments<'_>) -> Self = Self;
        fn in_domain(self, _: &HeldDomain) -> Self = Self;
        fn with_unit(self, _: &str) -> Self = Self;
        fn builder(self) -> EventBuilder = EventBuilder;
        fn sample(self, _: Value<'static>);
    }
}

impl HeldDomain {
    nothing! {
        fn create(_: Arguments<'_>) -> Self = Self;
        fn permanent(_: Arguments<'_>) -> Self = Self;
    }
}

impl WatchedObject {
    nothing! { fn step(&self, _: Step, _: Step) -> Stage = Stage; }
}

impl Stage {
    nothing! { fn step(self, _: Step, _: Step) -> Self = Self; }
}
