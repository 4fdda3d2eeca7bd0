# A tip, as a percentage of the bill.
tip() {
    echo $(($1 * $2 / 100))
}
