"""Answers from a fitted model: what a change will do, and what comes next."""
