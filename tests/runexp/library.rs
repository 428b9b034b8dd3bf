//! The library on arrays in memory.

use std::time::{Duration, Instant};

use ndarray::{Array1, Array2, ShapeBuilder, s};
use runexp::{Cancellation, Error, Features, Options, Report, Results};

use crate::support::*;
use crate::synthetic::{Data, classified};

/// In column-major order, unlike a file.
fn arrays(data: &Data) -> (Array2<f64>, Array1<f64>) {
    let x = Array2::from_shape_vec((data.y.len(), data.columns.len()).f(), data.columns.concat());
    (x.unwrap(), Array1::from(data.y.clone()))
}

fn names(data: &Data) -> Vec<String> {
    (0..data.columns.len()).map(|j| format!("x{j}")).collect()
}

/// The results outlive the arrays and the spec.
fn fit(spec: String, data: &Data) -> Results {
    let (x, y) = arrays(data);
    runexp::fit(&spec, Features::named(x.view(), names(data)), y.view(), Options::default()).unwrap()
}

#[test]
fn arrays_give_what_the_same_table_in_a_file_gives() {
    let mut data = Data::draw(1, 90, 5, 0.4);
    data.columns[2].iter_mut().step_by(9).for_each(|value| *value = f64::NAN);
    data.columns[3] = (0..90).map(|i| f64::from(i % 3)).collect();
    data.columns[4] = (0..90).map(|i| f64::from(1 + i % 4)).collect();
    let keys = "missing = 'impute'\ncategorical = ['x3']\nweights = 'x4'\n";
    for (data, model, columns) in [
        (data.clone(), "[[model]]\npenalty = 'l1'", &["prediction"][..]),
        (classified(data, 3), "task = 'classification'\n[[model]]\nkind = 'knn'", &["p_0", "p_1", "p_2"]),
    ] {
        let project = Project::with_data(data.csv());
        let run = project.run(&format!("{DATA}{keys}{model}"));
        let results = fit(format!("[[dataset]]\n{keys}{model}"), &data);
        let (report, stored) = (Report::new(&results), Report::open(&run.folder).unwrap());
        assert_eq!(report.hash, stored.hash);
        assert_eq!(serde_json::json!(report.grid), serde_json::json!(stored.grid));

        let printed = project.runexp(&["predict", run.folder.to_str().unwrap(), "data.csv"]).expect(0, &[]);
        let (x, model) = (arrays(&data).0, results.predictor(None, None).unwrap());
        let by_name = model.predict(Features::named(x.view(), names(&data))).unwrap().values;
        assert_eq!(by_name, model.predict(x.slice(s![.., ..4])).unwrap().values);
        for (k, column) in columns.iter().enumerate() {
            assert_eq!(by_name.column(k).to_vec(), Table::parse(&printed.stdout).numbers(column));
        }
    }
}

#[test]
fn bad_arrays_are_refused_with_their_place() {
    const LASSO: &str = "[[model]]\npenalty = 'l1'";
    let (x, y) = arrays(&Data::draw(2, 30, 3, 0.0));
    let with = |value: f64| Array2::from_shape_fn((30, 3), |at| if at == (6, 1) { value } else { x[at] });
    let refusal = |spec: &str, x: &Array2<f64>, rows: usize| {
        runexp::fit(spec, x.view(), y.slice(s![..rows]), Options::default()).err().unwrap().to_string()
    };
    let model =
        runexp::fit(LASSO, x.view(), y.view(), Options::default()).unwrap().predictor(None, None).unwrap();
    for (message, phrase) in [
        (refusal(LASSO, &with(f64::NAN), 30), "row 7, column `x2`"),
        (refusal(LASSO, &with(f64::INFINITY), 30), "row 7, column `x2`"),
        (refusal(LASSO, &x, 29), "30 rows, but the target has 29"),
        (refusal(LASSO, &Array2::zeros((0, 3)), 0), "no rows"),
        (refusal(&format!("{DATA}{LASSO}"), &x, 30), "without a `path`"),
        (model.predict(with(f64::NAN).view()).unwrap_err().to_string(), "row 7, column `x2`"),
        (model.predict(x.slice(s![.., ..2])).unwrap_err().to_string(), "2 columns, but 3 are expected"),
        (
            model.predict(runexp::Features::named(x.view(), ["x1"])).unwrap_err().to_string(),
            "a name for each",
        ),
        (
            model.predict(runexp::Features::named(x.view(), ["x1", "x2", "z"])).unwrap_err().to_string(),
            "named `x3`",
        ),
    ] {
        assert!(message.contains(phrase), "{message}");
    }
}

#[test]
fn a_run_that_would_take_hours_can_be_cancelled() {
    let (x, y) = arrays(&Data::draw(3, 300, 200, 0.5));
    for model in [
        "kind = 'mlp'\nepochs = 10000000",
        "kind = 'subset'\nsize = 4\n[cv]\nrepeats = 1000",
        "penalty = 'l1'\nloss = 'absolute'\n[cv]\nrepeats = 1000",
    ] {
        let (cancellation, started) = (Cancellation::default(), Instant::now());
        let canceller = cancellation.clone();
        std::thread::spawn(move || {
            std::thread::sleep(Duration::from_millis(300));
            canceller.cancel();
        });
        let options = Options { cancellation: Some(&cancellation), ..Options::default() };
        let outcome = runexp::fit(&format!("[[model]]\n{model}"), x.view(), y.view(), options);
        assert!(matches!(outcome, Err(Error::Cancelled)) && started.elapsed().as_secs() < 60, "{model}");
    }
}
