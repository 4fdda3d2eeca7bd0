expect 83 tax 1000
expect 165 tax 2000
