//! Runs the gate on a pool of recorded runs.

use gpu_annotate_tests::Run;
use std::path::{Path, PathBuf};

/// A comparison to repeat. Each side lists the variants of the program that make up one of its runs.
#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub sides: [&'static [&'static str]; 2],
    /// The new side is slower, so the gate should exit with 1. Otherwise it should exit with 0.
    pub is_slower: bool,
}

/// A program, and a folder with a file for each of its variants in each round.
pub struct Workload {
    pub name: String,
    pub folder: PathBuf,
    pub extension: &'static str,
    pub cases: Vec<Case>,
}

impl Case {
    /// A change that the gate should pass.
    pub const fn harmless(name: &'static str, new: &'static [&'static str]) -> Self {
        Self {
            name,
            sides: [&["old"], new],
            is_slower: false,
        }
    }

    /// A change that the gate should catch.
    pub const fn slower(name: &'static str, new: &'static [&'static str]) -> Self {
        Self {
            is_slower: true,
            ..Self::harmless(name, new)
        }
    }
}

impl Workload {
    pub fn file(&self, variant: &str, round: usize) -> PathBuf {
        self.folder
            .join(format!("{variant}-{round}.{}", self.extension))
    }

    /// The number of rounds that the folder has.
    pub fn rounds(&self) -> usize {
        (0..)
            .take_while(|round| self.file("old", *round).exists())
            .count()
    }

    /// Writes every variant's file for this many rounds, unless the folder has them. `write` gets the
    /// variant, a seed of the file's own and the path.
    pub fn generate(&self, rounds: usize, write: impl Fn(&str, u64, &Path)) {
        let mut variants: Vec<_> = self
            .cases
            .iter()
            .flat_map(|case| case.sides.concat())
            .collect();
        variants.sort_unstable();
        variants.dedup();
        std::fs::create_dir_all(&self.folder).unwrap();
        for round in self.rounds()..rounds {
            for (index, variant) in variants.iter().enumerate() {
                write(
                    variant,
                    (round * variants.len() + index) as u64,
                    &self.file(variant, round),
                );
            }
        }
    }

    /// The share of comparisons that the gate stops. Each takes `runs` consecutive rounds. Status 2
    /// stops a harmless change too, and has not caught a slower one.
    pub fn failures(&self, command: &Path, case: &Case, runs: usize) -> f64 {
        let firsts = 0..self.rounds() + 1 - runs;
        let fails = |first: &usize| {
            let diff = Run::program(command).args(["diff", "old", "new", "--fail-above=10%"]);
            for (side, variants) in ["old", "new"].into_iter().zip(case.sides) {
                std::fs::create_dir(diff.path(side)).unwrap();
                for round in *first..first + runs {
                    for file in variants.iter().map(|variant| self.file(variant, round)) {
                        std::fs::copy(&file, diff.path(side).join(file.file_name().unwrap()))
                            .unwrap();
                    }
                }
            }
            let outcome = diff.finish();
            assert!(!outcome.stdout.is_empty(), "{}", outcome.stderr);
            match outcome.status.code().unwrap() {
                0 => false,
                status => status == 1 || !case.is_slower,
            }
        };
        firsts.clone().filter(fails).count() as f64 / firsts.len() as f64
    }
}
