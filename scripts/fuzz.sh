#!/usr/bin/env bash
# Runs each fuzz test for the given time, since go test fuzzes only one at once.
set -euo pipefail
cd "$(dirname "$0")/.."
duration=${1:?usage: fuzz.sh DURATION}

grep -r --include='*_test.go' -o '^func Fuzz[[:alnum:]_]*' . | sort | while IFS=: read -r file declaration; do
	name=${declaration#func }
	echo "== $name in $file"
	# By default a minute goes to shrinking each new input, which would be the whole run.
	go test "$(dirname "$file")" -run '^$' -fuzz "^$name\$" -fuzztime "$duration" -fuzzminimizetime 100x
done
