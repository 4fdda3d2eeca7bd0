# A stand-in `gh` over the bare repository $ORIGIN. Its exit codes mislead as the real one's do.
# shellcheck shell=sh

echo "$*" >>"$DESK/gh"
url=https://github.example/app/pull/1
option() {
    wanted=$1
    shift
    while [ "$1" != "$wanted" ]; do shift; done
    echo "$2"
}
head() { git -C "$ORIGIN" rev-parse "$(cat "$DESK/head")"; }

case "$1 $2" in
"api "*/rules/*) cat "$DESK/rules" 2>/dev/null || echo '[]' ;;
"api "*) cat "$DESK/branch" 2>/dev/null || echo '{"protected": false}' ;;
"pr list") if [ -e "$DESK/head" ]; then echo "[{\"url\": \"$url\", \"isCrossRepository\": false}]"; else echo '[]'; fi ;;
"pr create") option --head "$@" >"$DESK/head" && echo "$url" ;;
"pr checks") echo "[{\"name\": \"ci\", \"bucket\": \"$(cat "$DESK/bucket")\"}]" ;;
"pr merge") option --match-head-commit "$@" >"$DESK/queued" ;;
"pr view")
    if [ -e "$DESK/queued" ] && [ ! -e "$DESK/queue-is-slow" ] && [ ! -e "$DESK/merged" ]; then
        git -C "$ORIGIN" commit-tree -p main -m squashed "$(cat "$DESK/queued")^{tree}" >"$DESK/merged"
        git -C "$ORIGIN" update-ref refs/heads/main "$(cat "$DESK/merged")"
    fi
    if [ -e "$DESK/merged" ]; then
        echo "{\"state\": \"MERGED\", \"headRefOid\": \"$(cat "$DESK/queued")\", \"mergeCommit\": {\"oid\": \"$(cat "$DESK/merged")\"}}"
    else
        echo "{\"state\": \"OPEN\", \"headRefOid\": \"$(head)\", \"mergeCommit\": null}"
    fi
    ;;
*) exit 1 ;;
esac
