//! Sums of products in two and three times the working precision (Ogita, Rump and Oishi 2005).

/// The number `high + low`.
#[derive(Clone, Copy, Default)]
pub struct DoubleDouble {
    high: f64,
    low: f64,
}

impl From<f64> for DoubleDouble {
    fn from(high: f64) -> Self {
        Self { high, low: 0.0 }
    }
}

impl DoubleDouble {
    #[inline(always)]
    pub fn add_product(&mut self, factor: f64, other: Self) {
        add_product(&mut self.high, &mut self.low, factor, other.high);
        self.low += factor * other.low;
    }

    /// The same number, with all that `high` can hold in it. A sum needs this after cancellation.
    #[inline(always)]
    pub fn normalised(self) -> Self {
        let mut sum = Self::from(self.high);
        sum.add_product(1.0, self.low.into());
        sum
    }

    pub fn rounded(self) -> f64 {
        self.high + self.low
    }
}

/// A sum of products with [`DoubleDouble`]s that loses none of their digits, however much it cancels.
#[derive(Clone, Copy, Default)]
pub struct TripleSum {
    high: f64,
    rest: DoubleDouble,
}

impl TripleSum {
    #[inline(always)]
    pub fn add_product(&mut self, factor: f64, other: DoubleDouble) {
        for error in add_rounded(&mut self.high, factor, other.high) {
            add_product(&mut self.rest.high, &mut self.rest.low, 1.0, error);
        }
        add_product(&mut self.rest.high, &mut self.rest.low, factor, other.low);
    }

    pub fn add_multiple(&mut self, factor: f64, other: Self) {
        self.add_product(factor, other.high.into());
        self.add_product(factor, other.rest);
    }

    pub fn rounded(self) -> f64 {
        (self.high + self.rest.high) + self.rest.low
    }
}

/// Adds `x·b` to `sum`. Returns exactly what the product and the addition rounded away.
#[inline(always)]
fn add_rounded(sum: &mut f64, x: f64, b: f64) -> [f64; 2] {
    let (product, before) = (x * b, *sum);
    *sum += product;
    let absorbed = *sum - before;
    [x.mul_add(b, -product), (before - (*sum - absorbed)) + (product - absorbed)]
}

/// Adds `x·b` to `sum`, and what that rounds away to `error`.
#[inline(always)]
pub fn add_product(sum: &mut f64, error: &mut f64, x: f64, b: f64) {
    let [of_product, of_addition] = add_rounded(sum, x, b);
    *error += of_product + of_addition;
}
