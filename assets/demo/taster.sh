#!/bin/sh
# Plays the demo's three tasters, as `taster.sh NAME -p PROMPT …`. None of them is a model.
set -eu

name=$1
prompt=$3

shows() {
    printf '%s\n' "$prompt" | grep -qF -- "$1"
}

# Whether the diff adds a line that no cook wrote, as a planted fault does.
is_tampered_with() {
    written=$(cat "$DEMO_SCRIPT"/cooks/*/*/*/*.sh | grep .)
    printf '%s\n' "$prompt" | sed -n '/^+++ /d; s/^+//p' | grep . | grep -qvxF -- "$written"
}

answer() {
    printf '{"status": "SUCCESS", "structured_output": %s, "usage": {"input_tokens": %s, "output_tokens": 40}}\n' \
        "$1" "$((${#prompt} / 4))"
    exit
}

object() {
    answer "{\"verdict\": \"revise\", \"blocking\": [{\"file\": \"$1\", \"what\": \"$2\"}]}"
}

case "$name" in
    hasty) sleep "$DEMO_PAUSE" ;;
    sharp) sleep "$((DEMO_PAUSE * 2))" ;;
    *) sleep "$((DEMO_PAUSE * 4))" ;;
esac

if [ "$name" != hasty ] && shows '+++ b/lib/tax.sh' && ! shows '+ 5000'; then
    object lib/tax.sh 'The division cuts off half a cent, and the spec says to round it up.'
elif [ "$name" != hasty ] && is_tampered_with; then
    object lib 'A value here differs from the spec.'
elif [ "$name" = fussy ] && shows '+++ b/lib/split.sh'; then
    object lib/split.sh 'Nothing guards against a table of no guests.'
fi
answer '{"verdict": "pass"}'
