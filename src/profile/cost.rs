//! Counts and amounts of time. Their arithmetic saturates, since a profile may come from any file.

use std::iter::Sum;
use std::ops::{Add, AddAssign, Sub};

use super::{Branch, GlobalUse};

/// Nanoseconds of CPU and of wall-clock time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Cost {
    pub user: u64,
    pub system: u64,
    pub elapsed: u64,
}

/// How often something happened, and what that cost in all.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub count: u64,
    pub cost: Cost,
}

impl Cost {
    /// Time that passed without using the CPU.
    pub fn waiting(elapsed: u64) -> Cost {
        Cost { elapsed, ..Cost::default() }
    }

    pub fn scaled(self, factor: f64) -> Cost {
        let scale = |time: u64| (time as f64 * factor).round() as u64;
        Cost { user: scale(self.user), system: scale(self.system), elapsed: scale(self.elapsed) }
    }

    pub fn cpu(self) -> u64 {
        self.user.saturating_add(self.system)
    }
}

/// Adds to a counter.
pub fn bump(counter: &mut u64, more: u64) {
    *counter = counter.saturating_add(more);
}

/// The sum of some counts.
pub fn total(counts: impl IntoIterator<Item = u64>) -> u64 {
    counts.into_iter().fold(0, u64::saturating_add)
}

macro_rules! add_by_field {
    ($type:ty: $($field:ident),+) => {
        impl AddAssign for $type {
            fn add_assign(&mut self, other: $type) {
                $(bump(&mut self.$field, other.$field);)+
            }
        }
    };
}

add_by_field!(Cost: user, system, elapsed);
add_by_field!(GlobalUse: reads, writes, kills);
add_by_field!(Branch: taken, skipped);

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Tally) {
        bump(&mut self.count, other.count);
        self.cost += other.cost;
    }
}

impl Add for Cost {
    type Output = Cost;

    fn add(mut self, other: Cost) -> Cost {
        self += other;
        self
    }
}

impl Sub for Cost {
    type Output = Cost;

    fn sub(self, other: Cost) -> Cost {
        Cost {
            user: self.user.saturating_sub(other.user),
            system: self.system.saturating_sub(other.system),
            elapsed: self.elapsed.saturating_sub(other.elapsed),
        }
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), Add::add)
    }
}
