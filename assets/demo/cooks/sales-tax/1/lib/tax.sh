# Sales tax of 8.25%.
tax() {
    echo $(($1 * 825 / 10000))
}
