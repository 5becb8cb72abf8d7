//! The crate is called `ga` here.
#![deny(warnings)]

mod gpu_annotate {}

mod facade {
    pub use ga as annotate;
}

struct S;

#[ga::range(crate = ga)]
impl S {
    fn inherits(&self) {}
    #[ga::range(color = "red")]
    fn overrides(&self) {}
}

#[facade::annotate::range(crate = facade::annotate)]
fn main() {
    ga::mark!("a");
    facade::annotate::scope!("b", crate = facade::annotate);
    S.inherits();
    S.overrides();
}
