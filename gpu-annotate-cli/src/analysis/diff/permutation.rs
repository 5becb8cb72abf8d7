//! How strict each test must be, so that the whole gate is seldom wrong: the method of Westfall and Young.
//!
//! If nothing has changed, a run could as well be on the other side. So the runs are dealt to the sides
//! at random, many times, to see how low the lowest p-value gets by chance. Unlike a division by the
//! number of tests, this costs nothing for rows that move together, as a range and its callers do.

use super::figure::{Figure, Sample};
use super::significance::Test;
use rayon::prelude::*;

const DEALS: u64 = 500;
/// How many of them may give a lower p-value than one that counts.
const EXCEPTIONS: usize = 4;

/// `tests` has the runs of each row and rank, with the figures to be judged.
pub fn level(
    tests: &[([Vec<&Sample>; 2], Vec<Figure>)],
    threshold: f64,
    paces: &[Vec<f64>; 2],
) -> f64 {
    let lowest_chance = |deal: u64| {
        let [old, new] = dealt(paces, deal);
        let test = Test {
            threshold,
            paces: [&old, &new],
        };
        let mut lowest: f64 = 1.0;
        for (runs, figures) in tests {
            let [old, new] = dealt(runs, deal);
            for figure in figures {
                lowest = lowest.min(test.chance(*figure, [&old, &new]));
            }
        }
        lowest
    };
    // With five runs a side, one deal in 126 keeps the sides apart, and tells nothing of chance.
    let sides = [0, 1].map(|side| vec![side; paces[side].len()]);
    let is_mixed = |side: &Vec<usize>| side.contains(&0) && side.contains(&1);
    let deals = (0..DEALS)
        .into_par_iter()
        .filter(|deal| dealt(&sides, *deal).iter().any(is_mixed));
    let mut lowest: Vec<_> = deals.map(lowest_chance).collect();
    lowest.sort_by(f64::total_cmp);
    lowest.get(EXCEPTIONS).copied().unwrap_or(1.0)
}

/// One `deal` orders all lists of one length alike, so a run's rows stay together.
fn dealt<T: Copy>(sides: &[Vec<T>; 2], deal: u64) -> [Vec<T>; 2] {
    let mut old = sides.concat();
    fastrand::Rng::with_seed(deal).shuffle(&mut old);
    let new = old.split_off(sides[0].len());
    [old, new]
}
