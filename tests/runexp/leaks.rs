//! On a target that is noise, no split and no first spec may give a good score.

use crate::support::*;
use crate::synthetic::Random;

const KNN: &str = "[[model]]\nkind = 'knn'\nk = 3\n";

/// A name, and the value of each row or subject.
type Column<T> = (&'static str, fn(usize) -> T);

/// Five nearly equal rows for each subject, which has a random class.
fn subjects(id_name: &str, id: impl Fn(usize) -> String) -> String {
    let mut own = [0.0; 4];
    Random::new(0).csv(&format!("a,b,c,{id_name},y"), 1000, |random, i| {
        if i % 5 == 0 {
            own = own.map(|_| random.normal());
        }
        let [a, b, c] = [0, 1, 2].map(|k| own[k] + random.normal() / 20.0);
        format!("{a},{b},{c},{},{}", id(i / 5), u8::from(own[3] > 0.0))
    })
}

/// Independent random walks.
fn walks(time_name: &str, time: impl Fn(usize) -> String) -> String {
    let mut own = [0.0; 5];
    Random::new(1).csv(&format!("{time_name},a,b,c,d,y"), 600, |random, i| {
        own = own.map(|last| last + random.normal());
        format!("{},{}", time(i), own.map(|value| value.to_string()).join(","))
    })
}

/// The rows in a fixed, jumbled order.
fn jumbled(csv: &str) -> String {
    let mut lines: Vec<(usize, &str)> =
        csv.lines().enumerate().map(|(i, line)| (i * 7919 % 100_003, line)).collect();
    lines.sort();
    lines.iter().map(|(_, line)| format!("{line}\n")).collect()
}

fn day(i: usize) -> [usize; 3] {
    [2020 + i / 336, 1 + i / 28 % 12, 1 + i % 28]
}

fn best(run: &Run, column: &str) -> f64 {
    run.table("summary").numbers(column).into_iter().fold(f64::MIN, f64::max)
}

#[test]
fn the_test_takes_over_the_groups_of_cv() {
    let project = Project::with_data(subjects("id", |subject| subject.to_string()));
    for test in ["scheme = 'holdout'", "folds = 4"] {
        let run =
            project.run(&format!("{DATA}{KNN}[cv]\ngroup = 'id'\n[report]\nsplits = true\n[test]\n{test}"));
        let rows = run.table("splits").only("split", 0);
        assert!(rows.texts("role").chunks(5).all(|roles| roles.iter().all(|role| *role == roles[0])));
        assert!(best(&run, "test_accuracy") < 0.65);
    }
    project
        .attempt(&format!("{DATA}{KNN}[cv]\ngroup = 'id'\n[test]\nscheme = 'loo'"))
        .expect(2, &["groups of [cv]"]);
}

#[test]
fn the_test_takes_over_the_time_order_of_cv() {
    let project = Project::with_data(walks("t", |i| (1000 - i).to_string()));
    let spec = |test: &str| {
        format!(
            "{DATA}{KNN}[cv]\nscheme = 'time_series'\norder = 't'\ngap = 2\nfolds = 3\n[report]\nsplits = true\n[test]\n{test}"
        )
    };
    // Time runs from the last row to the first.
    for (test, held_out) in [
        ("scheme = 'holdout'", 0..120),
        ("scheme = 'holdout'\nrows = 7", 0..7),
        ("folds = 5", 400..500),
        ("scheme = 'time_series'\nfolds = 2", 200..400),
    ] {
        let run = project.run(&spec(test));
        let rows = |role: &str| run.table("splits").only("split", 0).only("role", role).numbers("row");
        assert_eq!(rows("test"), held_out.clone().map(f64::from).collect::<Vec<_>>());
        assert_eq!(rows("train"), (held_out.end + 2..600).map(f64::from).collect::<Vec<_>>());
        let stored = std::fs::read_to_string(run.folder.join("spec.toml")).unwrap();
        assert_eq!(project.hash(&stored), run.printed["hash"]);
    }
    project.attempt(&spec("repeats = 3")).expect(2, &["`repeats`", "time order of [cv]"]);
    project.attempt(&spec("scheme = 'loo'")).expect(2, &["time order of [cv]"]);
}

/// The spec that `init` writes for the target `y`.
#[track_caller]
fn first_spec(csv: &str, phrases: &[&str]) -> (Project, String) {
    let project = Project::with_data(csv);
    let spec = project.runexp(&["init", "data.csv", "--target", "y"]).expect(0, phrases).stdout;
    (project, spec)
}

#[track_caller]
fn first_score(csv: &str, phrases: &[&str], column: &str) -> f64 {
    let (project, spec) = first_spec(csv, phrases);
    best(&project.run(&spec.replace("\nrepeats = ", "\n# ")), column)
}

#[test]
fn init_groups_by_a_repeated_id_whatever_its_name() {
    let ids: [Column<String>; 4] = [
        ("patient_id", |subject| format!("P{subject}")),
        ("Subject", |subject| subject.to_string()),
        ("tag", |subject| format!("t{subject}")),
        ("hh", |subject| (100_000 + subject * 7919 % 100_003).to_string()),
    ];
    for (name, id) in ids {
        let accuracy = first_score(
            &jumbled(&subjects(name, id)),
            &[&format!("group = \"{name}\""), "stay together"],
            "test_accuracy",
        );
        assert!(accuracy < 0.65, "{name}");
    }
}

#[test]
fn init_keeps_a_series_in_order() {
    let iso = walks("when", |i| format!("{}-{:02}-{:02}", day(i)[0], day(i)[1], day(i)[2]));
    let american = walks("when", |i| format!("{}/{}/{}", day(i)[1], day(i)[2], day(i)[0]));
    for (csv, phrase) in [
        (jumbled(&iso), "order = \"when\""),
        (jumbled(&american), "order = \"when\""),
        (walks("t", |i| i.to_string()), "a series in `t`"),
        (walks("obs", |i| i.to_string()), "much like the one before"),
    ] {
        assert!(first_score(&csv, &["time_series", phrase], "test_r2") < 0.6, "{phrase}");
    }
    // Walks that drift can be forecast a little by their last values, but nothing like this.
    let project = Project::with_data(iso);
    let shuffled = project.run(&format!("{DATA}drop = ['when']\n{KNN}[test]"));
    assert!(shuffled.table("summary").number("test_r2") > 0.9);
}

#[test]
fn init_keeps_duplicates_together_unless_chance_explains_them() {
    let rows = Random::new(2)
        .csv("a,b,c,y", 150, |random, _| [(); 4].map(|()| random.normal().to_string()).join(","));
    let twice = format!("{rows}{}", rows.split_once('\n').unwrap().1);
    assert!(first_score(&twice, &["150 rows repeat", "group = \"(duplicates)\""], "test_r2") < 0.05);
    let coarse = Random::new(2)
        .csv("a,b,c,y", 300, |random, _| [(); 4].map(|()| random.below(3).to_string()).join(","));
    assert!(!first_spec(&coarse, &[]).1.contains("group ="));
}

#[test]
fn init_drops_serial_numbers() {
    let serials: [Column<usize>; 4] = [
        ("sample", |i| i),
        ("V1", |i| 1001 + i),
        ("PatientNo", |i| 5000 + 13 * i),
        ("accession", |i| 70_000 + 40 * i + i * i % 37),
    ];
    for (name, serial) in serials {
        let csv = Random::new(3).csv(&format!("{name},a,y"), 300, |random, i| {
            format!("{},{},{}", serial(i), random.normal(), i / 150)
        });
        let accuracy = first_score(&jumbled(&csv), &[&format!("`{name}` numbers the rows")], "test_accuracy");
        assert!(accuracy < 0.65, "{name}");
    }
}

#[test]
fn init_keeps_a_real_feature_that_is_sorted() {
    let features: [Column<f64>; 4] = [
        ("dose", |i| i as f64),
        ("load", |i| 1.0 + i as f64),
        ("age", |i| (20 + i / 5) as f64),
        ("u", |i| (i as f64).sqrt()),
    ];
    for (name, feature) in features {
        let csv = Random::new(4).csv(&format!("{name},a,y"), 200, |random, i| {
            format!(
                "{},{},{}",
                feature(i),
                random.normal(),
                10.0 * feature(i) / feature(200) + random.normal() / 4.0
            )
        });
        let (project, spec) = first_spec(&csv, &["\"kfold\""]);
        assert!(!spec.contains("drop ="), "{spec}");
        assert!(best(&project.run(&spec), "test_r2") > 0.9, "{name}");
    }
}

#[test]
fn init_drops_what_the_target_was_computed_from() {
    type Formula = fn(f64, f64) -> String;
    let formulas: [(Formula, &str); 8] = [
        (|a, _| format!("{a:.1}"), r#"["a"]"#),
        (|a, _| format!("{:.0}", 2.54 * a), r#"["a"]"#),
        (|a, _| format!("{:.0}", (a + 10.0).exp()), r#"["a"]"#),
        (|a, _| u8::from(a > 0.3).to_string(), r#"["a"]"#),
        (|a, b| (a + b).to_string(), r#"["a", "b"]"#),
        (|a, b| format!("{:.1}", a - b), r#"["a", "b"]"#),
        (|a, b| format!("{:.1}", a.midpoint(b)), r#"["a", "b"]"#),
        (|a, b| (0.3 * a + 0.7 * b).to_string(), r#"["a", "b"]"#),
    ];
    let csv = |target: &dyn Fn(f64, f64, f64) -> String| {
        Random::new(5).csv("a,b,c,y", 300, |random, _| {
            let [a, b, c, noise] = [(); 4].map(|()| random.normal());
            format!("{a},{b},{c},{}", target(a, b, noise))
        })
    };
    for (formula, dropped) in formulas {
        first_spec(&csv(&|a, b, _| formula(a, b)), &[&format!("drop = {dropped}"), "the target"]);
    }
    assert!(!first_spec(&csv(&|a, b, noise| (a + b + noise / 50.0).to_string()), &[]).1.contains("drop ="));
}

#[test]
fn init_finds_a_product_and_keeps_time_straight() {
    let csv = Random::new(8).csv("day,a,b,y", 300, |random, i| {
        let (a, b) = (random.normal(), random.normal());
        format!("2021-{:02}-{:02},{a},{b},{}", 1 + i / 25, 1 + i % 25, a * b + random.normal() / 2.0)
    });
    let (project, spec) = first_spec(&csv, &["time_series", "features.expand = [\"a\", \"b\"]"]);
    assert!(!spec.contains("day.time"), "{spec}");
    // The noise's sd is 0.5, and the product's 1.
    assert!(project.run(&spec).table("summary").only("model", "quadratic-lasso").number("test_rmse") < 0.65);
}

#[test]
fn init_tests_on_every_row_and_spreads_a_rare_class() {
    let csv = Random::new(6).csv("a,y", 2000, |random, i| {
        format!("{},{}", random.normal(), if i % 250 == 7 { "case" } else { "control" })
    });
    let (project, spec) = first_spec(&csv, &["positive_class = \"case\""]);
    let run = project.run_with(&spec, &["--set", "report.splits=true", "--set", "test.repeats=1"]);
    let tested = run.table("splits").only("role", "test");
    assert_eq!(tested.rows.len(), 2000);
    for split in 0..5 {
        assert!(tested.only("split", split).numbers("row").iter().any(|row| row % 250.0 == 7.0));
    }
    // The stored baseline has seen all 2,000 rows.
    let predicted = project.runexp(&["predict", "spec", "data.csv", "--model", "baseline"]).stdout;
    assert_eq!(Table::parse(&predicted).numbers("p_case")[0], 8.0 / 2000.0);
}

#[test]
fn init_takes_a_task() {
    let project = Project::with_data(
        Random::new(7).csv("a,y", 90, |random, i| format!("{},{}", random.normal(), i % 3)),
    );
    let init =
        |target: &str, task: &str| project.runexp(&["init", "data.csv", "--target", target, "--task", task]);
    assert!(
        project
            .run(&init("y", "classification").stdout)
            .table("summary")
            .header
            .contains(&"test_brier".into())
    );
    init("a", "classification").expect(2, &["has no classes", "--task regression"]);
}

#[test]
fn init_groups_by_an_id_with_a_stray_letter() {
    let csv =
        subjects("patient_id", |subject| format!("{subject}{}", if subject % 20 == 0 { "a" } else { "" }));
    first_spec(&csv, &["group = \"patient_id\""]);
}

#[test]
fn init_tells_a_panel_from_a_repeated_measurement() {
    let csv = |effect: &dyn Fn(usize, f64) -> f64| {
        let mut drawn = 0.0;
        Random::new(8).csv("plot,year,a,y", 240, |random, i| {
            drawn = if i % 8 == 0 { random.normal() } else { drawn };
            format!(
                "{},{},{},{}",
                i / 8,
                2000 + i % 8,
                random.normal(),
                effect(i / 8, drawn) + random.normal() / 2.0
            )
        })
    };
    first_spec(&csv(&|_, own| own), &["group = \"plot\""]);
    assert!(!first_spec(&csv(&|value, _| value as f64), &[]).1.contains("drop ="));
}

#[test]
fn init_keeps_a_lone_series_in_order() {
    let times: [Column<String>; 2] =
        [("time", |i| (1875 + i).to_string()), ("when", |i| format!("{}Q{}", 1950 + i / 4, 1 + i % 4))];
    for (name, time) in times {
        let mut level = 0.0;
        let csv = Random::new(9).csv(&format!("{name},y"), 120, |random, i| {
            level += random.normal();
            format!("{},{level}", time(i))
        });
        let (project, spec) = first_spec(&csv, &["time_series"]);
        assert!(!project.run(&spec).warnings().contains(&"data"));
    }
}

#[test]
fn init_sees_through_levels_gaps_and_typos() {
    let classes = Random::new(10).csv("a,answer,wage,y", 200, |random, i| {
        let wage = if i % 3 == 0 { String::new() } else { random.normal().to_string() };
        format!("{},{},{wage},{}", random.normal(), ["no", "perhaps", "yes"][i % 3], u8::from(i % 3 > 0))
    });
    first_spec(&classes, &[r#"drop = ["answer", "wage"]"#]);
    for (parts, dropped) in [([12.0, 0.0], r#"drop = ["a"]"#), ([1.0, 1.0], r#"drop = ["a", "b"]"#)] {
        let csv = Random::new(11).csv("a,b,c,y", 300, |random, i| {
            let [a, b, c] = [(); 3].map(|()| random.normal());
            format!("{},{b},{c},{}", if i == 40 { a + 3.0 } else { a }, parts[0] * a + parts[1] * b)
        });
        first_spec(&csv, &[dropped]);
    }
}

#[test]
fn init_takes_codes_and_short_scales_as_categories() {
    let csv = Random::new(12).csv("zip,children,y", 100, |random, i| {
        format!("0{},{},{}", 2139 + i % 5, ["0", "1", "2", "3+"][i % 4], random.normal())
    });
    let (project, spec) = first_spec(&csv, &[r#"categorical = ["zip", "children"]"#]);
    assert!(project.run(&spec).table("coefficients").texts("term").contains(&"children=3+"));
}
