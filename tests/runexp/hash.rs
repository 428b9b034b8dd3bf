//! What the config hash covers. The golden values must never change: baselines and stored runs
//! are filed under them.

use crate::support::*;

const CSV: &str = "x,z,unused,y\n1,2,0,3\n2,1,0,5\n4,4,0,4\n0,3,0,9\n";
const SPEC: &str = "[[dataset]]\npath = 'data.csv'\ntarget = 'y'\ndrop = ['unused']\n[[model]]\npenalty = 'l1'\nalpha = [1, 0.1]\n[cv]\nfolds = 2\n";

#[test]
fn golden_hashes() {
    let project = Project::with_data(CSV);
    assert_eq!(project.hash(SPEC), "cfcd48c0ccc23bab");
    let rich = "seed = 7\nmetrics = ['r2', 'mae']\n[[dataset]]\ngenerator = 'polynomial'\ncoefficients = [1, -2, 0.5]\nsnr = 2\n\
        [features]\ndegree = { from = 1, to = 3 }\nscale = 'rms'\n[[model]]\nkind = 'baseline'\n[[model]]\npenalty = 'none'\neach = ['degree']\n\
        [[model]]\npenalty = 'elasticnet'\nalpha = { from = 1e-3, to = 7, count = 9 }\nconvention = 'glmnet'\nrefine = 1\n[[model]]\npenalty = 'l2'\n\
        [cv]\nrepeats = 2\nrule = 'one_se'\n[test]\nscheme = 'holdout'\n";
    assert_eq!(project.hash(rich), "7564e4f96112bc73");
}

#[test]
fn golden_splits() {
    let rows: String = (0..20).map(|i| format!("{i},{}\n", i * i)).collect();
    let project = Project::with_data(format!("x,y\n{rows}"));
    let run = project.run(&format!("seed = 1\n{DATA}[[model]]\nkind = 'baseline'\n[cv]\nfolds = 2\n[test]\nscheme = 'holdout'\n[report]\nsplits = true"));
    let held_out = run.table("splits").only("role", "test").texts("row").join(" ");
    assert_eq!(
        format!("{held_out}; {:.3?}", run.table("folds").numbers("mae")),
        "3 12 14 15; [106.562, 97.156]"
    );
}

#[test]
fn only_what_decides_the_numbers_changes_the_hash() {
    let project = Project::with_data(CSV);
    let hash = project.hash(SPEC);
    project.write("elsewhere/moved.csv", "y;x;z\r\n3.0;1;2\r\n5;2;1\r\n4;4;4\r\n9;0;3e0\r\n");
    let respelt = "# A comment\nname = 'other'\ndescription = 'words'\nseed = 0\nmetrics = ['mse', 'mae', 'r2']\n\
        [cv]\nrule = 'best'\nfolds = 2\nscheme = 'kfold'\n[report]\npaths = true\n[check]\nrtol = 0.1\n\
        [[model]]\nalpha = { from = 1.0, to = 0.1, count = 2 }\npenalty = 'lasso'\nname = 'mine'\ntol = 1e-8\nfeatures = { degree = [1] }\n\
        [[dataset]]\ntarget = 'y'\ncolumns = ['x', 'z']\ntask = 'regression'\npath = 'elsewhere/moved.csv'";
    assert_eq!(project.hash(&respelt.replace('\n', "\r\n")), hash);

    let mut hashes = vec![hash];
    for (old, new) in [
        ("[[dataset]]", "seed = 1\n[[dataset]]"),
        ("[[dataset]]", "metrics = ['mae']\n[[dataset]]"),
        ("0.1", "0.2"),
        ("'l1'", "'l2'"),
        ("= 2", "= 3"),
        ("['unused']", "[]"),
        ("[cv]", "tol = 1e-6\n[cv]"),
        ("[cv]", "[features]\nscale = 'none'\n[cv]"),
    ] {
        hashes.push(project.hash(&SPEC.replace(old, new)));
    }
    project.write("data.csv", CSV.replace(",9", ",9.000000000000002"));
    hashes.push(project.hash(SPEC));
    assert_eq!(hashes.iter().collect::<std::collections::HashSet<_>>().len(), hashes.len());
}

#[test]
fn a_range_is_the_list_that_one_would_write() {
    let project = Project::new();
    let hash = |rho: &str, alpha: &str| {
        let data = format!("[[dataset]]\ngenerator = 'linear'\nfeatures = 2\nrho = {rho}");
        project.hash(&format!("{data}\n[[model]]\npenalty = 'l2'\nalpha = {alpha}"))
    };
    let hundredths: Vec<String> = (0..=1000).rev().map(|i| format!("{i}e-2")).collect();
    assert_eq!(
        hash("{ from = -0.3, to = 0.1, step = 0.1 }", "{ from = 10, to = 0, step = 0.01 }"),
        hash("[-0.3, -0.2, -0.1, 0, 0.1]", &format!("[{}]", hundredths.join(", ")))
    );
}
