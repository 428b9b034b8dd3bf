//! Puts serde's messages in a spec writer's terms.

use serde_path_to_error::Segment;

use crate::error::{Mistake, Step, printable};

/// Keys that belong elsewhere, or that other tools spell differently.
const MISPLACED: &[(&[&str], &str)] = &[
    (
        &[
            "degree",
            "scale",
            "interactions",
            "powers",
            "expand",
            "min_level",
            "transform",
            "splines",
            "products",
            "pca",
        ],
        "put it under [features], or in a model's `features = { … }`",
    ),
    (&["seed", "metrics", "tune_on", "description"], "put it at the top of the file, above the first table"),
    (&["folds", "repeats", "scheme"], "put it under [cv] or [test]"),
    (&["exposure", "offset", "event", "dates"], "put it in [[dataset]]"),
    (&["target_transform"], "put it in each [[model]] that should have it"),
    (&["n_estimators", "num_trees", "ntree", "nrounds", "num_iterations"], "did you mean `trees`?"),
    (&["mtry", "colsample_bynode"], "did you mean `max_features`?"),
    (&["num_leaves", "max_leaf_nodes"], "did you mean `max_leaves`?"),
    (&["min_data_in_leaf", "min_child_samples"], "did you mean `min_samples_leaf`?"),
    (&["reg_lambda", "lambda_l2", "l2_regularization"], "did you mean `leaf_penalty`?"),
    (&["n_components", "ncomp"], "did you mean `components`, or `pca` in `features`?"),
    (&["family"], "did you mean `loss`, or `kind`?"),
    (&["lambda"], "did you mean `alpha`? With `convention = \"glmnet\"` it is glmnet's lambda"),
    (&["n_neighbors"], "did you mean `k`?"),
    (&["hidden_layer_sizes"], "did you mean `hidden`?"),
    (&["fit_intercept"], "did you mean `intercept`?"),
    (&["n_splits", "nfolds"], "did you mean `folds`?"),
    (&["test_size"], "did you mean `fraction`?"),
    (&["random_state"], "did you mean `seed`, at the top of the file?"),
];

/// The remedy for a key that belongs elsewhere or that another tool spells this way.
pub fn misplaced(key: &str) -> Option<&'static str> {
    MISPLACED.iter().find(|(keys, _)| keys.contains(&key)).map(|&(_, remedy)| remedy)
}

pub fn reworded(error: &serde_path_to_error::Error<toml::de::Error>) -> Mistake {
    let step = |segment: &Segment| match segment {
        Segment::Seq { index } => Some(Step::Index(*index)),
        Segment::Map { key } => Some(Step::Key(key.clone())),
        _ => None,
    };
    let place: Vec<Step> = error.path().iter().filter_map(step).collect();
    let mistake = mistake_of(error.inner().message(), &place);
    Mistake { place, ..mistake }
}

fn mistake_of(message: &str, place: &[Step]) -> Mistake {
    let key = place
        .iter()
        .rev()
        .find_map(|step| if let Step::Key(key) = step { Some(key.as_str()) } else { None })
        .unwrap_or_default();
    for (prefix, what) in [("unknown field `", "key"), ("unknown variant `", key)] {
        if let Some((name, expected)) =
            message.strip_prefix(prefix).and_then(|rest| rest.rsplit_once("`, expected "))
        {
            let mistake = Mistake::unknown(what, name, expected.split('`').skip(1).step_by(2));
            return match misplaced(name).filter(|_| what == "key") {
                Some(remedy) => Mistake::new(mistake.message, remedy),
                None => mistake,
            };
        }
    }
    if let Some(missing) = message.strip_prefix("missing field ") {
        return Mistake::new(format!("`{key}` lacks {missing}"), "add it");
    }
    let expected = match message.rsplit_once("expected ").map_or(message, |(_, expected)| expected) {
        "a sequence" if place.len() == 1 && ["dataset", "model"].contains(&key) => {
            &format!("a table with double brackets, [[{key}]]")
        }
        "a sequence" if key == "products" => "a list of lists, as in [[\"area\", \"zone\"]]",
        "a sequence" => "a list, in square brackets",
        "usize" | "u64" => "a whole number, not negative and without quotes",
        "f64" => "a number, without quotes",
        "a boolean" => "true or false, without quotes",
        "a string" | "string only" => "text in quotes",
        other => other,
    };
    Mistake::new(format!("`{}` has the wrong kind of value", printable(key)), format!("write {expected}"))
}
