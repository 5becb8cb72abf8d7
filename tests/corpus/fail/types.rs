use gpu_annotate::{mark, range, record, start};

#[range]
async fn count() -> usize { 1.5 } //~ 1.5 | mismatched types
#[range(per_poll)]
async fn polled() -> usize { 1.5 } //~ 1.5 | mismatched types
#[range]
fn plain() -> usize { 1; } //~ usize | mismatched types

const NUMBER: u8 = 1;

pub fn statements(v: Vec<u8>) {
    mark!("{missing}"); //~ missing | cannot find value
    mark!(NUMBER); //~ NUMBER | mismatched types
    mark!("a", payload = 1u128); //~ 1u128 | not an integer of up to 64 bits
    mark!("a", payload = "text"); //~ "text" | not an integer of up to 64 bits
    mark!("a", fields(v)); //~ v | not a number, a bool or a string
    mark!("a", stream = 1); //~ 1 | mismatched types
    record!(NUMBER, a = 1); //~ NUMBER | mismatched types
    record!(start!("a"), v); //~ v | not a number, a bool or a string
}
