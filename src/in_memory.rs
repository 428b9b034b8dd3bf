//! Fits a spec's models to arrays.

use ndarray::ArrayView1;

use crate::data::{Allowance, Features};
use crate::error::Result;
use crate::spec::{Experiment, Origin};
use crate::{Options, Plan, Results};

/// Tunes, tests and fits the models of a TOML `spec` on data in memory, which is copied once. Nothing
/// is written. The hash and the numbers are those of the same table in a file.
///
/// The spec needs no `[[dataset]]`. It may have one without a `path`, for keys such as `task`, `missing`,
/// `categorical` or `weights`. The target is named `y`, or by that table's `target`.
///
/// A model that cannot be fitted, as on separated classes, is no error. It has a warning among the results,
/// and no predictor.
///
/// ```
/// use runexp::ndarray::{Array, array};
///
/// let x = Array::from_shape_fn((40, 2), |(i, j)| ((i * (j + 3)) % 11) as f64);
/// let y = x.dot(&array![2.0, -1.0]) + 5.0;
/// let results = runexp::fit("[[model]]\npenalty = 'l1'", x.view(), y.view(), Default::default())?;
///
/// let lasso = results.predictor(None, Some("lasso"))?;
/// let predicted = lasso.predict(array![[1.0, 1.0]].view())?.values;
/// assert!((predicted[(0, 0)] - 6.0).abs() < 0.01);
/// # Ok::<(), runexp::Error>(())
/// ```
pub fn fit<'a>(
    spec: &str,
    features: impl Into<Features<'a>>,
    target: ArrayView1<'_, f64>,
    options: Options<'_>,
) -> Result<Results> {
    let (experiment, features) = (Experiment::for_arrays(spec)?, features.into());
    let plan = Plan::loading(&experiment, crate::default_memory(), |dataset, memory| {
        let Origin::File(source) = &dataset.origin else { unreachable!("arrays stand for a file") };
        features.dataset(target, source, &experiment.split_columns(), Allowance(memory))
    })?;
    crate::run(&plan, options)
}
