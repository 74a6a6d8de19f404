"""One module for each lab, named after it, whose `run_attempt(setup, level, stacks)` runs one set-up."""
