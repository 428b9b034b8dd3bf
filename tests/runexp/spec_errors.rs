//! A wrong spec is refused before any work, with its line and a remedy.

use crate::support::*;
use crate::synthetic::Data;

const LASSO: &str = "[[model]]\npenalty = 'l1'\n";

fn project() -> Project {
    Project::with_data(Data::draw(0, 12, 50, 0.0).csv())
}

#[test]
fn mistakes_show_their_line_and_the_fix() {
    let project = project();
    // The dataset takes lines 1 to 3.
    let cases: [(&str, &[&str]); 24] = [
        ("[[model]]\npenalty = 'l1'\nalpah = 1", &["spec.toml:6", "alpah = 1", "did you mean `alpha`?"]),
        ("[[model]]\npenalty = 'laso'", &["spec.toml:5", "did you mean `lasso`?"]),
        ("[[model]]\npenalty = 'l2'\nl1_ratio = 0.5", &["spec.toml:6", "no effect", "elasticnet"]),
        ("[[model]]\npenalty = 'none'\nalpha = 1", &["spec.toml:6", "no effect"]),
        ("[[model]]\nkind = 'baseline'\npenalty = 'l1'", &["spec.toml:6", "no effect"]),
        ("[[model]]\nname = 'a'", &["spec.toml:4", "needs a `penalty`"]),
        ("[[model]]\npenalty = 'l1'\ndegree = 3", &["spec.toml:6", "features"]),
        ("[[model]]\npenalty = 'l1'\nalpha = -1", &["spec.toml:6", "cannot be -1"]),
        ("[[model]]\npenalty = 'l1'\nalpha = [nan]", &["spec.toml:6", "cannot be NaN"]),
        ("[[model]]\npenalty = 'l1'\nalpha = '0.1'", &["spec.toml:6", "a number"]),
        (
            "[[model]]\npenalty = 'l1'\nalpha = { from = 0, to = 1, count = 5 }",
            &["spec.toml:6", "cannot include 0"],
        ),
        (
            "[[model]]\npenalty = 'l1'\nalpha = { from = 1, to = 2, cuont = 5 }",
            &["spec.toml:6", "did you mean `count`?"],
        ),
        (
            "[[model]]\npenalty = 'l1'\nalpha = { from = 1, to = 2, count = 1000000000 }",
            &["spec.toml:6", "more than"],
        ),
        ("[[model]]\npenalty = 'l1'\neach = ['degre']", &["spec.toml:6", "did you mean `degree`?"]),
        ("[[model]]\npenalty = 'l1'\nfeatures.expand = ['x77']", &["spec.toml:6", "did you mean `x7`?"]),
        ("[[model]]\npenalty = 'l1'\n[features]\ndegree = 30", &["spec.toml:7", "terms", "lower `degree`"]),
        ("[[model]]\npenalty = 'l1'\n[cv]\nscheme = 'none'", &["spec.toml:4", "several candidates"]),
        ("[[model]]\npenalty = 'l1'\n[cv]\nfolds = 13", &["spec.toml:7", "there are 12"]),
        ("[[model]]\npenalty = 'l1'\n[cv]\nfraction = 0.3", &["spec.toml:7", "holdout"]),
        ("[[model]]\npenalty = 'l1'\n[test]\nrule = 'best'", &["spec.toml:7", "[cv]"]),
        (
            "[[model]]\npenalty = 'l1'\n[test]\nscheme = 'column'\ncolumn = 'X_3x'",
            &["spec.toml:8", "unknown column"],
        ),
        ("[model]\npenalty = 'l1'", &["spec.toml:4", "[[model]]"]),
        ("[[model]]\npenalty = l1", &["spec.toml:5", "quote"]),
        (
            "[[model]]\nname = 'a'\nkind = 'baseline'\n[[model]]\nname = 'a'\nkind = 'baseline'",
            &["spec.toml:8", "two models"],
        ),
    ];
    for (rest, phrases) in cases {
        project.attempt(&format!("{DATA}{rest}")).expect(2, phrases);
    }
    project.attempt(DATA).expect(2, &["no [[model]]"]);
    project
        .attempt(&format!("[[dataset]]\npath = 'data.csv'\ntarget = 'yy'\n{LASSO}"))
        .expect(2, &["spec.toml:3", "did you mean `y`?"]);
    project
        .attempt(&format!("[[dataset]]\npath = 'gone.csv'\ntarget = 'y'\n{LASSO}"))
        .expect(2, &["spec.toml:2", "gone.csv"]);
    assert!(!project.path("results").exists());
}

#[test]
fn a_name_cannot_leave_the_results_folder() {
    let project = project();
    for name in ["../up", "/tmp/x", "a/b", "..", ".cache", "", "a\\\\b"] {
        project
            .attempt(&format!("name = \"{name}\"\n{DATA}{LASSO}"))
            .expect(2, &["spec.toml:1", "cannot name a folder"]);
    }
}

