# Runs the test files that are named, or else all of them.
for file in lib/*.sh; do . "./$file"; done

failed=0
expect() {
    wanted=$1
    shift
    got=$("$@")
    if [ "$got" = "$wanted" ]; then
        printf '\033[32mok\033[0m    %s\n' "$*"
    else
        printf '\033[31mFAIL\033[0m  %s: wanted %s, got %s\n' "$*" "$wanted" "$got"
        failed=1
    fi
}

[ $# -gt 0 ] || set -- tests/*.sh
for file in "$@"; do
    [ -f "$file" ] || { echo "there is no $file"; exit 1; }
    . "./$file"
done
exit $failed
