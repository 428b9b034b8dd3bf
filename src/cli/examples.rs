//! What `--help` ends with.

pub const ALL: &str = "\
Examples:
  runexp init sales.csv --target price > sales.toml   Write a first spec
  runexp sales.toml                                   Run it
  runexp sales.toml --set cv.folds=5                  Run it with one key changed
  runexp predict sales new.csv --model lasso          Apply a stored model
  runexp accept experiments                           Record the results as baselines
  runexp check experiments                            Fail if a number has moved since

Exit status: 0 success; 1 drift or no baseline; 2 bad usage, spec or data; 3 the run failed;
130 interrupted.";

pub const RUN: &str = "\
Examples:
  runexp run sales.toml                               Run one spec
  runexp run experiments --json                       Run every spec in a folder, for a script
  runexp run sales.toml --set model.lasso.alpha=0.1   Change one key for this run
  runexp run study.toml --shard 0/8                   Run an eighth of the jobs into the cache";

pub const SUBMIT: &str = "\
Examples:
  runexp submit study.toml --shards 100               Queue it; again, to do only what is missing
  runexp submit study.toml --shards 100 --dry-run     See what would be queued
  runexp submit study.toml --shards 20 --wait -- --cpus-per-task=8 --mem=16G --time=2:00:00";

pub const PLAN: &str = "\
Examples:
  runexp plan sales.toml                              Check the spec and its data
  runexp plan sales.toml --set features.degree=3      See how large a change would be";

pub const ACCEPT: &str = "\
Examples:
  runexp accept sales.toml                            Write results/sales/baseline.json, to commit
  runexp accept experiments                           The same for every spec in a folder";

pub const CHECK: &str = "\
Examples:
  runexp check experiments                            Exit with 1 if a number has moved
  runexp check experiments --junit report.xml         Also write a report for CI";

pub const DIFF: &str = "\
Examples:
  runexp diff 3f2a sales                              An older run, by its hash, against the latest";

pub const LIST: &str = "\
Examples:
  runexp list                                         The runs in results
  runexp list --out archive --json                    Those in another folder, for a script";

pub const SHOW: &str = "\
Examples:
  runexp show sales                                   The latest run of that name
  runexp show 3f2a --format markdown                  A run by its hash, for a document";

pub const PREDICT: &str = "\
Examples:
  runexp predict sales new.csv --model lasso > predictions.csv
  runexp predict sales new.txt --model tree --delimiter ';' --decimal ,";

pub const INIT: &str = "\
Examples:
  runexp init sales.csv --target price > sales.toml
  runexp init book.xlsx --sheet Orders --target returned > returns.toml
  runexp init reviews.libsvm.gz > reviews.toml";

pub const SCHEMA: &str = "\
Examples:
  runexp schema > runexp.schema.json                  For an editor to complete and check specs";

pub const CLEAN: &str = "\
Examples:
  runexp clean                                        Free the space; runs and baselines stay";

pub const COMPLETIONS: &str = "\
Examples:
  source <(runexp completions bash)                   In ~/.bashrc
  runexp completions zsh > ~/.zfunc/_runexp
  runexp completions fish > ~/.config/fish/completions/runexp.fish";