#[test]
fn set_overrides_keys_and_owns_their_mistakes() {
    let project = project();
    let spec = format!("{DATA}{LASSO}");
    let set = project
        .run_with(
            &spec,
            &[
                "--set",
                "cv.folds=3",
                "--set",
                "model.lasso.alpha=[1, 0.1]",
                "--set",
                "cv.rule=one_se",
                "--set",
                "dataset.data.drop=['x1']",
            ],
        )
        .files();
    let written = project
        .run(&format!("{DATA}drop = ['x1']\n{LASSO}alpha = [1, 0.1]\n[cv]\nfolds = 3\nrule = 'one_se'"))
        .files();
    assert_eq!(set, written);
    for (setting, phrase) in [
        ("cv.fold=3", "`folds`"),
        ("model.laso.alpha=1", "`lasso`"),
        ("cv.folds=1", "from 2"),
        ("seed", "KEY=VALUE"),
        ("tset.folds=3", "`test`"),
    ] {
        project.runexp(&["spec.toml", "--set", setting]).expect(2, &[&format!("--set {setting}"), phrase]);
    }
}

#[test]
fn a_folder_means_every_spec_below_it() {
    let project = project();
    let spec = format!("{DATA}{LASSO}");
    project.write("a.toml", &spec);
    project.write("more/b.toml", spec.replace("data.csv", "../data.csv"));
    project.write("Cargo.toml", "[package]");
    project.write("ruff.toml", "line-length = 100");
    for _ in 0..2 {
        assert_eq!(project.runexp(&[".", "--json"]).expect(0, &[]).json().as_array().unwrap().len(), 2);
    }
    project.write("more/a.toml", &spec);
    project.runexp(&["."]).expect(2, &["both named `a`"]);
}

#[test]
fn every_spec_in_the_docs_is_valid() {
    let pages = walkdir::WalkDir::new(repository("docs")).into_iter().map(|entry| entry.unwrap().into_path());
    let mut specs = 0;
    for page in pages
        .chain([repository("README.md")])
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
    {
        for block in std::fs::read_to_string(&page).unwrap().split("```toml\n").skip(1) {
            runexp::Experiment::parse(block.split("```").next().unwrap(), &page)
                .unwrap_or_else(|error| panic!("{error}"));
            specs += 1;
        }
    }
    assert!(specs > 0);
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_built() {
    let project = Project::new();
    let spec = |data: &str, rest: &str| {
        format!("[[dataset]]\ngenerator = 'linear'\n{data}\n[[model]]\npenalty = 'elasticnet'\n{rest}")
    };
    let thousand = "{ from = 0.001, to = 1, count = 1000 }";
    for (spec, message) in [
        (spec("features = 50", "features.degree = 30"), "more than 1000000 terms"),
        (
            spec("features = 1", &format!("alpha = {thousand}\nl1_ratio = {thousand}\nrelax = {thousand}")),
            "candidates",
        ),
        (spec("features = 1000000\nrows = 100000000", ""), "of memory"),
        (spec("features = 1\nrows = 100000", "[cv]\nrepeats = 10000"), "lower `repeats`"),
        (spec("features = 1\nreplicates = 1000000", "[test]"), "test splits"),
        (spec(&format!("features = 1\nrho = {thousand}\nsnr = {thousand}"), ""), "datasets"),
        (format!("seed = {}1{}", "[".repeat(81), "]".repeat(81)), "recurs"),
    ] {
        project.attempt(&spec).expect(2, &[message]);
    }
}

#[test]
fn the_schema_describes_every_key_of_a_resolved_spec() {
    let project = Project::new();
    let schema = project.runexp(&["schema"]).expect(0, &[]).json();
    let models = ["kind = 'mlp'\nepochs = 1", "kind = 'logistic'\npenalty = 'l1'\nC = 1"]
        .map(|keys| format!("[[model]]\n{keys}\n"))
        .concat();
    let run = project
        .run(&format!("[[dataset]]\ngenerator = 'linear'\nfeatures = 2\ntask = 'classification'\n{models}"));
    let spec = read_json(run.folder.join("report.json"))["spec"].take();
    for (name, table) in [
        ("Dataset", &spec["dataset"][0]),
        ("Model", &spec["model"][0]),
        ("Model", &spec["model"][1]),
        ("Resampling", &spec["cv"]),
    ] {
        for key in table.as_object().unwrap().keys() {
            assert!(
                schema["definitions"][name]["properties"][key]["description"].is_string(),
                "{name}.{key}"
            );
        }
    }
    assert!(schema["definitions"]["PenaltyKind"]["enum"].as_array().unwrap().contains(&"lasso".into()));
    let resolved = std::fs::read_to_string(run.folder.join("spec.toml")).unwrap();
    assert_eq!(project.hash(&resolved), run.printed["hash"]);
}

#[test]
fn an_unknown_key_lists_all_the_keys_of_its_kind() {
    let project = project();
    let help = |model: &str| {
        project.attempt(&format!("{DATA}[[model]]\n{model}")).expect(2, &["spec.toml:6"]).stderr
    };
    let tree = help("kind = 'tree'\nwhatever = 1");
    for key in [
        "name",
        "kind",
        "each",
        "features",
        "max_depth",
        "min_samples_split",
        "min_samples_leaf",
        "ccp_alpha",
        "criterion",
    ] {
        assert!(tree.contains(&format!("`{key}`")), "{tree}");
    }
    assert!(!tree.contains("`alpha`"), "{tree}");
    let linear = help("penalty = 'l1'\nC = 1");
    assert!(
        linear.contains("set `kind = \"logistic\"`")
            && linear.contains("`solver`")
            && !linear.contains("`class_weight`")
    );
    assert!(help("kind = 'mlp'\nalpha = 1").contains("use `weight_decay`"));
}
