# Sales tax of 8%.
tax() {
    echo $(($1 * 8 / 100))
}
