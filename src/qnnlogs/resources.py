"""Where kb/, grammars/ and samples/ are: inside the package in a wheel, at the top of a checkout."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent
_ROOT = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent

KB_DIR = _ROOT / "kb"
GRAMMAR_DIR = _ROOT / "grammars"
SAMPLE_DIR = _ROOT / "samples"
READY_DIR = _PACKAGE / "ready"  # what scripts/build_hook.py has compiled
SCENARIO_DIR = _ROOT / "tests" / "lab" / "scenarios"  # only in a checkout
