//! The comparison as LaTeX tables that need only `booktabs`.

use unicode_normalization::UnicodeNormalization;

use super::Report;
use super::columns::{Cell, Column};
use super::notes::OPTIMISM;
use super::standings::{MeanRanks, Standing, Standings, Verdict};
use crate::comparisons::{LEVEL, best};
use crate::error::excerpt;

/// A `tabular` cannot break across pages.
const MOST_ROWS: usize = 36;

impl Report {
    /// `tabular`s of each dataset's scores as mean (SE), with the best test scores in bold.
    pub fn latex(&self) -> String {
        let mut tables: Vec<String> = self.standings().iter().flat_map(dataset).collect();
        tables.extend(self.rankings().iter().map(ranks));
        format!("% runexp {}. Needs \\usepackage{{booktabs}}.\n{}", escape(&self.hash), tables.join("\n"))
    }
}

fn dataset(standings: &Standings<'_>) -> Vec<String> {
    let column = |Column { key, cells }: &Column, bold: &dyn Fn(usize) -> bool| {
        let cells = cells.iter().enumerate().map(|(model, cell)| score(cell, bold(model)));
        [escape(&key.replace('_', " "))].into_iter().chain(cells).collect::<Vec<_>>()
    };
    let scores = standings.metrics().filter_map(|metric| {
        let score = |model: usize| standings.models[model].test_score(metric);
        let best =
            standings.best.and_then(|_| best(metric, (0..standings.models.len()).map(score))).map(score);
        Some(column(&standings.score_column(metric, true)?, &|model| Some(score(model)) == best))
    });
    let name = |model: &Standing<'_>| {
        let mark = match model.verdict {
            Verdict::Close => r"$^\dagger$",
            Verdict::Doubtful => r"$^\ddagger$",
            _ => "",
        };
        format!("{}{mark}{}", escape(model.name()), model.caveat())
    };
    let names: Vec<String> = ["model".into()].into_iter().chain(standings.models.iter().map(name)).collect();
    let statistic = if standings.shows_medians && standings.stage() == "test" { "Median" } else { "Mean" };
    let mut notes =
        vec![format!("{statistic} (SE){}.", if standings.best.is_some() { "; best in bold" } else { "" })];
    let marks = [
        (Verdict::Close, r"$^\dagger$Not told from the best"),
        (Verdict::Doubtful, r"$^\ddagger$Over twice the best loss, unconfirmed"),
    ];
    for (_, meaning) in marks.into_iter().filter(|&(verdict, _)| standings.has_verdict(verdict)) {
        let method = escape(standings.method().unwrap_or_default());
        notes.push(format!(r"{meaning} ({method}, Holm, $p \geq {LEVEL}$)."));
    }
    if standings.stage() != "test" && standings.is_optimistic() {
        notes.push(OPTIMISM.into());
    }
    notes.extend(
        standings.data.positive_class.iter().map(|class| format!("Positive class: {}.", escape(class))),
    );
    let title = escape(&standings.data.name);
    let truth: Vec<_> = standings.truth_columns().iter().map(|truth| column(truth, &|_| false)).collect();
    let mut tables = vec![tabulars(&title, &names, &scores.collect::<Vec<_>>(), &notes)];
    tables.extend(
        (!truth.is_empty()).then(|| tabulars(&format!("{title}, against the truth"), &names, &truth, &[])),
    );
    tables
}

fn ranks(ranking: &MeanRanks<'_>) -> String {
    let rows = [["model".into(), "mean rank".into()]].into_iter().chain(ranking.cells());
    let (names, ranks): (Vec<_>, Vec<_>) =
        rows.map(|[name, rank]: [String; 2]| (escape(&name), rank)).unzip();
    tabulars(&escape(&ranking.title()), &names, &[ranks], &[escape(&ranking.test_description())])
}

