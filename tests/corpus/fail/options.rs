use gpu_annotate::{counter, mark, range, record, scope, start};

#[range(colr = "red")] //~ colr | did you mean `color`?
fn a() {}
#[range(color = "gren")] //~ "gren" | did you mean "green"?
fn b() {}
#[range(color = "#12345")] //~ "#12345" | "#76b900"
fn c() {}
#[range(domain = "a", domain = "b")] //~ domain = "b" | given twice
fn d() {}
#[range(snyc)] //~ snyc | did you mean `sync`?
fn e() {}
#[range(flavour = std::collections::HashMap::<u8, u8>::new())] //~ flavour | the options here are
fn f() {}
#[range(level = "loud")] //~ "loud" | "info", "debug" or "trace"
fn g() {}
#[range(per_poll)] //~ per_poll | needs an `async fn`
fn h() {}
#[range(process)] //~ process | remove `process`
async fn i() {}
#[range(skip)] //~ skip | annotated impl block
fn j() {}
#[range(sync = true)] //~ sync | write just `sync`
fn k() {}
#[range(crate = "ga")] //~ "ga" | without quotes
fn l() {}
#[range]
const fn tile() -> usize { 16 } //~ const | remove `const` or `#[range]`
trait Model {
    #[range] fn forward(&self); //~ forward | implementations, or give it a default body
}
#[range]
struct S; //~ struct | an impl block, a trait or an inline module
#[range("same")] //~ "same" | same for every method
impl S { fn one(&self) {} fn two(&self) {} }
#[range(colour = "red")] //~ colour | did you mean `color`?
impl S { fn three(&self) {} fn four(&self) {} }
#[range]
impl S {
    #[range(skip, color = "red")] fn five(&self) {} //~ skip | remove it or them
    #[range(name = Self::NAME)] fn six(&self) {} //~ Self | the type's name
    #[range] const fn seven(&self) {} //~ const | remove `const`
}
#[range("same")] //~ "same" | same for every function
mod named { pub fn one() {} }
#[range(handle = call)] //~ handle | put it on that function
mod handled { pub fn one() {} }
#[range(skip)] //~ skip | annotated impl block, trait or module
mod skipped { pub fn one() {} }
#[range(domain = "d")]
mod outer {
    #[range(colr = "red")] pub mod inner { pub fn one() {} pub fn two() {} } //~ colr | did you mean `color`?
    #[range(skip, sync)] pub trait T { fn one() {} } //~ skip | remove it or them
}

pub fn statements(label: &str) {
    mark!(); //~ mark | a name is needed
    mark!(label); //~ label | "{name}"
    mark!(&format!("a {label}")); //~ & | as for `format!`
    mark!(7); //~ 7 | double quotes
    mark!("a", sync); //~ sync | a mark has no end
    mark!("a", 1 + 1); //~ 1 + 1 | needs a `{}`
    mark!("a", payload); //~ payload | `payload = ..`
    mark!("a", domain = label); //~ label | use `Event`
    mark!("a", category = 1.5); //~ 1.5 | or a `u32`
    mark!("{x}", color = "red", x = 1); //~ x = 1 | in front of the options
    mark!("a" color = "red"); //~ color | comma
    mark!("a", fields(a = 1, a = 2)); //~ a = 2 | given twice
    mark!("a", fields(label.len())); //~ label | needs a name
    mark!("a", unit = "s"); //~ unit | `counter!` only
    mark!("{} {}", 1); //~ {} | 2 positional arguments
    mark!("a", payload = 1 +, color = "red"); //~ , color | expected an expression
    scope!("a", process); //~ process | `start!`
    start!("a", per_poll).end(); //~ per_poll | `#[range(per_poll)]`
    counter!("a"); //~ counter | a name and a value
    counter!("a {label}", 1); //~ "a | `Counter::new
    counter!("a", 1, color = "red"); //~ color | does not apply to a counter
    mark!("a", handle = call); //~ handle | give a mark its `fields(..)`
    start!("a", handle = call).end(); //~ handle | is a handle
    scope!("a", handle = "call"); //~ "call" | the name of a new variable
    record!(status = 200); //~ record | a range's handle and then fields
    record!(start!("a")); //~ record | a range's handle and then fields
    record!(start!("a"), a = 1, a = 2); //~ a = 2 | given twice

    // Every item was still emitted.
    let _ = (a(), b(), c(), d(), e(), f(), g(), h(), i(), j(), k(), l(), tile(), S.one(), S.four(), S.five(), S.six(), S.seven());
    let _ = (named::one(), skipped::one(), outer::inner::two());
}
