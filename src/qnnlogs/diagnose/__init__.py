"""Chooses the cause, the verdict and the advice."""
