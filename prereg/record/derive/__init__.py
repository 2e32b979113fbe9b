"""What follows from a Record: arrivals, results and deviations. No disk and no clock."""
