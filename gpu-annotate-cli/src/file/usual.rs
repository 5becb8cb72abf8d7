//! A packet that `merge` copies as it is.

use super::packet::Packet;

pub struct Step;

impl Step {
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let packet = Packet::parse(bytes).ok()?;
        (!packet.describes()).then_some(Self)
    }
}
