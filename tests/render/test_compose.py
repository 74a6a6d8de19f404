"""The short answer: what it holds, and that it fits."""

import pytest

import qnnlogs
from qnnlogs import report as model
from qnnlogs.diagnose.build_report import diagnose
from qnnlogs.evidence import Evidence
from qnnlogs.facts import facts_of
from qnnlogs.kb.load import load_knowledge
from qnnlogs.logs.input.inputs import Source
from qnnlogs.logs.reader import read_log
from qnnlogs.render.compose import MOST_ROWS, compose
from qnnlogs.render.text import Screen, draw, height
from qnnlogs.resources import SAMPLE_DIR
from support.reports import report_with


def finding(role, title, text="a line", offset=0, **fields):
    evidence = [model.Excerpt(line=7, end_line=7, text=text, offset=offset)]
    return model.Diagnosis(
        id="shape/x", title=title, category="shape", role=role, reason="", evidence=evidence, **fields
    )


def shown(report, **options):
    return draw(compose(report, **options))


def labels(report):
    return [part.label for part in compose(report).parts if part.label]


def test_the_sample_gets_its_cause_one_whole_action_and_a_fallback():
    report = qnnlogs.explain(SAMPLE_DIR / "logcat.txt")
    assert labels(report)[:1] == ["Cause"]
    assert (labels(report).count("Do"), labels(report).count("Else")) == (1, 1)
    for words in (
        "7 | Failed in loading stub",
        "<uses-native-library",
        "is confirmed: https://",
        "It worked if",
    ):
        assert words in shown(report)
    assert len(shown(report, everything=True)) > 2 * len(shown(report))


@pytest.mark.parametrize("platform", [None, "android", "windows"])
def test_the_answer_to_every_entrys_example_fits_and_has_something_to_do(platform):
    knowledge = load_knowledge()
    stated = Evidence(is_qualcomm=True, facts=facts_of({"platform": platform}, "stated"))
    faults = [entry for entry in knowledge.entries.values() if entry.kind != "harmless" and entry.examples]
    lacking = []
    for entry in faults:
        log = read_log(Source.in_memory("log", entry.examples[0].encode()), knowledge)
        report = diagnose(log + stated, knowledge)
        answer = compose(report)
        assert height(answer) <= MOST_ROWS, entry.id
        if report.cause and {"Do", "Next", "Ask"}.isdisjoint(part.label for part in answer.parts):
            lacking.append(entry.id)
    assert lacking == []


def test_a_part_without_room_is_left_out_whole():
    fixes = [
        model.Fix(summary="First", own_steps=[f"step {n}" for n in range(8)], verification="inferred"),
        model.Fix(summary="Second " * 150, verification="inferred"),
    ]
    text = shown(report_with(diagnoses=[finding("cause", "It broke", fixes=fixes)]))
    assert "step 7" in text
    assert "Second" not in text


def test_a_long_line_is_shortened_around_the_known_words():
    before = "wrapper " * 60
    cause = finding("cause", "x", f"{before}the known words {'tail ' * 60}", offset=len(before))
    quoted = [line for line in shown(report_with(diagnoses=[cause])).splitlines() if " | " in line]
    assert len(quoted) == 2
    assert "| ... the known words" in quoted[0]
    assert shown(report_with(diagnoses=[cause]), everything=True).count("wrapper") == 60


def test_a_harmless_line_is_named_only_if_it_looks_alarming():
    notices = [finding("harmless", "Mild"), finding("harmless", "Scary", looks_alarming=True)]
    text = shown(report_with(diagnoses=[finding("cause", "x"), *notices]))
    assert ("Scary" in text, "Mild" in text) == (True, False)


def test_a_command_made_for_this_input_comes_before_any_fix():
    cause = finding("cause", "x", fixes=[model.Fix(summary="By hand", verification="inferred")])
    action = "Have it mended:\nqnnlogs fix a.onnx"
    parts = compose(report_with(diagnoses=[cause], action=action, next_steps=[action])).parts
    assert [(part.label, part.rows[-1].text) for part in parts[1:]] == [
        ("Do", "qnnlogs fix a.onnx"),
        ("Else", "By hand"),
    ]


def test_a_command_is_never_broken_on_a_narrow_screen():
    command = "cp " + "/long/path" * 9
    fix = model.Fix(summary="Copy", own_steps=[command], verification="inferred")
    answer = compose(report_with(diagnoses=[finding("cause", "x", fixes=[fix])]))
    assert command in draw(answer, Screen(columns=60))


def test_rejected_nodes_are_counted_by_kind_and_all_groups_them_by_reason():
    nodes = [model.RejectedNode(node="lone", op_type="Erf", reason="rank", line=1)]
    nodes += [model.RejectedNode(node=f"n{n}", op_type="Sinh", reason="no builder", line=n) for n in (2, 3)]
    report = report_with(placement=model.Placement(on_npu="partly", npu_nodes=4, rejected=nodes))
    assert "4 nodes on the NPU, 3 nodes rejected (2 Sinh, 1 Erf)" in shown(report)
    assert "2 x n2 (Sinh), n3 (Sinh)\n      2 | no builder" in shown(report, everything=True)


def test_a_profile_gives_times_and_shares():
    profile = model.Profile(
        stages=[model.Stage(name="execute", microseconds=14781)],
        ops=[model.OpCost(name="/y/Softmax", value=64696, unit="cycles", share=0.33)],
        emulated=True,
    )
    text = " ".join(shown(report_with(profile=profile)).split())
    for words in ("Emulated on x86", "14.78 ms execute", "33% 64,696 cycles /y/Softmax"):
        assert words in text


def test_a_quote_loses_its_folders_first_and_an_unknown_one_keeps_both_ends():
    line = f"cannot find a symbol in /data/{'deep/' * 40}libwombat.so today"
    assert "symbol in .../libwombat.so today" in shown(report_with(diagnoses=[finding("cause", "x", line)]))
    unknown = finding("cause", "x", f"Attempt to call {'a.long.Name ' * 40}on a null object", is_unknown=True)
    text = shown(report_with(diagnoses=[unknown]))
    assert ("| Attempt to call" in text, "on a null object" in text, text.count(" | ")) == (True, True, 3)
