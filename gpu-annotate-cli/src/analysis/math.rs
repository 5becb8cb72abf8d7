//! Small helpers for sums and lists.

/// The item at this index. The list grows as needed.
#[inline(always)]
pub fn slot<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

/// Adds to a sum. It saturates, since a damaged file can hold any times.
pub fn add(sum: &mut u64, time: u64) {
    *sum = sum.saturating_add(time);
}

/// The lower median of these times, or 0 if there are none.
pub fn median(mut times: Vec<u64>) -> u64 {
    match times.len() {
        0 => 0,
        count => *times.select_nth_unstable((count - 1) / 2).1,
    }
}

/// The saturating sum of these times.
pub fn sum(times: impl IntoIterator<Item = u64>) -> u64 {
    times.into_iter().fold(0, u64::saturating_add)
}
