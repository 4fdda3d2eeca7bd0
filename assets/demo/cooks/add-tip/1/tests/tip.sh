expect 600 tip 4000 15
expect 0 tip 4000 0
