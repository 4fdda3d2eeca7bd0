# Sales tax of 8.25%, with half a cent rounded up.
tax() {
    echo $((($1 * 825 + 5000) / 10000))
}
