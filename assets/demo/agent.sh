#!/bin/sh
# Plays a task's agent in the demo. It reports through the hooks that Claude Code uses, and each
# conversation does the one step that the ledger names. Its context sizes are made up.
set -eu

kitchen() { "$DEMO_KITCHEN" "$@"; }

hook() {
    printf '{"hook_event_name": "%s", "session_id": "demo-%s", "context_window": {"context_window_size": 200000}, %s}' \
        "$1" $$ "$2" | kitchen hook station
}

act() {
    printf '\033[1;36m%s\033[0m %s\n' "$1" "$2"
    sleep "$DEMO_PAUSE"
}

stop() {
    log=$HOME/.claude/projects/demo/$$.jsonl
    printf '{"type": "assistant", "cwd": "%s", "message": {"id": "%s", "model": "claude-opus-5-5", "usage": {"input_tokens": %s}}}\n' \
        "$PWD" $$ "$1" >>"$log"
    hook Stop "\"transcript_path\": \"$log\""
}

# Takes the step's number, its code, its test and the next step.
step() {
    act Edit lib/receipt.sh
    printf '%s\n' "$2" >>lib/receipt.sh
    act Edit tests/receipt.sh
    printf '%s\n' "$3" >>tests/receipt.sh
    act Bash 'sh test.sh'
    sh test.sh >/dev/null
    act Bash "kitchen task step $1 done"
    kitchen task step "$1" 'done' >/dev/null
    kitchen task next "$4" >/dev/null
}

offer_clear() {
    act Bash 'kitchen clear-point'
    hook PostToolUse "\"context_tokens\": $1"
    kitchen clear-point >/dev/null
    echo 'Clear point. The ledger is up to date.'
    stop "$1"
}

# The code is written out as text, to be expanded when it runs.
# shellcheck disable=SC2016
cycle() {
    act Read .claude/ledger.md
    case $(kitchen ledger receipts) in
        *'one line'*)
            step 1 'receipt_line() { echo "$1 $(money "$2")"; }' "expect 'Soup \$8.00' receipt_line Soup 800" 'Print the total'
            kitchen task decide 'Keep prices in cents' --because 'the shell has no fractions' >/dev/null
            offer_clear 122000
            ;;
        *'the total'*)
            step 2 'receipt_total() { receipt_line Total "$(total "$@")"; }' "expect 'Total \$12.50' receipt_total 800 450" 'Thank the guest'
            offer_clear 87000
            ;;
        *'the guest'*)
            step 3 'receipt_end() { echo Merci; }' 'expect Merci receipt_end' 'Finish the task'
            # Only now: a branch that moves while the run's workers are busy is a warning on their cards.
            act Bash 'git commit'
            git add --all
            git commit --quiet -m 'Print receipts'
            echo 'All steps are done. Press m to finish the task.'
            stop 41000
            ;;
        *) stop 9000 ;;
    esac
}

printf '\033[2m(scripted opus)\033[0m\n'
hook SessionStart '"source": "startup"'
if [ "${PWD##*/}" = receipts ]; then
    prompt=${KITCHEN_PROMPT:-Work on the task}
    echo "> $prompt"
    hook UserPromptSubmit "\"prompt\": \"$prompt\""
    cycle
fi
while printf '> ' && read -r line; do
    hook UserPromptSubmit '"prompt": "typed"'
    case $line in
        *clear-point*) offer_clear 123000 ;;
        *) echo 'This agent is a script, and only follows the ledger of receipts.' && stop 123000 ;;
    esac
done
