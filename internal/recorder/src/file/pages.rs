//! Pads a trace so that a packet boundary falls on every page boundary of the file.
//!
//! A fatal signal can stop a write between two pages. If that cuts a packet, Perfetto rejects
//! everything that is later appended to the file. So a packet that would cross a page boundary is
//! moved to the next page, and the gap is filled with empty packets. Only a packet longer than a
//! page can still be cut.

use gpu_annotate_trace::wire::take_message;

const PAGE: usize = 4096;
const EMPTY_PACKET: [u8; 2] = [0x0A, 0x00];
/// An empty packet with its length encoded in two bytes, for filling a gap of odd size.
const LONG_EMPTY_PACKET: [u8; 3] = [0x0A, 0x80, 0x00];

/// Returns the size of the packet at offset `at`, with its tag and length. `None` after the last.
#[inline(always)]
fn packet_length(packets: &[u8], at: usize) -> Option<usize> {
    let first = *packets.get(at + 1)?;
    if first < 0x80 {
        return Some(2 + usize::from(first));
    }
    let mut rest = &packets[at + 1..];
    take_message(&mut rest).ok()?;
    Some(packets.len() - rest.len() - at)
}

/// Copies packets into `padded`, with the padding that they need when written at `offset` in the
/// file, until it holds about `limit` bytes. Returns the remaining packets.
pub fn pad<'a>(mut packets: &'a [u8], offset: u64, limit: usize, padded: &mut Vec<u8>) -> &'a [u8] {
    while !packets.is_empty() && padded.len() < limit {
        let room = PAGE - (offset as usize + padded.len()) % PAGE;
        let (fitting, rest) = packets.split_at(fitting_bytes(packets, room).min(packets.len()));
        padded.extend_from_slice(fitting);
        packets = rest;
        if fitting.len() < room && !rest.is_empty() {
            fill(room - fitting.len(), padded);
        }
    }
    packets
}

/// Returns how many bytes of whole packets to write before the next gap, given `room` in this page.
fn fitting_bytes(packets: &[u8], room: usize) -> usize {
    let mut taken = 0;
    while let Some(length) = packet_length(packets, taken) {
        if !fits(taken + length, room) {
            // Padding before the first packet is pointless if that packet is longer than a page.
            let gap_helps = room >= EMPTY_PACKET.len() && fits(length, PAGE);
            return if taken == 0 && !gap_helps {
                length
            } else {
                taken
            };
        }
        taken += length;
    }
    packets.len()
}

/// Returns whether `length` bytes fill `room` exactly, or leave enough for an empty packet.
fn fits(length: usize, room: usize) -> bool {
    length + EMPTY_PACKET.len() <= room || length == room
}

fn fill(mut gap: usize, padded: &mut Vec<u8>) {
    if gap % 2 == 1 && gap > 1 {
        padded.extend(LONG_EMPTY_PACKET);
        gap -= LONG_EMPTY_PACKET.len();
    }
    for _ in 0..gap / 2 {
        padded.extend(EMPTY_PACKET);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn packet(length: usize) -> Vec<u8> {
        let mut packet = vec![0x0A, length as u8 & 0x7F];
        if length >= 0x80 {
            packet[1] |= 0x80;
            packet.push((length >> 7) as u8);
        }
        packet.extend(std::iter::repeat_n(0xFF, length));
        packet
    }

    #[test]
    fn only_packets_longer_than_a_page_cross_one_and_none_is_lost() {
        let mut random = fastrand::Rng::with_seed(1);
        for longest in [20, 300, 4200, 12_000] {
            let (mut file, mut given) = (Vec::new(), Vec::new());
            for _ in 0..300 {
                let packets: Vec<_> = (0..random.usize(1..40))
                    .map(|_| packet(random.usize(1..longest)))
                    .collect();
                let joined = packets.concat();
                let mut rest = &joined[..];
                while !rest.is_empty() {
                    let mut padded = Vec::new();
                    rest = pad(rest, file.len() as u64, 5000, &mut padded);
                    file.extend(padded);
                }
                given.extend(packets);
            }
            let (mut found, mut at) = (Vec::new(), 0);
            while at < file.len() {
                let packet = &file[at..at + packet_length(&file, at).unwrap()];
                let crosses = at / PAGE != (at + packet.len() - 1) / PAGE;
                assert!(!crosses || longest > PAGE, "{} bytes at {at}", packet.len());
                if packet != EMPTY_PACKET && packet != LONG_EMPTY_PACKET {
                    found.push(packet.to_vec());
                }
                at += packet.len();
            }
            assert!(found == given);
        }
    }
}
