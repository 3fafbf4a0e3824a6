"""Each effect's equation: boosting, the weights of rows, and the sums of a long table."""
