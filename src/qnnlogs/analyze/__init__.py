"""Drives the stages over a log: once, in a batch, live, or as events."""
