//! Small programs, chosen by the first argument. The tests say what each must show.

mod control;
mod data;
mod futures;
mod layer;
mod lifetime;
mod macros;
mod polled_calls;
mod random;
#[cfg(feature = "sink")]
mod sinks;
mod stress;
mod support;

macro_rules! scenarios {
    ($name:expr; $($(#[$condition:meta])? $module:ident: $($function:ident)*,)*) => {
        $($(#[$condition])? match $name {
            $(stringify!($function) => return $module::$function(),)*
            _ => {}
        })*
    };
}

fn main() {
    let name = support::argument(0);
    scenarios! { name.as_str();
        macros: names options exits threads capture,
        futures: overlap polls boxed,
        control: boot status levels plain domains device paused figures,
        data: fields counters streams allocations objects,
        layer: layer,
        #[cfg(feature = "sink")] sinks: sink late_sink rude_sink,
        stress: race many_threads deep flood distinct any_text many_fields rude_arguments errno,
        lifetime: ending late forks plugin children rank,
        polled_calls: polled_calls polled_endings,
        random: random,
    }
    panic!("no scenario {name}");
}
