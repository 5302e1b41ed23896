# shellcheck shell=bash disable=SC2154
# ./run lesson [N] [FLAGS]. A lesson is a folder NN_name, and its page's first line is its title.

list_lessons() {
  for page in "$root"/lessons/[0-9][0-9]_*/README.md; do
    printf '%-58s %s\n' "$(sed -n '1s/^# //p' "$page")" "${page#"$root/"}"
  done
  echo
  echo "Read a page, then run it: ./run lesson N [--seed S] [--check] [--help]"
}

case ${1:---help} in
  -h | --help) list_lessons && exit 0 ;;
  [0-9]) pattern=0$1 ;;
  *) pattern=$1 ;;
esac

for folder in "$root"/lessons/[0-9][0-9]_*; do
  name=${folder##*/}
  if [ "$pattern" = "${name%%_*}" ] || [ "$pattern" = "$name" ]; then
    shift
    build release "lesson_$name"
    if grep -q join_ranks "$folder/main.cpp"; then
      use_mpi release
      exec mpiexec -n 2 "$build/bin/lesson_$name" "$@"
    fi
    exec "$build/bin/lesson_$name" "$@"
  fi
done
die "there is no lesson '$1'. ./run lesson lists them"
