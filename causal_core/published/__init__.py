"""The published methods: Granger causality by gradient boosting, and the textbook VAR test."""
