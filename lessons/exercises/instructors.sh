# shellcheck shell=bash disable=SC2154  # exercise.sh sources this file
# --grade and --handout. See docs/instructors.md.

# A spreadsheet would run a cell that starts like a formula.
csv_cell() { printf '"%s"' "$(printable "$1" | LC_ALL=C sed "s/\"/\"\"/g; s/^[-=+@]/'&/")"; }

# Checks every FOLDER/STUDENT/NAME.cpp afresh, and writes nothing in FOLDER.
grade() {
  local submission student each cells results solved table=student students=''
  [ -d "$1" ] || die "$(short "$1") is not a folder"
  for each in $names; do table=$table,$each; done
  table=$table,solved

  for submission in "$1"/*/; do
    [ -d "$submission" ] || die "$(short "$1") needs a folder for each student, holding NAME.cpp files"
    submission=${submission%/} cells='' results='' solved=0
    student=${submission##*/}
    say "grading $(printable "$student")"
    for each in $names; do
      judge "$each" "$submission/$each.cpp" >/dev/null
      [ "$verdict" != solved ] || solved=$((solved + 1))
      cells=$cells,$verdict results=${results:+$results, }$(json_result "$each")
    done
    table=$table$'\n'$(csv_cell "$student")$cells,$solved
    students="${students:+$students, }{\"student\": $(quoted "$student"), \"exercises\": [$results]}"
  done
  if $json; then echo "{\"students\": [$students]}"; else echo "$table"; fi
}

# Copies the files that git tracks, as they are now, with no history. The exercises' tests hold
# right answers too, so an empty file takes their place.
handout() {
  [ -z "$name" ] || die "--handout takes no exercise's name"
  [ ! -e "$1" ] || die "$(short "$1") already exists. Name a new folder"
  git -C "$root" ls-files --error-unmatch run >/dev/null 2>&1 || die "--handout needs a git clone"
  mkdir -p "$1/tests/exercises"
  : >"$1/tests/exercises/CMakeLists.txt"
  git -C "$root" ls-files -z -- ':!lessons/exercises/*/solution.cpp' ':!tests/exercises' |
    (cd "$root" && tar -cf - --null -T -) | tar -xf - -C "$1"
  echo "$(short "$1") is a copy of moegrad without the solutions, and without git's history."
}
