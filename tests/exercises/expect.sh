#!/usr/bin/env bash
# expect.sh PROGRAM STATUS WORDS: the checks must end with that status, and say the words briefly.
output=$("$1" 2>&1)
status=$?
echo "$output"
[ "$status" = "$2" ] || { echo "The exit status is $status, not $2" && exit 1; }
[[ $(tr -s ' \n' ' ' <<<"$output") == *"$3"* ]] || { echo "It does not say: $3" && exit 1; }
[ "$(wc -l <<<"$output")" -le 16 ] || { echo "That is too long to read" && exit 1; }