/// `names` and each column start with their heading.
fn tabulars(title: &str, names: &[String], columns: &[Vec<String>], notes: &[String]) -> String {
    let across = |text: &str| format!("\\multicolumn{{{}}}{{l}}{{{text}}} \\\\\n", columns.len() + 1);
    let line = |row: usize| {
        let cells: String = columns.iter().map(|column| format!(" & {}", column[row])).collect();
        format!("{}{cells} \\\\\n", names[row])
    };
    let notes: String = notes.iter().map(|note| across(&format!("\\footnotesize {note}"))).collect();
    let tabular = |first: usize| {
        format!(
            "\\begin{{tabular}}{{l{}}}\n{}\\toprule\n{}\\midrule\n{}\\bottomrule\n{notes}\\end{{tabular}}\n",
            "r".repeat(columns.len()),
            across(title),
            line(0),
            (first..names.len()).take(MOST_ROWS).map(line).collect::<String>()
        )
    };
    (1..names.len()).step_by(MOST_ROWS).map(tabular).collect::<Vec<_>>().join("\n")
}

fn score(Cell { value, se }: &Cell, is_bold: bool) -> String {
    let number = |text: &str| match text.split_once('e') {
        Some((mantissa, exponent)) => format!("${mantissa} \\times 10^{{{exponent}}}$"),
        None => text.replace('-', "$-$"),
    };
    let value = match number(value) {
        text if text.is_empty() => "--".into(),
        text if is_bold && text.contains('$') => format!("\\textbf{{\\boldmath {text}}}"),
        text if is_bold => format!("\\textbf{{{text}}}"),
        text => text,
    };
    if se.is_empty() { value } else { format!("{value} ({})", number(se)) }
}

/// Plain ASCII that any engine sets with its default fonts. What those lack becomes its code point.
fn escape(text: &str) -> String {
    let letter = |character: char| {
        let parts: Vec<char> = character.nfd().collect();
        let accented = match parts[..] {
            [base, mark] if base.is_ascii_alphabetic() => {
                accent(mark).map(|accent| format!("\\{accent}{{{base}}}"))
            }
            _ => None,
        };
        accented
            .or_else(|| symbol(character))
            .unwrap_or_else(|| format!("{{[U+{:04X}]}}", u32::from(character)))
    };
    excerpt(text).nfc().map(letter).collect()
}

fn accent(mark: char) -> Option<char> {
    let marks = "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}";
    marks.chars().zip("`'^~=u.\"rHvc".chars()).find(|&(known, _)| known == mark).map(|(_, accent)| accent)
}

fn symbol(character: char) -> Option<String> {
    const MATHS: &str = "αalpha βbeta γgamma δdelta εepsilon ζzeta ηeta θtheta ιiota κkappa λlambda μmu νnu ξxi \
        πpi ρrho σsigma τtau υupsilon φphi χchi ψpsi ωomega ΓGamma ΔDelta ΘTheta ΛLambda ΞXi ΠPi ΣSigma ΦPhi \
        ΨPsi ΩOmega ±pm ×times ≤leq ≥geq ≈approx ℓell \\backslash ~sim |vert {lbrace }rbrace";
    const TEXT: &str = "ßss æae ÆAE œoe ŒOE øo ØO łl ŁL …dots –textendash —textemdash ^textasciicircum";
    let command = |list: &'static str| list.split(' ').find_map(|entry| entry.strip_prefix(character));
    Some(match character {
        '#' | '$' | '%' | '&' | '_' => format!("\\{character}"),
        // Braces keep these from becoming an argument of the `\\` or the rule before them.
        '[' | ']' | '*' | '(' => format!("{{{character}}}"),
        // These would form ligatures.
        '-' | '\'' | '!' | '?' | '`' => format!("{character}{{}}"),
        '<' | '>' => format!("${character}$"),
        '"' => r"\texttt{\char34}".into(),
        '²' => "$^2$".into(),
        _ => command(MATHS)
            .map(|name| format!("$\\{name}$"))
            .or_else(|| command(TEXT).map(|name| format!("\\{name}{{}}")))
            .or_else(|| character.is_ascii().then(|| character.into()))?,
    })
}
