# Each guest's share.
split_bill() {
    echo $(($1 / $2))
}
