//! The feature steps: what they may learn from, what they refuse, and what `predict` does with them.

use crate::support::*;
use crate::synthetic::Data;

const SPLIT: &str = "scheme = 'column'\ncolumn = 'fold'\nholdout = 0";

/// The first row of fold 0 stays as it is. If the others `are_changed`, all their cells are.
fn table(are_changed: bool) -> String {
    let data = Data::draw(3, 240, 3, 0.5);
    let line = |i: usize| {
        let is_changed = are_changed && i > 0 && i.is_multiple_of(4);
        let [a, b, c, y] = [&data.columns[0], &data.columns[1], &data.columns[2], &data.y]
            .map(|own| if is_changed { 1.5 * own[i] + 1.0 } else { own[i] });
        let (b, town) = (
            if i % 9 == 1 { String::new() } else { b.to_string() },
            if is_changed { 12 } else { (i * i / 7 % 150).isqrt() },
        );
        format!("{},{b},{c},t{town},{},{}\n", a.exp(), (y / 4.0).exp(), i % 4)
    };
    format!("a,b,c,town,y,fold\n{}", (0..240).map(line).collect::<String>())
}

const LEARNERS: [&str; 9] = [
    "penalty = 'ridge'\nalpha = 1\nfeatures.min_level = 12",
    "penalty = 'none'\nfeatures.transform = 'yeo_johnson'",
    "penalty = 'lasso'\nalpha = 0.01\nfeatures.splines = 4",
    "penalty = 'lasso'\nalpha = 0.01\nloss = 'gamma'\nfeatures = { splines = 3, products = [['a', 'town']] }",
    "penalty = 'none'\nfeatures.pca = 3\ntarget_transform = 'log'",
    "kind = 'knn'\nk = 4\nfeatures.pca = 2",
    "kind = 'pls'\ncomponents = 2",
    "kind = 'forest'\ntrees = 30",
    "kind = 'boosting'\ntrees = 30\nmin_samples_leaf = 5\nsubsample = 0.8\nmax_features = 2",
];

fn spec(model: &str, splits: &str) -> String {
    format!("{DATA}missing = 'indicate'\n[[model]]\n{model}\n{splits}")
}

#[test]
fn held_out_rows_teach_nothing() {
    for model in LEARNERS {
        // With `refit = false`, the final model is the fit within the fold.
        for splits in [format!("[cv]\n{SPLIT}\nrefit = false"), format!("[test]\n{SPLIT}")] {
            let [before, after] = [false, true].map(|are_changed| {
                let project = Project::with_data(table(are_changed));
                project.write("new.csv", table(false));
                project.run(&spec(model, &splits));
                Table::parse(&project.runexp(&["predict", "spec", "new.csv"]).expect(0, &[]).stdout)
                    .numbers("prediction")
            });
            assert!(sample_sd(&before) > 0.1, "{model}");
            assert_all_close(&after, &before, 1e-11);
        }
    }
}

#[test]
fn a_fold_scores_as_a_test_on_its_rows_and_a_stored_model_predicts_the_same() {
    for model in LEARNERS {
        let project = Project::with_data(table(false));
        let folds = project.run(&spec(model, "[cv]\nscheme = 'column'\ncolumn = 'fold'"));
        let in_fold = folds.table("folds").numbers("mse")[0];
        let run = project.run(&spec(model, &format!("[test]\n{SPLIT}\n[report]\npredictions = true")));
        assert_close(in_fold, run.table("summary").number("test_mse"), 1e-6);
        let stored = Table::parse(&project.runexp(&["predict", "spec", "data.csv"]).expect(0, &[]).stdout);
        let stored: Vec<f64> = stored.numbers("prediction").into_iter().step_by(4).collect();
        assert_all_close(&stored, &run.table("predictions").numbers("prediction"), 1e-12);
    }
}

#[test]
fn terms_are_named_for_their_steps() {
    let project = Project::with_data(table(false).replace(",t1", ",t0").replace(",t9", ",t0"));
    let features = "features = { transform = { a = 'log' }, splines = 2, expand = ['a'], min_level = 25, products = [['c', 'town']] }";
    let (model, folds) =
        (format!("penalty = 'ridge'\n{features}"), "[cv]\nscheme = 'column'\ncolumn = 'fold'");
    let coefficients = project.run(&spec(&model, folds)).table("coefficients");
    for term in ["ns(log(a))2", "b", "b=(missing)", "town=(other)", "c*town=t0", "c*town=(other)"] {
        assert_ne!(coefficients.only("term", term).number("estimate"), 0.0, "{term}");
    }
    assert_eq!(coefficients.only("term", "town=t2").number("estimate"), 0.0);
    project.write("new.csv", "a,b,c,town\n1,1,1,t2\n1,1,1,elsewhere\n1,1,1,t0\n");
    let found = Table::parse(
        &project
            .runexp(&["predict", "spec", "new.csv"])
            .expect(0, &["elsewhere", "pooled rare levels"])
            .stdout,
    )
    .numbers("prediction");
    assert!(found[0] == found[1] && found[0] != found[2]);
}

#[test]
fn a_column_with_few_values_gets_a_smaller_spline() {
    let rows: String =
        (0..60).map(|i| format!("{},{},7,{}\n", i % 2, i % 3, i % 2 + (i % 3) * (i % 3))).collect();
    let project = Project::with_data(format!("flag,level,same,y\n{rows}"));
    let run = project.run(&format!("{DATA}[[model]]\npenalty = 'none'\nfeatures.splines = 5"));
    assert_eq!(run.table("summary").number("nonzero"), 3.0);
    assert!(run.table("summary").number("cv_mse") < 1e-20);
}

