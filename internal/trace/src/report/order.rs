//! The order of rows and of siblings in the tree.

use crate::figures::Key;
use std::cmp::{Ordering, Reverse};
use std::collections::BTreeMap;

/// The common key of rows that differ only in the numbers of their groups, such as `step [i=0]` and
/// `step [i=1]`.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Series(Key<'static>);

/// Sorts the items largest first, by total and then by calls. A series stays together in the order
/// of its numbers, and is ranked by the sum of its rows.
pub fn in_order<T>(items: Vec<T>, key_and_size: impl Fn(&T) -> (Key<'_>, [u64; 2])) -> Vec<T> {
    let mut all = BTreeMap::<Series, ([u64; 2], Vec<(Vec<f64>, T)>)>::new();
    for item in items {
        let (key, size) = key_and_size(&item);
        let (series, numbers) = take_out_numbers(&key);
        let (sums, members) = all.entry(series).or_default();
        *sums = [0, 1].map(|part| sums[part].saturating_add(size[part]));
        members.push((numbers, item));
    }
    let mut all: Vec<_> = all.into_values().collect();
    all.sort_by_key(|(size, _)| Reverse(*size));
    for (_, members) in &mut all {
        members.sort_by(|a, b| {
            let by_numbers = a.0.partial_cmp(&b.0).unwrap_or(Ordering::Equal);
            by_numbers.then_with(|| key_and_size(&a.1).0.cmp(&key_and_size(&b.1).0))
        });
    }
    let members = all.into_iter().flat_map(|(_, members)| members);
    members.map(|(_, item)| item).collect()
}

fn take_out_numbers(key: &Key<'_>) -> (Series, Vec<f64>) {
    let (mut rest, mut numbers) = (String::new(), Vec::new());
    for word in key.group.split([' ', '=', ',', '_']) {
        match word.parse::<f64>() {
            Ok(number) if number.is_finite() => numbers.push(number),
            _ => rest += word,
        }
        rest.push(' ');
    }
    let series = Key {
        group: rest.into(),
        ..key.to_static()
    };
    (Series(series), numbers)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_in_their_order_and_all_else_by_size() {
        let rows = vec![
            ("small", "", 5),
            ("step", "i=38", 9),
            ("step", "i=-1.5", 1),
            ("step", "i=11", 3),
            ("step", "i=2", 2),
            ("cast", "to=f16", 4),
            ("cast", "to=f32", 20),
            ("layer {}", "layer 10, rank 0", 5),
            ("layer {}", "layer 9, rank 1", 3),
        ];
        let rows = in_order(rows, |(name, group, total)| {
            let key = Key {
                name: (*name).into(),
                group: (*group).into(),
                ..Key::default()
            };
            (key, [*total, 1])
        });
        let totals: Vec<_> = rows.iter().map(|row| row.2).collect();
        assert_eq!(totals, [20, 1, 2, 3, 9, 3, 5, 5, 4]);
    }
}
