expect 82 tax 1000
