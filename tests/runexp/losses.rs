//! Counts, amounts, robust fits and the penalties beyond the elastic net, as a user meets them.

use crate::support::*;
use crate::synthetic::{Data, Random};

const POISSON: &str = "[[model]]\nname = 'm'\nloss = 'poisson'\n";

/// Columns `x`, `zone`, `kind`, `years` and `y`. `edit` may change a row's last two.
fn policies(rows: usize, edit: impl Fn(usize, usize, [f64; 2]) -> [f64; 2]) -> Project {
    Project::with_data(Random::new(0).csv("x,zone,kind,years,y", rows, |random, i| {
        let (x, zone, kind, years) =
            (random.normal(), random.below(20), random.below(16), 0.5 + (i % 4) as f64);
        let claims = (years * (0.3 * x + 0.05 * zone as f64 + 0.5 * random.normal()).exp()).floor();
        let [years, claims] = edit(i, zone, [years, claims]);
        format!("{},z{zone},k{kind},{years},{claims}", x + 50.0)
    }))
}

#[test]
fn a_bad_row_is_named() {
    let spec = |model: &str| format!("{DATA}exposure = 'years'\n{model}penalty = 'l1'");
    let with =
        |bad: [f64; 2]| policies(60, move |i, _, row| if i == 41 { bad } else { [row[0], row[1] + 1.0] });
    with([1.0, -2.0]).attempt(&spec(POISSON)).expect(2, &["never negative", "data row 42 has -2"]);
    with([0.0, 1.0]).attempt(&spec(POISSON)).expect(2, &["line 43, column `years`", "must be above 0"]);
    with([1.0, 0.0])
        .attempt(&spec("[[model]]\nloss = 'gamma'\n"))
        .expect(2, &["always positive", "data row 42 has 0"]);
    with([1.0, 1.0]).attempt(&spec("[[model]]\n")).expect(2, &["cannot honour `exposure`"]);
}

#[test]
fn a_level_without_counts_is_named_when_nothing_holds_it_back() {
    for empty in [0, 7] {
        let project =
            policies(900, |_, zone, [years, claims]| [years, if zone == empty { 0.0 } else { claims }]);
        let (spec, level) = (
            format!("{DATA}exposure = 'years'\n[cv]\nfolds = 3\n{POISSON}"),
            format!("along `zone=z{empty}`"),
        );
        project.attempt(&format!("{spec}penalty = 'none'")).expect(3, &[&level]);
        project.attempt(&format!("{spec}penalty = 'mcp'")).expect(0, &[&level]);
        assert!(!project.run(&format!("{spec}penalty = 'l1'")).warnings().contains(&"separation"));
    }
}

#[test]
fn a_pair_without_a_solver_is_refused_at_once() {
    for (keys, phrase) in
        [("penalty = 'mcp'", "`penalty = \"mcp\"`"), ("penalty = 'l1'\npositive = true", "`positive`")]
    {
        Project::new()
            .attempt(&format!("{DATA}[[model]]\nloss = 'quantile'\n{keys}"))
            .expect(2, &["no solver fits", phrase]);
    }
}

#[test]
fn many_rows_of_categories_give_what_their_indicators_give() {
    let project = policies(12_000, |_, _, row| row);
    let table = Table::parse(&project.read("data.csv"));
    let mut columns = vec![table.numbers("years"), table.numbers("x")];
    for (name, prefix, levels) in [("zone", 'z', 20), ("kind", 'k', 16)] {
        let indicator = |level: usize| {
            table.texts(name).iter().map(|&own| f64::from(own == format!("{prefix}{level}"))).collect()
        };
        columns.extend((0..levels).map(indicator));
    }
    let dense = Project::with_data(Data { columns, y: table.numbers("y") }.csv());
    for keys in [
        "penalty = 'l2'",
        "penalty = 'elasticnet'\nalpha = [0.1, 0.01, 1e-4, 0]",
        "penalty = 'scad'\nalpha = [0.3, 0.1]",
    ] {
        let [compressed, dense] = [(&project, "years"), (&dense, "x0")].map(|(project, years)| {
            project
                .run(&format!("{DATA}exposure = '{years}'\n[cv]\nfolds = 3\n{POISSON}{keys}"))
                .table("grid")
        });
        for column in ["alpha", "cv_poisson_deviance"] {
            assert_all_close(&compressed.numbers(column), &dense.numbers(column), 1e-7);
        }
    }
}

#[test]
fn a_category_is_kept_or_dropped_whole() {
    let project = policies(500, |_, _, row| row);
    let run =
        project.run(&format!("{DATA}exposure = 'years'\n[report]\npaths = true\n{POISSON}penalty = 'group'"));
    let (paths, mut seen) = (run.table("paths"), std::collections::BTreeSet::new());
    for alpha in run.table("grid").texts("alpha") {
        let own = paths.only("alpha", alpha);
        seen.insert(
            ["zone=", "kind="]
                .map(|name| own.texts("term").iter().filter(|term| term.starts_with(name)).count()),
        );
    }
    assert_eq!(seen, [[0, 0], [20, 0], [20, 16]].into());
}

