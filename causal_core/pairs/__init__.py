"""The direction of a pair of columns with no time order."""
