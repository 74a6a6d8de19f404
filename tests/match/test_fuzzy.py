from collections import Counter

import pytest

import qnnlogs
from support.damage import DAMAGE, OPPOSITES, trials


def test_nine_in_ten_damaged_examples_still_find_their_entry():
    counts = Counter(raised for _, _, raised in trials(DAMAGE, seed=1))
    assert counts.total() > 1000
    assert counts[True] / counts.total() >= 0.9


def test_no_success_line_other_code_or_other_vendors_twin_finds_the_entry():
    results = list(trials(OPPOSITES, seed=1))
    assert {kind for kind, _, _ in results} == set(OPPOSITES)
    assert [text for _, text, raised in results if raised] == []


@pytest.mark.parametrize(
    ("line", "match"),
    [
        ("Failed to hatch the platypus egg in libBurrow.so, error 1002", "exact"),
        ("Failed to hatch the platy\npus egg in libBurrow.so,\n   error 1002", "exact"),
        ("E/app(7): Failed to hatch the platypus\nE/app(7): egg in libBurrow.so, error 1002", "exact"),
        ("E/app(7): Failed to hatch the platypus\nE/app(8): egg in libBurrow.so, error 1002", None),
        ("**Failed to hatch** the platypus egg in libBurrow.so, error 1002", "exact"),
        ("Could not hatch a platypus egg in libBurrow.so (error 0x3ea)", "similar"),
        ("Failed to hatch the platpyus egg in libBurrow.so, error 1002", "similar"),
        ("led to hatch the platypus egg in libBurrow.so, error 1002", "similar"),
        ("Managed to hatch the platypus egg in libBurrow.so, error 1002", None),
        ("Could not hatch the platypus egg in libBurrow.so, error 1003", None),
        ("Could not hatch the platypus egg in libBorrow.so, error 1002", None),
        ("Could not hatch the echidna egg in libBurrow.so, error 1002", None),
        ("CUDA could not hatch the platypus egg in libBurrow.so, error 1002", None),
    ],
)
def test_the_guards(write_entry, line, match):
    folder = write_entry(
        "config/egg", 'match = ["Failed to hatch the platypus egg in libBurrow.so, error {code=1002}"]'
    )
    report = qnnlogs.explain_text(line, kb=folder)
    assert next((item.match for item in report.diagnoses), None) == match
