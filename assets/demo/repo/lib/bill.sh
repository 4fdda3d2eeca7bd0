# The sum of some prices.
total() {
    sum=0
    for price in "$@"; do sum=$((sum + price)); done
    echo "$sum"
}

# Cents, as people write them.
money() {
    printf '$%d.%02d\n' $(($1 / 100)) $(($1 % 100))
}
