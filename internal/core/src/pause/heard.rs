//! Tracks which of a thread's open pushes a back end received, and which it missed during a pause.

use smallvec::SmallVec;

/// The number of gaps that fit without a heap allocation.
const INLINE_GAPS: usize = 16;

/// A run-length-encoded stack with one flag for each open push: whether the back end heard it.
#[derive(Clone)]
pub struct HeardPushes {
    /// The number of heard pushes above the innermost gap.
    heard: u32,
    /// The runs of unheard pushes, innermost last.
    gaps: SmallVec<[Gap; INLINE_GAPS]>,
}

/// A run of consecutive pushes that the back end did not hear.
#[derive(Clone)]
struct Gap {
    unheard: u32,
    /// The length of the run of heard pushes just below this gap.
    heard_before: u32,
}

impl HeardPushes {
    pub const fn none() -> Self {
        Self {
            heard: 0,
            gaps: SmallVec::new_const(),
        }
    }

    /// Returns whether one more gap can be stored without a heap allocation.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.gaps.len() < INLINE_GAPS
    }

    /// Returns whether any push that the back end heard is still open.
    pub fn any(&self) -> bool {
        self.heard > 0 || self.gaps.iter().any(|gap| gap.heard_before > 0)
    }

    #[inline(always)]
    pub fn push_heard(&mut self) {
        self.heard = self.heard.wrapping_add(1);
    }

    /// Adds `count` pushes that the back end did not hear. `count` must not be 0.
    pub fn push_unheard(&mut self, count: u32) {
        match self.gaps.last_mut() {
            Some(gap) if self.heard == 0 => gap.unheard = gap.unheard.saturating_add(count),
            _ => self.gaps.push(Gap {
                unheard: count,
                heard_before: std::mem::take(&mut self.heard),
            }),
        }
    }

    /// Removes the innermost push, and returns whether it was heard. An empty stack returns
    /// `false`: that push came before the back end was listening, or before a fork.
    #[inline(always)]
    pub fn pop(&mut self) -> bool {
        let Some(left) = self.heard.checked_sub(1) else {
            self.pop_unheard();
            return false;
        };
        self.heard = left;
        true
    }

    #[inline(never)]
    fn pop_unheard(&mut self) {
        let Some(gap) = self.gaps.last_mut() else {
            return;
        };
        gap.unheard -= 1;
        if gap.unheard == 0 {
            self.heard = gap.heard_before;
            self.gaps.pop();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::HeardPushes;

    #[test]
    fn it_is_a_stack_of_flags() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut pushes, mut model) = (HeardPushes::none(), Vec::new());
        for step in 0..20_000 {
            // The stack alternately grows past its inline capacity and shrinks to nothing.
            let pops_in_ten = if step / 500 % 2 == 0 { 4 } else { 8 };
            if random.u8(..10) < pops_in_ten {
                assert_eq!(pushes.pop(), model.pop().unwrap_or(false));
            } else if random.bool() {
                pushes.push_heard();
                model.push(true);
            } else {
                let count = random.u32(1..3);
                pushes.push_unheard(count);
                model.extend((0..count).map(|_| false));
            }
            assert_eq!(pushes.any(), model.contains(&true));
        }
    }
}
