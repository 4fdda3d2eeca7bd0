# shellcheck shell=sh
# A stand-in for interactive Claude Code. It fires the same hooks, and logs each prompt.
# The file `deaf` in $HOME names a hook that it leaves out.
conversation=$$
hook() {
    [ "$(cat "$HOME/deaf" 2>/dev/null)" = "$1" ] && return
    printf '{"hook_event_name":"%s","session_id":"%s","transcript_path":"%s"%s}' \
        "$1" "$conversation" "$HOME/$conversation.jsonl" "$2" | kitchen hook station
}
begin() {
    printf '{"source":"%s"}' "$1" | kitchen hook session-start >"$HOME/briefing"
    hook SessionStart ",\"source\":\"$1\""
}
turn() {
    echo "$conversation $1" >>"$HOME/prompts"
    hook UserPromptSubmit ",\"prompt\":\"$1\""
    tokens=3000 jobs=
    case $1 in
    cycle) tokens=84000 ;;
    grow*) tokens=${1#grow } ;;
    delegate) jobs='{"id":"helper","type":"subagent"}' ;;
    think) return ;;
    esac
    echo "{\"type\":\"assistant\",\"message\":{\"usage\":{\"input_tokens\":$tokens}}}" >"$HOME/$conversation.jsonl"
    [ "$1" = cycle ] && kitchen task next 'Label the jars' && kitchen clear-point
    hook Stop ",\"background_tasks\":[$jobs]"
}

begin startup
while [ $# -gt 0 ] && [ "$1" != -- ]; do shift; done
[ $# -gt 1 ] && turn "$2"
echo "$conversation ready" >>"$HOME/turns"
while read -r line; do
    case $line in
    '') continue ;;
    /clear) conversation=$conversation-cleared && begin clear ;;
    *) turn "$line" ;;
    esac
    echo "$conversation $line" >>"$HOME/turns"
done
