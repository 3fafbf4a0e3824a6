"""The direction of a pair: which of two columns with no time order is the cause."""
