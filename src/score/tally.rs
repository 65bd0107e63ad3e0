//! The five things that can become of a value, and the figures made of their counts.

use std::ops::{AddAssign, Index};

use serde::Serialize;

use super::statistics::Share;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::VariantArray)]
#[strum(serialize_all = "lowercase")]
pub enum Mark {
    Right,
    #[strum(to_string = "rightly absent")]
    Absent,
    Wrong,
    Invented,
    Omitted,
}

impl Mark {
    pub fn label(self) -> &'static str {
        self.into()
    }

    pub fn is_fault(self) -> bool {
        !matches!(self, Self::Right | Self::Absent)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tally {
    pub right: u32,
    pub wrong: u32,
    pub invented: u32,
    pub omitted: u32,
    pub absent: u32,
}

impl Tally {
    pub fn add(&mut self, mark: Mark) {
        *match mark {
            Mark::Right => &mut self.right,
            Mark::Wrong => &mut self.wrong,
            Mark::Invented => &mut self.invented,
            Mark::Omitted => &mut self.omitted,
            Mark::Absent => &mut self.absent,
        } += 1;
    }

    pub fn faults(&self) -> u32 {
        self.wrong + self.invented + self.omitted
    }

    pub fn total(&self) -> u32 {
        self.right + self.absent + self.faults()
    }

    pub fn precision(&self) -> Option<f64> {
        share(self.right, self.right + self.wrong + self.invented)
    }

    pub fn recall(&self) -> Option<f64> {
        share(self.right, self.right + self.wrong + self.omitted)
    }

    /// `None` where no value was expected or given.
    pub fn f1(&self) -> Option<f64> {
        let (part, whole) = self.f1_terms();
        share(part, whole)
    }

    /// F1 is its part over its whole, and both add up over cases.
    pub fn f1_share(&self) -> Share {
        let (part, whole) = self.f1_terms();
        Share {
            part: part.into(),
            whole: whole.into(),
        }
    }

    fn f1_terms(&self) -> (u32, u32) {
        (
            2 * self.right,
            2 * (self.right + self.wrong) + self.invented + self.omitted,
        )
    }
}

fn share(part: u32, whole: u32) -> Option<f64> {
    (whole > 0).then(|| f64::from(part) / f64::from(whole))
}

impl AddAssign for Tally {
    fn add_assign(&mut self, other: Self) {
        self.right += other.right;
        self.wrong += other.wrong;
        self.invented += other.invented;
        self.omitted += other.omitted;
        self.absent += other.absent;
    }
}

impl Index<Mark> for Tally {
    type Output = u32;

    fn index(&self, mark: Mark) -> &u32 {
        match mark {
            Mark::Right => &self.right,
            Mark::Wrong => &self.wrong,
            Mark::Invented => &self.invented,
            Mark::Omitted => &self.omitted,
            Mark::Absent => &self.absent,
        }
    }
}
