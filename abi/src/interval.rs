//! Bounds on integers of up to 64 bits.

/// The whole numbers from `low` to `high`. It is empty for a value that no thread computes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Interval {
    pub(crate) low: i128,
    /// Its greatest number.
    pub high: i128,
}

impl Interval {
    /// It holds every integer, modulo any width.
    pub const ANY: Self = Self { low: 0, high: u64::MAX as i128 };

    pub(crate) const EMPTY: Self = Self { low: 1, high: 0 };

    /// Past this a bound is given up, so that a sum of two never overflows.
    const LIMIT: i128 = 1 << 100;

    pub(crate) fn new(low: i128, high: i128) -> Self {
        if low > high {
            Self::EMPTY
        } else if low < -Self::LIMIT || high > Self::LIMIT {
            Self::ANY
        } else {
            Self { low, high }
        }
    }

    pub(crate) fn only(value: i128) -> Self {
        Self { low: value, high: value }
    }

    /// Whether it holds no number.
    pub fn is_empty(self) -> bool {
        self.low > self.high
    }

    /// Its number, if it has just one.
    pub fn value(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// The same integers of `bits` bits, counted from `least`.
    pub(crate) fn wrapped(self, least: i128, bits: u32) -> Self {
        let (shift, most) = ((self.low - least) >> bits << bits, least + (1 << bits) - 1);
        if self.is_empty() || self.high - shift <= most {
            Self::new(self.low - shift, self.high - shift)
        } else {
            Self::new(least, most)
        }
    }

    pub(crate) fn hull(self, other: Self) -> Self {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Self::new(self.low.min(other.low), self.high.max(other.high)),
        }
    }

    /// Holds `new` as well. An end that moves goes on to a round number, so that it soon stops.
    pub(crate) fn widened(self, new: Self) -> Self {
        if self.is_empty() || self == Self::ANY {
            return if self.is_empty() { new } else { self };
        }
        let Self { low, high } = self.hull(new);
        let lows = [self.low, 1, 0, -1, -(1 << 30)].into_iter().find(|&end| end <= low);
        let highs = [self.high, 1 << 30, 1 << 62].into_iter().find(|&end| end >= high);
        lows.zip(highs).map_or(Self::ANY, |(low, high)| Self::new(low, high))
    }

    pub(crate) fn without(self, other: Self) -> Self {
        let is_excluded = |end| i128::from(other.value() == Some(end));
        Self::new(self.low + is_excluded(self.low), self.high - is_excluded(self.high))
    }

    pub(crate) fn times(self, other: Self) -> Self {
        // A product that saturates is past the limit.
        let [[a, b], [c, d]] = [self.low, self.high]
            .map(|own| [other.low, other.high].map(|theirs| own.saturating_mul(theirs)));
        Self::new(a.min(b).min(c).min(d), a.max(b).max(c).max(d))
    }

    // The rest take unsigned numbers.

    pub(crate) fn remainder(self, divisor: Self) -> Self {
        match divisor.value() {
            Some(divisor @ 1..) if self.low / divisor == self.high / divisor => {
                Self::new(self.low % divisor, self.high % divisor)
            }
            _ => Self::new(0, self.high.min(divisor.high.max(1) - 1)),
        }
    }

    pub(crate) fn and(self, other: Self) -> Self {
        match (self.value(), other.value()) {
            (Some(own), Some(mask)) => Self::only(own & mask),
            (_, Some(mask)) => {
                // Giving up the first bit of `high` that the mask lacks frees all lower bits.
                let lower = (1 << (128 - (self.high & !mask).leading_zeros()).min(64)) - 1;
                Self::new(0, (self.high | lower) & mask)
            }
            _ => Self::new(0, self.high.min(other.high)),
        }
    }

    pub(crate) fn or(self, other: Self) -> Self {
        if let (Some(own), Some(theirs)) = (self.value(), other.value()) {
            return Self::only(own | theirs);
        }
        let all_ones = (1 << (128 - (self.high | other.high).leading_zeros())) - 1;
        Self::new(self.low.max(other.low), (self.high + other.high).min(all_ones))
    }
}
