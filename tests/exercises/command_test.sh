#!/usr/bin/env bash
# Uses ./run exercise as a student and an instructor would, in a folder of its own.
set -euo pipefail
root=$(cd "$(dirname "$0")/../.." && pwd)
exercises=$root/lessons/exercises
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

fail() { printf '%s\n' "FAILED at line ${BASH_LINENO[1]}: $1" "$(cat out err)" && exit 1; }
says() { grep -qF -- "$1" out err || fail "it does not say: $1"; }
holds() { "$@" || fail "not true: $*"; }
lacks() { ! grep -qF -- "$1" out || fail "it says: $1"; }
exercise() {
  local status=0
  "$root/run" exercise --answers "my work" "${@:2}" >out 2>err || status=$?
  [ "$status" = "$1" ] || fail "the exit status is $status, not $1"
}
answer="my work/gather.cpp"
all=$(grep -c '^[a-z]' "$exercises/exercises.txt")
edited() { sed "$1" "$exercises/gather/solution.cpp"; }

# Listing, starting and solving.
exercise 0
says "0 of $all solved"
exercise 1 gather
says "Your working copy is $answer"
holds cmp -s "$answer" "$exercises/gather/starter.cpp"
exercise 0 gather --solution
cp out "$answer"
exercise 0 gather
exercise 0
says "1 of $all solved"
exercise 0 --json
says '{"name": "gather", "solved": true, "status": "solved"}'
says '{"name": "bug_3", "solved": false, "status": "not started"}'

# An edit counts even if the file looks older than the last build.
edited 's/+= dy/= dy/' >"$answer"
touch -t 200001010000 "$answer"
exercise 0
says "0 of $all solved"
exercise 1 gather --json
says '"status": "failing"'

# Broken answers get a few lines.
edited 's/Tensor dx = zeros(x.shape());/Tensor dx = x;/' >"$answer"
exercise 1 gather
says "$answer:11:"
holds test "$(wc -c <out)" -lt 800
edited 's/const Indices& where/Indices where/' >"$answer"
exercise 1 gather
says "Keep each function of the starter"
edited 's/dx(where\[i\], j)/dx(where[i] + 1, j)/' >"$answer"
exercise 1 gather
says "Given x of shape [3, 1]"
says "out of bounds"
edited 's/i < where.size()/i <= where.size()/' >"$answer"
exercise 1 gather
says "your code crashed"
edited 's/^  Tensor y =/  for (volatile bool spin = true; spin;) {} &/' >"$answer"
exercise 1 gather
says "did not finish"

# Of what an answer prints, only the part for the failing input is shown.
edited 's/+= dy/= dy/; s/^  Tensor y =/  std::printf("from row %zu\\n", where[0]); &/' >"$answer"
exercise 1 gather
says "from row 0"
lacks "from row 2"

# Hints come one at a time, and a reset loses nothing.
exercise 0 gather --hint
says "Hint 1 of 3"
lacks "Hint 2"
exercise 0 gather --hint
says "Hint 2 of 3"
for attempt in first second; do
  echo "// $attempt" >"$answer"
  exercise 0 gather --reset
done
holds test "$(cat "$answer".[12].bak | tr -d '\n')" = "// first// second"
holds cmp -s "$answer" "$exercises/gather/starter.cpp"
exercise 0 gather --hint
lacks "Hint 2"

# A pay-off waits for a solved exercise.
exercise 1 z_loss --payoff
says "Not solved yet"
cp "$exercises/z_loss/solution.cpp" "my work/z_loss.cpp"
exercise 0 z_loss --payoff --seed 1
says "with seed 1"

# Bad arguments.
exercise 1 ../gather
says "there is no exercise '../gather'"
exercise 1 --hint
says "needs the name"
exercise 1 gather --hint --reset
says "cannot be used together"
exercise 1 gather --payoff
says "has no pay-off"
exercise 1 --grade "my work"
says "needs a folder for each student"

# Grading: one bad submission spoils no other, and names stay text.
mkdir -p class/a class/b 'class/=c, "d"' class/e
echo "not C++" >class/a/gather.cpp
edited 's/^  Tensor y =/  std::exit(0); &/' >class/b/gather.cpp
{ printf '\357\273\277' && edited ''; } >'class/=c, "d"/gather.cpp'
exercise 0 gather --grade class
for line in student,gather,solved '"a",does not compile,0' '"b",failing,0' '"e",not started,0' \
  "\"'=c, \"\"d\"\"\",solved,1"; do says "$line"; done
rm -r class/a class/b
exercise 0 --grade class --json
says '{"student": "=c, \"d\"", "exercises": [{"name": "activation", "solved": false'
holds test "$(find class -type f | wc -l)" -eq 1

# A handout has no answers, and still configures.
exercise 0 --handout handout
holds test -z "$(find handout -name solution.cpp -o -name .git -o -path '*/exercises/*.cmake')"
holds cmake -S handout --preset release --log-level=WARNING
exercise 1 --handout handout
says "already exists"
root=$work/handout exercise 1 gather --solution
says "without solutions"
