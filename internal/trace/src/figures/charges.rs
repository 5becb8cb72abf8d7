//! Lets a reader that has joined device work to its ranges by itself put the results in the figures.

use super::device_time::DeviceTime;
use super::key::Key;
use super::sums::Figures;
use super::tree::BranchId;

impl Figures {
    /// Adds device time to the push/pop row with this key.
    pub fn charge_row(&mut self, key: &Key<'_>, time: DeviceTime) {
        let row = self.rows.row(key);
        self.rows[row].tally.rare_mut().device.add(time);
    }

    /// The branch of the call tree for a range with this key inside `parent`, and that branch's own
    /// parent. The two parents differ where recursion is folded.
    pub fn enter_branch(&mut self, parent: BranchId, key: &Key<'_>) -> (BranchId, BranchId) {
        let row = self.rows.row(key);
        let branch = self.tree.enter(parent, Some(row));
        (branch, self.tree.branches[branch as usize].parent)
    }

    /// Adds the device time of the work that was launched in this branch or below it.
    pub fn charge_branch(&mut self, branch: BranchId, time: DeviceTime) {
        self.tree.branches[branch as usize].device.add(time);
    }
}
