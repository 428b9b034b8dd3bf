//! report.html and its figures.

use std::fs;

use super::{FOLDS, MODELS, with_datasets};
use crate::support::*;
use crate::synthetic::Data;

/// The page, and each figure's kind and SVG, once the rules for all pages have been checked.
fn read(run: &Run) -> (String, Vec<(String, String)>) {
    let page = fs::read_to_string(run.folder.join("report.html")).unwrap();
    assert!(page.contains(run.printed["hash"].as_str().unwrap()));
    assert!(!page.contains("<script") && !page.contains("src=") && !page.contains("href=\"http"));
    let figure = |(path, svg): (std::path::PathBuf, String)| {
        let name = path.strip_prefix("figures").ok()?.to_str()?;
        assert!(page.contains(&svg) && page.contains(&format!("href=\"figures/{name}\"")), "{name}");
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{name}");
        Some((name.split_once('-')?.1.replace(".svg", ""), svg))
    };
    let figures = run.files().into_iter().filter_map(figure).collect();
    (page, figures)
}

fn kinds(run: &Run) -> String {
    read(run).1.into_iter().map(|(kind, _)| kind).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_regression_leads_with_its_answer() {
    let (project, data) = with_datasets(1);
    let (page, _) = read(&project.run(&format!("metrics = ['mae']\n{data}{MODELS}[test]\nscheme = 'loo'")));
    let opening = page.split("<table").next().unwrap();
    assert!(
        opening.contains("<b>ols</b>. The test cannot tell it from ridge. It beats 1 model"),
        "{opening}"
    );

    let spec = format!("{data}{MODELS}[[model]]\npenalty = 'elasticnet'\nl1_ratio = [0.3, 0.9]\n");
    assert_eq!(
        kinds(&project.run(&format!("{spec}{FOLDS}"))),
        "differences predictions selection tuning heat-map coefficients"
    );
    assert!(read(&project.run(&spec)).0.contains("no model is named the best"));
    let plain = project.run(&format!("{spec}[report]\nhtml = false"));
    assert!(!plain.folder.join("report.html").exists() && !plain.folder.join("figures").exists());
}

#[test]
fn a_classifier_gets_its_roc_curve_and_confusion_matrix() {
    // The nearest training row misjudges the `b` at 2, and no other test row.
    let project = Project::with_data("x,y,fold\n0,a,1\n10,b,1\n1,a,0\n2,b,0\n3,a,0\n4,a,0\n8,b,0\n9,b,0\n");
    let run = project
        .run(&format!("{DATA}[[model]]\nkind = 'knn'\nk = 1\n[cv]\nscheme = 'none'\n{FOLDS}holdout = 0"));
    assert_eq!(kinds(&run), "roc confusion");
    let (_, figures) = read(&run);
    let texts = figures[1].1.split("</text>").filter_map(|part| part.rsplit('>').next()?.parse().ok());
    assert_eq!(texts.collect::<Vec<usize>>(), [3, 0, 1, 2]);
}

#[test]
fn a_sweep_shows_scores_bias_and_variance_the_same_from_the_cache() {
    let project = Project::new();
    let spec = "[[dataset]]\ngenerator = 'polynomial'\ncoefficients = [1, 0, 2]\nrange = [-1, 1]\nnoise = [0.5, 1]\nreplicates = 5\n\
        [[model]]\npenalty = 'none'\nfeatures = { degree = [1, 2, 3] }\neach = ['degree']";
    let first = project.run_with(spec, &["--threads", "1"]);
    let each = "fitted-curves differences predictions each bias-variance error-parts";
    assert_eq!(kinds(&first), format!("sweep sweep sweep {each} {each}"));
    let (files, second) = (first.files(), project.run_with(spec, &["--threads", "3"]));
    assert!(second.jobs().0 == 0 && second.files() == files);
}

#[test]
fn a_wild_fit_leaves_the_axes_as_they_were() {
    let project = Project::new();
    let y_labels = |degree: usize| {
        let models = format!(
            "[[model]]\npenalty = 'none'\nfeatures = {{ degree = [2, {degree}] }}\neach = ['degree']"
        );
        let (_, figures) =
            read(&project.run(&format!("{}columns = ['x']\n{models}", dataset("parabola.csv", "y"))));
        figures[0]
            .1
            .split("<text")
            .filter(|text| text.contains("\"end\""))
            .map(|text| text.split("</text>").next().unwrap().to_owned())
            .collect::<Vec<_>>()
    };
    assert!(y_labels(3).len() > 2);
    assert_eq!(y_labels(199), y_labels(3));
}

#[test]
fn names_stay_text_on_the_page() {
    let project = Project::with_data("<script>,y\n1,2\n2,1\n3,5\n4,4\n5,7\n6,5\n");
    let model = "[[model]]\nname = \"</svg><script>&\\u0001\"\npenalty = 'l1'\n[cv]\nfolds = 2";
    let (_, figures) = read(&project.run(&format!("description = '<script>'\n{DATA}{model}")));
    assert_eq!(figures.len(), 3);
    assert!(
        figures
            .iter()
            .all(|(_, svg)| svg.contains("&lt;/svg&gt;&lt;script&gt;&amp;") && !svg.contains('\u{1}'))
    );
}

#[test]
fn the_page_stays_small_for_large_runs() {
    let lasso = "[[model]]\npenalty = 'l1'\n";
    let many = "[[model]]\npenalty = 'l2'\nalpha = { from = 1, to = 500 }\neach = ['alpha']\n";
    for (rows, width, models) in [(50_000, 1, lasso), (40, 5000, lasso), (40, 1, many)] {
        let project = Project::with_data(Data::draw(0, rows, width, 0.0).csv());
        let (page, _) = read(&project.run(&format!("{DATA}{models}[cv]\nfolds = 3\n[test]\nfolds = 2")));
        assert!(page.len() < 150_000 && page.contains("Showing "), "{} bytes", page.len());
    }
}
