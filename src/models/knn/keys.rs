//! The keys of `kind = "knn"`.

use super::{Knn, LARGEST_DEFAULT_K, Weighting};
use crate::error::Mistake;
use crate::keys::{Choices, Grid, Parameter, table};
use crate::models::family::Family;
use crate::models::{Keys, Settings};

table! {
    KnnKeys {
        /// The number of neighbours; a grid. Default: "auto", which is 1 to 30 and grows.
        k: Grid,
        /// How neighbours count. Default: "uniform".
        weighting: Choices<Weighting>,
    }
}

const K: Parameter =
    Parameter::whole("k", 1.0, 1e6).path().higher_is_simpler().growing_from(LARGEST_DEFAULT_K).always_shown();

impl Keys for KnnKeys {
    fn parameters(&self) -> &'static [Parameter] {
        const { &[K, Parameter::choice::<Weighting>("weighting")] }
    }

    fn fill(&mut self, each: &[String]) -> Result<(), Mistake> {
        self.k = self.k.take().or_else(|| K.default_grid(each));
        self.weighting.get_or_insert_default();
        Ok(())
    }

    fn family(&self, settings: &Settings<'_>) -> Box<dyn Family> {
        Box::new(Knn { weighting: settings.get("weighting").unwrap_or_default(), scale: settings.scale })
    }
}
