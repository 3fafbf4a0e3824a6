"""From variables to the learners' columns: sources, lags, groups and the design."""
