//! A budget that can be saved up, so that a sudden change is met at once while one that goes on
//! costs no more than the budget.

/// It starts full.
#[derive(Default)]
pub struct TokenBucket {
    most: u64,
    /// May be more than `most`, since work comes in whole chunks.
    spent: u64,
}

impl TokenBucket {
    /// Adds a frame's budget. No more than that of so many `frames` is kept.
    pub fn earn(&mut self, budget: u32, frames: u32) {
        self.most = u64::from(budget) * u64::from(frames);
        self.spent = self.spent.saturating_sub(budget.into());
    }

    pub fn left(&self) -> u32 {
        self.most.saturating_sub(self.spent).try_into().unwrap_or(u32::MAX)
    }

    pub fn spend(&mut self, amount: u32) {
        self.spent += u64::from(amount);
    }
}