#[test]
fn a_step_that_cannot_apply_names_the_row_and_the_remedy() {
    let project = Project::with_data("a,b,town,y\n1,2,p,1\n2,-3,q,0\n0,4,p,3\n3,5,q,4\n");
    for (keys, phrases) in [
        ("features.transform.a = 'log'", &["data row 3 of `a`", "not 0", "\"log1p\""][..]),
        ("features.transform = 'sqrt'", &["data row 2 of `b`", "\"yeo_johnson\""]),
        ("target_transform = 'log'", &["data row 2 of `y`", "\"log1p\""]),
        ("target_transform = 'sqrt'\nloss = 'poisson'", &["log link already"]),
        ("features.transform.town = 'log'", &["`town` is a category"]),
        ("features.transform = 'cube'", &["cube", "yeo_johnson"]),
        ("features = { degree = 2, splines = 3 }", &["cannot both be given"]),
        ("features.products = [['a']]", &["two or more different columns"]),
        ("features.products = [['a', 'twon']]", &["did you mean `town`?"]),
        ("features.products = ['a', 'town']", &["a list of lists"]),
        ("features.transform.y = 'log'", &["`y` is the target", "`target_transform`"]),
        ("features.products = [['a', 'y']]", &["`y` is the target"]),
        ("features.pca = 4", &["only 3 terms"]),
    ] {
        project
            .attempt(&format!("{DATA}[[model]]\npenalty = 'ridge'\n{keys}\n[cv]\nfolds = 2"))
            .expect(2, phrases);
    }
    project
        .run(&format!("{DATA}[[model]]\npenalty = 'ridge'\nfeatures.transform.a = 'log1p'\n[cv]\nfolds = 2"));
    project.write("new.csv", "a,b,town\n1,1,p\n-2,1,p\n");
    project.runexp(&["predict", "spec", "new.csv"]).expect(2, &["line 3", "`a`", "above -1"]);
}

#[test]
fn keys_that_do_nothing_leave_the_hash_alone() {
    let project = Project::with_data(table(false));
    let hash = |keys: &str| project.hash(&spec(&format!("penalty = 'ridge'\n{keys}"), ""));
    assert_eq!(
        hash(""),
        hash("features = { splines = 1, min_level = [1], products = [], transform = 'none' }")
    );
    let keys = [
        "",
        "features.splines = 2",
        "features.min_level = 2",
        "features.pca = 2",
        "features.transform.a = 'log'",
        "target_transform = 'log'",
    ];
    assert_eq!(keys.map(hash).into_iter().collect::<std::collections::BTreeSet<_>>().len(), keys.len());
}

/// From Monday, 1 January 2024, which is day 19,723. The target is 0.5 a day, and 3 more on Sundays.
fn dated(spell: impl Fn(usize, usize) -> String) -> String {
    let line = |day: usize| {
        format!(
            "{},{}\n",
            spell(1 + day / 31, 1 + day % 31),
            day as f64 / 2.0 + f64::from(day % 7 == 6) * 3.0
        )
    };
    format!("sold,y\n{}", (0..60).map(line).collect::<String>())
}

#[test]
fn dates_give_the_same_parts_however_they_are_written() {
    let spec = format!("{DATA}dates = ['sold']\n[[model]]\npenalty = 'none'");
    let spellings: [fn(usize, usize) -> String; 6] = [
        |month, day| format!("2024-{month:02}-{day:02}"),
        |month, day| format!("2024-{month:02}-{day:02}T00:00:00Z"),
        |month, day| format!("2024{month:02}{day:02}"),
        |month, day| format!("{day}.{month}.24"),
        |month, day| format!("{month}/{day}/2024"),
        |month, day| format!("{day} {} 2024", ["Jan", "February"][month - 1]),
    ];
    for spell in spellings {
        let project = Project::with_data(dated(spell));
        let table = project.run(&spec).table("coefficients");
        assert_eq!(table.texts("term")[..4], ["(intercept)", "sold.time", "sold.month=2", "sold.weekday=2"]);
        assert_all_close(
            &table.numbers("estimate"),
            &[-19_723.0 / 2.0, 0.5, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 3.0],
            1e-10,
        );
        project.write("new.csv", format!("id,sold\n1,{}\n2,2025-01-06\n", spell(2, 4)));
        let found = Table::parse(&project.runexp(&["predict", "spec", "new.csv"]).expect(0, &[]).stdout);
        assert_all_close(&found.numbers("prediction"), &[20.0, 185.5], 1e-9);
    }
}

#[test]
fn a_date_can_order_the_splits_too() {
    let project = Project::with_data(dated(|month, day| format!("2024-{month}-{day} {}:30", day % 2)));
    let test = "[test]\nscheme = 'time_series'\norder = 'sold'\nfolds = 2\n[cv]\nfolds = 2";
    let run = project.run(&format!("{DATA}dates = ['sold']\n[[model]]\npenalty = 'ridge'\n{test}"));
    assert!(run.table("coefficients").texts("term").contains(&"sold.hour=1"));
}

#[test]
fn a_doubtful_date_is_refused() {
    for (cells, phrases) in [
        (["2024-02-28", "2024-02-30", "2024-03-01"], ["line 3", "`2024-02-30` is not a date"]),
        (["1/1/24", "1/2/24", "2/1/24"], ["line 3", "the day or the month first"]),
        (["13/1/24", "14/1/24", "1/15/24"], ["line 4", "the other way round"]),
    ] {
        let project =
            Project::with_data(format!("sold,y\n{}", cells.map(|cell| format!("{cell},1.5\n")).concat()));
        project.attempt(&format!("{DATA}dates = ['sold']\n[[model]]\npenalty = 'ridge'")).expect(2, &phrases);
        project.attempt(&format!("{DATA}[[model]]\npenalty = 'ridge'")).expect(2, &["`dates`"]);
    }
}
