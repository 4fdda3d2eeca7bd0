expect 1250 total 800 450
expect '$12.50' money 1250
