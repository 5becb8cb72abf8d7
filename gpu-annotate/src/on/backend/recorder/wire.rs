//! The few parts of protobuf's encoding that a trace needs. prost took 71 ns for one packet, more
//! than the recorder has for a whole range.

pub trait Wire {
    fn varint(&mut self, value: u64);
    fn number(&mut self, field: u32, value: u64);
    fn double(&mut self, field: u32, value: f64);
    fn bytes(&mut self, field: u32, value: impl AsRef<[u8]>);
    fn message(&mut self, field: u32, body: impl FnOnce(&mut Self));
}

impl Wire for Vec<u8> {
    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.push(value as u8);
    }

    #[inline]
    fn number(&mut self, field: u32, value: u64) {
        self.varint(u64::from(field) << 3);
        self.varint(value);
    }

    fn double(&mut self, field: u32, value: f64) {
        self.varint(u64::from(field) << 3 | 1);
        self.extend(value.to_le_bytes());
    }

    fn bytes(&mut self, field: u32, value: impl AsRef<[u8]>) {
        self.varint(u64::from(field) << 3 | 2);
        self.varint(value.as_ref().len() as u64);
        self.extend_from_slice(value.as_ref());
    }

    #[inline]
    fn message(&mut self, field: u32, body: impl FnOnce(&mut Self)) {
        self.varint(u64::from(field) << 3 | 2);
        self.push(0);
        let start = self.len();
        body(self);
        let (length, end) = (self.len() - start, self.len());
        self[start - 1] = length as u8;
        if length >= 0x80 {
            // The rest of the length goes on the end, and is then turned to the front.
            self[start - 1] |= 0x80;
            self.varint(length as u64 >> 7);
            let rest = self.len() - end;
            self[start..].rotate_right(rest);
        }
    }
}

/// A varint of nine bytes, as every wall-clock time in nanoseconds is, without a loop.
#[inline(always)]
pub fn nine_bytes(value: u64) -> [u8; 9] {
    let spread = value & 0x0FFF_FFFF | (value << 4) & 0x0FFF_FFFF_0000_0000;
    let spread = spread & 0x0000_3FFF_0000_3FFF | (spread << 2) & 0x3FFF_0000_3FFF_0000;
    let spread = spread & 0x007F_007F_007F_007F | (spread << 1) & 0x7F00_7F00_7F00_7F00;
    let mut bytes = [(value >> 56) as u8 & 0x7F; 9];
    bytes[..8].copy_from_slice(&(spread | 0x8080_8080_8080_8080).to_le_bytes());
    bytes
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_forms_match_the_plain_ones() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let (time, mut plain) = (random.u64(1 << 56..1 << 63), Vec::new());
            plain.varint(time);
            assert_eq!(nine_bytes(time), plain[..]);
        }
        for length in [0, 127, 128, 300, 16_383, 16_384, 3_000_000] {
            let body: Vec<_> = (0..length).map(|n| n as u8).collect();
            let (mut plain, mut nested) = (vec![7], vec![7]);
            plain.bytes(60, &body);
            nested.message(60, |message| message.extend(&body));
            assert!(plain == nested, "{length}");
        }
    }
}
