"""Reports made by hand, for the tests of what draws them."""

from qnnlogs import report as model


def report_with(**fields):
    return model.Report(**{"source": "log", "verdict": "failed", "environment": model.Environment()} | fields)