#[test]
fn a_fold_learns_its_adaptive_weights_and_delta_from_its_own_rows() {
    let data = Data::draw(4, 90, 12, 0.5);
    for keys in ["adaptive = 1", "loss = 'huber'", "loss = 'huber'\nadaptive = 2"] {
        let model =
            format!("metrics = ['mse']\n{DATA}[[model]]\nname = 'm'\npenalty = 'l1'\nalpha = 0.02\n{keys}\n");
        let project = Project::with_data(data.csv_with_folds(3));
        let folds = project.run(&format!("{model}[cv]\nscheme = 'column'\ncolumn = 'fold'"));
        let alone = Project::with_data(data.rows(|i| i % 3 != 1).csv()).run(&model).coefficients("m");
        assert_close(
            folds.table("folds").only("fold", 1).number("mse"),
            data.rows(|i| i % 3 == 1).mse(&alone),
            1e-6,
        );
    }
}

#[test]
fn counts_are_stored_checked_and_predicted_for_new_exposures() {
    let project = policies(300, |_, _, row| row);
    project.run(&format!("{DATA}exposure = 'years'\n{POISSON}penalty = 'l1'\nbounds = {{ x = [0, inf] }}"));
    project.runexp(&["accept", "spec.toml"]).expect(0, &[]);
    project.runexp(&["check", "spec.toml"]).expect(0, &["ok"]);
    project.write("new.csv", "x,zone,kind,years\n40,z1,k1,1\n40,z1,k1,2.5\n");
    let means = Table::parse(&project.runexp(&["predict", "spec", "new.csv"]).expect(0, &[]).stdout)
        .numbers("prediction");
    assert!(means[0] > 0.0);
    assert_close(means[1], 2.5 * means[0], 1e-12);
    project.write("new.csv", "x,zone,kind\n40,z1,k1\n");
    project.runexp(&["predict", "spec", "new.csv"]).expect(2, &["years"]);
}

#[test]
fn each_quantile_is_a_model_that_has_its_share_of_rows_below_it() {
    let data = Data::draw(5, 400, 3, 0.0);
    let project = Project::with_data(data.csv());
    let run = project.run(&format!(
        "{DATA}[[model]]\nname = 'q'\nloss = 'quantile'\nquantile = [0.1, 0.75]\npenalty = 'none'"
    ));
    for quantile in [0.1, 0.75] {
        let residuals = data.residuals(&run.coefficients(&format!("q[quantile={quantile}]")));
        let below =
            |limit: f64| residuals.iter().filter(|&&residual| residual < limit).count() as f64 / 400.0;
        assert!(below(-1e-6) <= quantile && quantile <= below(1e-6));
    }
}

#[test]
fn simulated_counts_and_times_follow_their_coefficients() {
    for (dataset, model) in
        [("distribution = 'poisson'", "loss = 'poisson'"), ("task = 'survival'", "kind = 'cox'")]
    {
        let project = Project::new();
        let run = project.run(&format!(
            "[[dataset]]\ngenerator = 'linear'\ncoefficients = [0.6, 0, -0.3]\nrows = 20000\n{dataset}\n[cv]\nscheme = 'none'\n[[model]]\nname = 'm'\n{model}\npenalty = 'none'"
        ));
        assert_all_close(run.coefficients("m").last_chunk::<3>().unwrap(), &[0.6, 0.0, -0.3], 0.05);
    }
}

#[test]
fn init_offers_the_loss_that_suits_the_target() {
    let targets: [fn(f64) -> f64; 3] = [|z| z.exp().floor(), |z| 100.0 * z.exp(), |z| 9.0 + z];
    for (target, loss) in targets.into_iter().zip([Some("poisson"), Some("gamma"), None]) {
        let project = Project::with_data(Random::new(1).csv("x,y", 200, |random, _| {
            let x = random.normal();
            format!("{x},{}", target(0.7 * x + 0.8 * random.normal()))
        }));
        let spec = project.runexp(&["init", "data.csv", "--target", "y"]).expect(0, &[]).stdout;
        assert_eq!(
            ["poisson", "gamma"].into_iter().find(|own| spec.contains(&format!("loss = \"{own}\""))),
            loss
        );
        assert!(
            project
                .run(&spec)
                .table("summary")
                .texts("model")
                .iter()
                .any(|name| name.starts_with(loss.unwrap_or("lasso")))
        );
    }
}

#[test]
fn models_are_ranked_only_on_what_can_judge_them_all() {
    let (project, test) = (policies(200, |_, _, row| row), "[cv]\nscheme = 'none'\n[test]\nfolds = 4\n");
    let poisson =
        format!("{DATA}columns = ['x']\n{test}[[model]]\nkind = 'baseline'\n{POISSON}penalty = 'none'\n");
    project.attempt(&poisson).expect(0, &["* best test_poisson_deviance"]);
    project
        .attempt(&format!("{poisson}[[model]]\npenalty = 'none'"))
        .expect(0, &["* best test_mse", "test_poisson_deviance"]);
    let quantiles = format!(
        "metrics = ['pinball']\n{DATA}{test}[[model]]\nloss = 'quantile'\nquantile = [0.5, 0.9]\npenalty = 'none'"
    );
    assert!(!project.attempt(&quantiles).expect(0, &["test_pinball"]).stdout.contains('*'));
}
