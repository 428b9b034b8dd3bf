//! The nearest points so far.

/// A squared distance and a point, in an integer that sorts by both. So of two points at one
/// distance, the earlier is the nearer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Neighbour(u128);

impl Neighbour {
    pub const FARTHEST: Self = Self::new(f64::INFINITY, u32::MAX);

    #[inline(always)]
    pub const fn new(distance: f64, index: u32) -> Self {
        Self((distance.to_bits() as u128) << 64 | index as u128)
    }

    #[inline(always)]
    pub fn distance(self) -> f64 {
        f64::from_bits((self.0 >> 64) as u64)
    }

    pub fn index(self) -> usize {
        self.0 as u32 as usize
    }
}

/// The most that are offered at once.
pub(super) const OFFER: usize = 32;

/// Collects without order or branches, and thins out now and then.
pub(super) struct Nearest {
    pub wanted: usize,
    /// What a point must come before.
    pub bar: Neighbour,
    found: Vec<Neighbour>,
    count: usize,
}

impl Nearest {
    pub fn new(wanted: usize) -> Self {
        Self {
            wanted,
            bar: Neighbour::FARTHEST,
            found: vec![Neighbour::FARTHEST; 2 * wanted + OFFER],
            count: 0,
        }
    }

    pub fn restart(&mut self, bar: Neighbour) {
        (self.bar, self.count) = (bar, 0);
    }

    pub fn has_enough(&self) -> bool {
        self.count >= self.wanted
    }

    #[inline(always)]
    pub fn offer(&mut self, neighbours: impl IntoIterator<Item = Neighbour>) {
        let (bar, mut count) = (self.bar, self.count);
        for neighbour in neighbours {
            self.found[count] = neighbour;
            count += usize::from(neighbour < bar);
        }
        self.count = count;
        if count >= 2 * self.wanted {
            self.tighten();
        }
    }

    /// Lowers the bar as far as what has been found allows.
    pub fn tighten(&mut self) {
        if self.has_enough() {
            self.bar = *self.found[..self.count].select_nth_unstable(self.wanted - 1).1;
            self.count = self.wanted;
        }
    }

    /// The nearest first.
    pub fn in_order(&mut self) -> &[Neighbour] {
        if self.count > self.wanted {
            self.tighten();
        }
        self.found[..self.count].sort_unstable();
        &self.found[..self.count]
    }
}
