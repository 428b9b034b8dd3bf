//! A run stays within `--memory` or is refused, and its files stay in proportion.

use crate::support::*;
use crate::synthetic::{Data, Random};

#[test]
fn the_plan_counts_the_probabilities_of_many_classes() {
    let csv = Random::new(0)
        .csv("a,b,y", 20_000, |random, i| format!("{},{},c{}", random.normal(), random.normal(), i % 1000));
    let project = Project::with_data(csv);
    for kind in ["knn", "tree", "naive_bayes", "baseline"] {
        // The probabilities of all rows alone take 160 MB.
        project.write("spec.toml", format!("{DATA}[[model]]\nkind = '{kind}'"));
        project
            .runexp(&["plan", "spec.toml", "--memory", "100M"])
            .expect(2, &["needs about", "raise --memory"]);
    }
}

#[test]
fn neighbours_vote_alike_however_many_classes_there_are() {
    let csv = Random::new(1)
        .csv("a,b,y", 400, |random, i| format!("{},{},c{}", random.normal(), random.normal(), i % 8));
    let project = Project::with_data(csv);
    let scores = |ks: &str| {
        project
            .run(&format!("{DATA}[[model]]\nkind = 'knn'\nweighting = 'distance'\nk = {ks}"))
            .table("grid")
            .only("k", 9)
    };
    assert_eq!(scores("{ from = 1, to = 9 }").number("cv_log_loss"), scores("9").number("cv_log_loss"));
}

#[test]
fn what_no_estimate_covers_is_stopped_at_the_limit() {
    // Only the run finds out that this tree has a leaf, with 500 shares, for nearly every row.
    let csv = Random::new(2)
        .csv("a,b,y", 4000, |random, i| format!("{},{},c{}", random.normal(), random.normal(), i % 500));
    let project = Project::with_data(csv);
    project.write("spec.toml", format!("{DATA}[[model]]\nkind = 'tree'\nccp_alpha = {{ from = 0, to = 1e-7, step = 1e-9 }}\n[cv]\nfolds = 2"));
    project.runexp(&["plan", "spec.toml", "--memory", "200M"]).expect(0, &[]);
    project
        .runexp(&["spec.toml", "--memory", "200M"])
        .expect(2, &["more than the 200.00 MiB", "raise --memory"]);
}

#[test]
fn among_very_many_folds_only_the_chosen_candidate_is_listed() {
    let project = Project::with_data(Data::draw(0, 3000, 3, 0.3).csv());
    let run = project.run(&format!("{DATA}[[model]]\npenalty = 'l2'\n[cv]\nscheme = 'loo'"));
    let (folds, summary) = (run.table("folds"), run.table("summary"));
    assert_eq!(folds.numbers("alpha"), [summary.number("alpha"); 3000]);
    assert_close(mean(&folds.numbers("mse")), summary.number("cv_mse"), 1e-10);
}
