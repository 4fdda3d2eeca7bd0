expect '334 333 333' split_bill 1000 3
expect '500 500' split_bill 1000 2
