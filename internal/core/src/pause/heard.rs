//! Which of a thread's open pushes a back end has heard.

use smallvec::SmallVec;

/// So many gaps need no allocation.
const INLINE_GAPS: usize = 16;

/// A stack of flags, kept as the lengths of its runs.
#[derive(Clone)]
pub struct HeardPushes {
    /// How many were heard since the innermost gap.
    heard: u32,
    /// Innermost last.
    gaps: SmallVec<[Gap; INLINE_GAPS]>,
}

/// Pushes in a row that were not heard.
#[derive(Clone)]
struct Gap {
    unheard: u32,
    /// The pushes in a row that were heard before them.
    heard_before: u32,
}

impl HeardPushes {
    pub const fn none() -> Self {
        Self {
            heard: 0,
            gaps: SmallVec::new_const(),
        }
    }

    /// Whether a gap could follow a further push without an allocation.
    #[inline]
    pub fn has_room(&self) -> bool {
        self.gaps.len() < INLINE_GAPS
    }

    /// Whether any that was heard is open.
    pub fn any(&self) -> bool {
        self.heard > 0 || self.gaps.iter().any(|gap| gap.heard_before > 0)
    }

    #[inline(always)]
    pub fn push_heard(&mut self) {
        self.heard = self.heard.wrapping_add(1);
    }

    /// `count` is not 0.
    pub fn push_unheard(&mut self, count: u32) {
        match self.gaps.last_mut() {
            Some(gap) if self.heard == 0 => gap.unheard = gap.unheard.saturating_add(count),
            _ => self.gaps.push(Gap {
                unheard: count,
                heard_before: std::mem::take(&mut self.heard),
            }),
        }
    }

    /// Forgets the innermost push, and says whether it was heard. With nothing open it was not: it
    /// came before the back end listened, or before a fork.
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
            // The stack grows and shrinks in turns, past its inline room and down to nothing.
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
