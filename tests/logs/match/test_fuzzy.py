"""Matching of damaged lines. `python -m support.damage` measures it over every entry."""

import pytest

import qnnlogs
from support.damage import OPPOSITES, trials

LONG = "Failed to hatch the platypus egg since the burrow {name} floods during spring tides"


@pytest.mark.parametrize(
    ("line", "is_found"),
    [
        ("Couldn't hatch a platypus egg since burrow B floods during spring tides", True),
        ("Failed to hatch the platypus egg since the burrow B floods during spr", True),
        ("Failed to hatch the platypus egg since the burrow B floods", True),
        ("Failed to hatch the big platypus egg since the burrow B floods during spring tides", True),
        ("Failed to hatch the platypus egg since the burrow B floods during autumn tides", True),
        ("Failed to warm the platypus egg since the burrow B floods during spring tides", True),
        ("Failed to hatch the platypus egg", False),
        ("Failed to warm the emu egg since the nest B floods during autumn tides", False),
        ("Failed to unhatch the platypus egg since the burrow B floods during spring tides", False),
        ("Failed to hatch the platypus egg since the burrow B floods before spring tides", False),
        ("Failed to hatch the platypus egg since the burrow B floods not during spring tides", False),
    ],
)
def test_a_long_message_bears_a_cut_or_a_few_other_words_but_no_other_meaning(write_entry, line, is_found):
    report = qnnlogs.explain_text(line, kb=write_entry("config/egg", f'match = ["{LONG}"]'))
    assert (("config/egg", "similar") in [(item.id, item.match) for item in report.diagnoses]) is is_found


def test_a_message_that_ends_in_other_words_is_not_a_cut_one(write_entry):
    folder = write_entry("config/egg", 'match = ["Platypus eggs are not hatching yet, for {name}"]')
    report = qnnlogs.explain_text("QnnDsp <E> Platypus eggs are not hatching for now, for B", kb=folder)
    assert "config/egg" not in [item.id for item in report.diagnoses]


def test_words_in_another_order_are_the_same_message(write_entry):
    folder = write_entry("config/egg", 'match = ["Failed to incubate platypus hatchling"]')
    found = qnnlogs.explain_text("QnnDsp <E> Platypus hatchling incubation failed", kb=folder).diagnoses[0]
    assert (found.id, found.match) == ("config/egg", "similar")


@pytest.mark.parametrize(
    ("ending", "found"), [("was not picked by this EP", True), ("was picked by this EP", False)]
)
def test_other_words_find_the_entry_and_the_opposite_does_not(ending, found):
    line = (
        "Node 'Resize' OpType:Resize with domain:com.ms.internal.nhwc was added using the NHWC format "
        f"as requested by QNNExecutionProvider, but {ending}."
    )
    named = [(item.id, item.match) for item in qnnlogs.explain_text(line).diagnoses]
    assert (("op-rejected/nhwc-resize-refused", "similar") in named) is found


def test_no_success_line_other_code_or_other_vendors_twin_finds_the_entry():
    results = list(trials(OPPOSITES, seed=1))
    assert {kind for kind, _, _ in results} == set(OPPOSITES)
    assert [text for _, text, raised in results if raised] == []


@pytest.mark.parametrize(
    ("line", "match"),
    [
        ("Failed to hatch the platypus egg in libBurrow.so, error 1002", "exact"),
        ("Failed to hatch the platy\npus egg in libBurrow.so,\n   error 1002", "exact"),
        ("E/Qnn(7): Failed to hatch the platypus\nE/Qnn(7): egg in libBurrow.so, error 1002", "exact"),
        ("E/Qnn(7): Failed to hatch the platypus\nE/Qnn(8): egg in libBurrow.so, error 1002", None),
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
    assert next((item.match for item in report.diagnoses if item.id == "config/egg"), None) == match


@pytest.mark.parametrize(
    "notice", ["Running qnn-context-binary-generator", "qnn-context-binary-generator pid:45590"]
)
def test_the_harmless_end_of_a_message_is_no_sign_of_its_fault(notice):
    report = qnnlogs.explain_text(notice)
    assert (report.verdict, report.diagnoses) == ("unknown", [])
