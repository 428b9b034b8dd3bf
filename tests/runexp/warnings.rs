//! A warning speaks once, and only when it matters.

use crate::support::*;
use crate::synthetic::{Data, Random};

#[test]
fn one_cause_gives_one_warning() {
    let printed = Project::new()
        .runexp(&[repository("experiments/polynomial.toml").to_str().unwrap(), "--json"])
        .json();
    let dominant: Vec<_> = printed["warnings"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|warning| warning["kind"] == "dominant_row")
        .collect();
    assert_eq!((dominant.len(), dominant[0]["other_models"].as_array().unwrap().len()), (1, 4));

    let mut data = Data::draw(0, 50, 2, 0.0);
    data.columns.push(data.columns[0].clone());
    let twice = "[[model]]\npenalty = 'none'\n".repeat(2);
    let warned = Project::with_data(data.csv())
        .attempt(&format!("{DATA}{twice}"))
        .expect(0, &["data/ols, ols-2: the 3 terms"]);
    assert_eq!(warned.stderr.matches("warning").count(), 1);
}

#[test]
fn only_a_copy_of_a_leading_term_is_named() {
    let attempt = |copied: &str| {
        // One odd row has rare levels in two columns, and the lasso fits it with either.
        let csv = Random::new(0).csv("size,noise,copy,roof,wall,y", 400, |random, i| {
            let [size, noise, error] = [(); 3].map(|()| random.normal());
            let copy = if copied == "size" { 2.0 * size + 8.0 } else { noise };
            let (rare, odd) = (
                if i == 9 { "rare" } else { ["a", "b"][i % 2] },
                if i == 9 { "odd" } else { ["c", "d", "e"][i % 3] },
            );
            format!("{size},{noise},{copy},{rare},{odd},{}", 10.0 * size + error + 5.0 * f64::from(i == 9))
        });
        Project::with_data(csv).attempt(&format!("{DATA}[[model]]\npenalty = 'l1'\nalpha = 0.001"))
    };
    attempt("size").expect(0, &["as well use", "`size`", "`copy`"]);
    assert_eq!(attempt("noise").expect(0, &[]).stderr, "");
}

#[test]
fn a_default_grid_grows_and_a_written_one_warns() {
    // A weak signal wants many neighbours, and an exact one a deep tree.
    let weak = Random::new(1)
        .csv("x,y", 2000, |random, i| format!("{},{}", i % 997, (i % 997) as f64 / 1000.0 + random.normal()));
    let exact = Random::new(1).csv("x,y", 3000, |_, i| format!("{},{}", i % 300, (i % 300).pow(3) % 101));
    for (csv, kind, key, last) in [(weak, "knn", "k", 30.0), (exact, "tree", "max_depth", 12.0)] {
        let (project, spec) = (Project::with_data(csv), format!("{DATA}[[model]]\nkind = '{kind}'\n"));
        let grown = project.run(&spec);
        assert!(
            grown.table("summary").number(key) > last && !grown.warnings().contains(&"grid_edge"),
            "{kind}"
        );
        let stored = std::fs::read_to_string(grown.folder.join("spec.toml")).unwrap();
        assert_eq!(project.hash(&stored), grown.printed["hash"]);
        let written = project.run(&format!("{spec}{key} = {{ from = 1, to = {last} }}"));
        assert!(
            written.warnings().contains(&"grid_edge") && written.printed["hash"] != grown.printed["hash"]
        );
    }
}
