//! Puts serde's messages in a spec writer's terms.

use crate::error::{Mistake, Step, printable};

/// Keys that belong elsewhere, or that other tools spell differently.
const MISPLACED: [(&[&str], &str); 9] = [
    (
        &["degree", "scale", "interactions", "powers", "expand"],
        "put it under [features], or in a model's `features = { … }`",
    ),
    (&["seed", "metrics", "description"], "put it at the top of the file, above the first table"),
    (&["lambda"], "did you mean `alpha`? With `convention = \"glmnet\"` it is glmnet's lambda"),
    (&["n_neighbors"], "did you mean `k`?"),
    (&["hidden_layer_sizes"], "did you mean `hidden`?"),
    (&["fit_intercept"], "did you mean `intercept`?"),
    (&["n_splits", "nfolds"], "did you mean `folds`?"),
    (&["test_size"], "did you mean `fraction`?"),
    (&["random_state"], "did you mean `seed`, at the top of the file?"),
];

pub fn reworded(message: &str, place: &[Step]) -> Mistake {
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
            return match MISPLACED.iter().find(|(keys, _)| what == "key" && keys.contains(&name)) {
                Some((_, remedy)) => Mistake::new(mistake.message, *remedy),
                None => mistake,
            };
        }
    }
    if let Some(missing) = message.strip_prefix("missing field ") {
        return Mistake::new(format!("`{key}` lacks {missing}"), "add it");
    }
    let expected = match message.rsplit_once("expected ").map_or(message, |(_, expected)| expected) {
        "a sequence" if place.len() == 1 && key != "metrics" => {
            &format!("a table with double brackets, [[{key}]]")
        }
        "a sequence" => "a list, in square brackets",
        "usize" | "u64" => "a whole number, not negative and without quotes",
        "f64" => "a number, without quotes",
        "a boolean" => "true or false, without quotes",
        "a string" | "string only" => "text in quotes",
        other => other,
    };
    Mistake::new(format!("`{}` has the wrong kind of value", printable(key)), format!("write {expected}"))
}
