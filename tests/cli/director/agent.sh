#!/bin/sh
# Every role's agent. It runs the test's script for this job, or else does the job well.

case $KITCHEN_ROLE in
mechanical | builder) job=worker ;;
*) job=$KITCHEN_ROLE ;;
esac
name=$job${KITCHEN_ITEM:+-$KITCHEN_ITEM}
echo "$name-$KITCHEN_ROUND $KITCHEN_MODEL" >>"$DESK/launches"
cp "$KITCHEN_PROMPT_FILE" "$DESK/prompt-$name-$KITCHEN_ROUND"

commit() { git add --all && git commit --quiet --allow-empty -m "worker's own words"; }
cook() { echo "done $*" >"$KITCHEN_ITEM.txt" && commit; }
answer() { printf '%s\n' "$1" >"$KITCHEN_RESULT_FILE"; }
pass() { answer '{"verdict": "pass"}'; }
revise() { answer '{"verdict": "revise", "blocking": [{"file": "a.txt", "line": 3, "what": "too salty"}]}'; }
costs() { echo "{\"input_tokens\": 1000, \"output_tokens\": 100, \"cost_usd\": $1}" >"$KITCHEN_USAGE_FILE"; }
# Waits until the test opens the gate.
gate() {
    echo $$ >"$DESK/$1.new" && mv "$DESK/$1.new" "$DESK/$1.reached"
    until [ -e "$DESK/$1.open" ]; do sleep 0.02; done
}

for script in "$name-$KITCHEN_ROUND" "$name" "$job"; do
    if [ -f "$DESK/$script.sh" ]; then
        # shellcheck source=/dev/null
        . "$DESK/$script.sh"
        exit
    fi
done
if [ "$job" = worker ]; then cook "$KITCHEN_ROUND"; else pass; fi
