# Each guest's share. The first guests take the odd cents.
split_bill() {
    shares=
    guest=0
    while [ "$guest" -lt "$2" ]; do
        shares="$shares $(($1 / $2 + (guest < $1 % $2)))"
        guest=$((guest + 1))
    done
    echo "${shares# }"
}
