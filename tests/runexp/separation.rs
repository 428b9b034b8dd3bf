//! When a logistic fit has no optimum, the terms that separate the classes are named.

use crate::support::*;
use crate::synthetic::{Data, classified};

/// The data, with a further column `zone` whose level is `zone(row, class)`.
fn with_zones(data: &Data, zone: impl Fn(usize, f64) -> &'static str) -> Project {
    let zones = ["zone"].into_iter().chain(data.y.iter().enumerate().map(|(i, &class)| zone(i, class)));
    Project::with_data(
        data.csv().lines().zip(zones).map(|(line, zone)| format!("{line},{zone}\n")).collect::<String>(),
    )
}

fn noise(rows: usize, width: usize, classes: usize) -> Data {
    Data { y: (0..rows).map(|i| (i / 2 % classes) as f64).collect(), ..Data::draw(0, rows, width, 0.0) }
}

/// Both the warning and the error must have the phrase.
#[track_caller]
fn assert_blames(project: &Project, keys: &str, phrase: &str) {
    let spec =
        format!("{DATA}task = 'classification'\n[[model]]\nkind = 'logistic'\n{keys}\n[cv]\nfolds = 3");
    let stderr = project.attempt(&spec).expect(3, &[]).stderr;
    assert_eq!(stderr.matches(&format!("separation of the classes by {phrase}")).count(), 2, "{stderr}");
}

#[test]
fn a_rare_level_is_named_even_if_it_is_the_reference() {
    for (classes, rare) in [(2, "rare"), (2, "alpine"), (3, "rare"), (3, "alpine")] {
        // With three classes, the level has rows of two.
        let zone = |i: usize, class| if i < 30 && class != 0.0 { rare } else { ["east", "west"][i % 2] };
        let project = with_zones(&noise(300, 3, classes), zone);
        assert_blames(&project, "penalty = 'none'", &format!("`zone={rare}` on"));
    }
}

#[test]
fn every_unpenalised_level_that_separates_is_named() {
    let zone = |i: usize, class: f64| {
        if i < 24 { ["north", "south"][class as usize] } else { ["east", "west"][i % 2] }
    };
    let project = with_zones(&noise(300, 3, 2), zone);
    assert_blames(&project, "penalty = 'none'", "each of `zone=north`, `zone=south` on");
    let keys = "penalty = 'l1'\nalpha = 0.01\npenalty_factor = { 'zone=south' = 0, x0 = 0 }";
    assert_blames(&project, keys, "`zone=south` on");
    // So large that the folds go in step.
    assert_blames(&with_zones(&noise(9000, 45, 2), zone), keys, "`zone=south` on");
}

#[test]
fn a_number_or_a_combination_is_named_without_the_bystanders() {
    let blames = |width, score: &dyn Fn(&[f64]) -> f64, phrase| {
        let mut data = Data::draw(1, 300, width, 0.0);
        data.y = (0..300)
            .map(|i| score(&data.columns.iter().map(|column| column[i]).collect::<Vec<_>>()))
            .collect();
        assert_blames(&Project::with_data(classified(data, 2).csv()), "penalty = 'none'", phrase);
    };
    blames(12, &|x| x[7], "`x7` on");
    blames(12, &|x| x[2] - 0.3 * x[10], "`x2`, `x10` together");
    blames(20, &|x| x.iter().sum(), "many terms together, led by `x");
}
