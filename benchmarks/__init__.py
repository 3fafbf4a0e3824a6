"""Measurements of accuracy, time and memory, beside the peers."""
