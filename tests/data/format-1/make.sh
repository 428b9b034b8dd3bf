#!/usr/bin/env bash
# Writes results/ and printed/ with the runexp of commit e62ef5e, which is the argument.
set -euo pipefail
cd "$(dirname "$0")"
runexp() { "$old" "$@" --quiet; }
old=$1
rm -rf results printed
mkdir printed
runexp numeric.toml --set seed=1 --set name=reseeded --no-cache >/dev/null
for name in linear numeric changed; do
  runexp accept $name.toml --no-cache >/dev/null
  for format in text markdown latex csv; do
    runexp show $name --format $format
  done >printed/$name-show.txt
  runexp show $name --format csv | tail -n +2 | while IFS=, read -r dataset model _; do
    runexp predict $name new.csv --dataset "$dataset" --model "$model"
  done >printed/$name-predict.txt
done
runexp diff numeric reseeded >printed/diff.txt
# Only the JSON files are ever read again, and run.json names the host.
find results -type f ! -name baseline.json ! -name report.json ! -name models.json -delete
find results -type d -empty -delete
