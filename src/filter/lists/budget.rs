//! Counts the space that is left in the WHERE clause of one call.

use crate::filter::conditions::condition::Condition;

/// The characters that it takes to join a condition to another: an OR or an AND, and parentheses.
pub const JOIN_SIZE: usize = "AND ( ) ".len();

/// An amount of space in a WHERE clause, in characters and in literals.
#[derive(Debug, Clone, Copy, Default)]
pub struct Budget {
    pub size: usize,
    pub literals: usize,
}

impl Budget {
    /// What is left after a condition, if it fits.
    pub fn after(self, condition: &Condition) -> Option<Self> {
        self.minus(Self::of(condition))
    }

    /// One of `count` equal shares.
    pub fn share(self, count: usize) -> Self {
        Self { size: self.size / count, literals: self.literals / count }
    }

    /// The space that a condition takes.
    pub fn of(condition: &Condition) -> Self {
        Self { size: condition.size() + JOIN_SIZE, literals: condition.literals() }
    }

    pub fn minus(self, cost: Self) -> Option<Self> {
        Some(Self {
            size: self.size.checked_sub(cost.size)?,
            literals: self.literals.checked_sub(cost.literals)?,
        })
    }

    pub fn plus(self, more: Self) -> Self {
        Self { size: self.size + more.size, literals: self.literals + more.literals }
    }
}
