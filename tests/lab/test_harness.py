"""The lab's own judgement, which needs none of its environments."""

import sys

import pytest

import qnnlogs
from lab import run
from lab.attempt import Attempt
from lab.judge import advice_shown, same_results, wrong_ending, wrong_report
from lab.scenario import Scenario, load_scenarios
from lab.stacks import pinned_stacks
from lab.ties import broken_ties, claims, unsaid
from qnnlogs.kb.load import load_knowledge

SCENARIOS, BROKEN = load_scenarios()
DEVICE_LOG = "QNN SetupBackend failed Could not find device with ID = 3\n"


@pytest.fixture(scope="module")
def entries():
    return load_knowledge().entries


def attempt(ending="npu", reference=(1.0, 2.0)):
    return Attempt("", ending, [], [], 0.0, list(reference))


def device_scenario(**changes):
    return Scenario(**SCENARIOS["device-id-unknown"].model_dump(exclude_unset=True) | changes)


def test_every_scenario_loads_and_is_tied_to_its_entry(entries):
    stacks = pinned_stacks()
    assert BROKEN == []
    faults = {name: list(broken_ties(scenario, entries, stacks)) for name, scenario in SCENARIOS.items()}
    assert {name: found for name, found in faults.items() if found} == {}


def test_a_broken_scenario_is_named_and_the_others_load(tmp_path):
    (tmp_path / "a.toml").write_text('[good]\n[bad]\nends = "badly"\n[idle]\nentry = "x"\nfix = {}\n')
    (tmp_path / "b.toml").write_text("[good]\n")
    scenarios, problems = load_scenarios(tmp_path)
    assert list(scenarios) == ["good"]
    assert problems[0].startswith("a.toml: [bad] ends:")
    assert "`fix` changes nothing" in problems[1]
    assert problems[2] == "b.toml: [good] is also in a.toml"


def test_a_fix_adds_to_the_options_and_replaces_the_steps():
    fixed = device_scenario(steps=[{"do": "a"}], fix={"options": {"x": "1"}, "steps": []}).fixed()
    assert fixed.options == {"backend_path": "{htp}", "soc_model": "57", "device_id": "3", "x": "1"}
    assert fixed.steps == []


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"name": "renamed"}, "no entry's fix names this scenario"),
        ({"fix": None}, "which has no fix"),
        ({"entry": "config/ort-op-package"}, "expects it neither"),
        ({"entry": "config/absent"}, "there is no entry config/absent"),
        ({"fix": {"model": "conv"}}, "needs `says`"),
        ({"stack": "lab-old"}, "lacks 2.3.0"),
    ],
)
def test_a_loose_tie_is_found(entries, changes, complaint):
    assert any(
        complaint in text for text in broken_ties(device_scenario(**changes), entries, pinned_stacks())
    )


@pytest.mark.parametrize(
    ("fix", "advice", "missing"),
    [
        ({"options": {"vtcm_mb": "8"}}, 'options["vtcm_mb"] = "8"', []),
        ({"options": {"vtcm_mb": "8"}}, "Set vtcm_mb to 8.", []),
        ({"options": {"vtcm_mb": "8"}}, 'options["vtcm_mb"] = "80"', ["vtcm_mb = 8"]),
        ({"options": {"vtcm_mb": "8"}}, "Set vtcm_mb on a Snapdragon 8.", ["vtcm_mb = 8"]),
        ({"options": {"op_packages": False}}, "Remove the packages.", ["op_packages"]),
        (
            {"options": {"backend_path": "{htp}"}},
            "backend_path = get_qnn_gpu_path()",
            ["backend_path = {htp}"],
        ),
        ({"dims": {"batch": 1}}, "add_free_dimension_override_by_name", []),
        ({"says": ["Reshape"]}, "Use a Squeeze.", ["Reshape"]),
    ],
)
def test_advice_must_give_each_part_of_the_fix(fix, advice, missing):
    assert list(unsaid(device_scenario(fix=fix | {"run": True}).fix, advice)) == missing


def test_advice_is_taken_from_the_report(entries):
    [(_, fix)] = claims(device_scenario(), entries)
    assert 'options["device_id"] = "0"' in advice_shown(fix, qnnlogs.explain_text(DEVICE_LOG).diagnoses)
    assert advice_shown(fix, qnnlogs.explain_text("Invalid Qnn context priority.").diagnoses) is None


def test_a_report_with_another_cause_or_verdict_is_wrong():
    report, cause = qnnlogs.explain_text(DEVICE_LOG), "config/ort-device-id"
    assert list(wrong_report(report, device_scenario(), "default", cause)) == []
    assert list(wrong_report(report, device_scenario(ends="error"), "default", cause)) == [
        "the verdict is degraded, not failed"
    ]
    false_alarm = next(wrong_report(report, SCENARIOS["healthy-float"], "default", ""))
    assert false_alarm == f"the cause is {cause}, not none"


def test_an_attempt_is_judged_by_its_ending_and_its_numbers():
    assert list(wrong_ending(attempt("npu"), "npu")) == []
    assert next(wrong_ending(attempt("cpu"), "npu")).startswith("ended as cpu, not npu")
    assert same_results(attempt(), attempt(reference=[1.01, 2.0]), 0.02)
    assert not same_results(attempt(), attempt(reference=[1.1, 2.0]), 0.02)
    assert not same_results(attempt(), attempt(reference=[1.0]), 0.02)


def test_the_lab_skips_on_another_platform(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py"])
    monkeypatch.setattr("platform.machine", lambda: "ARM64")
    assert run.main() == 0
    assert "lab skipped: the HTP emulator needs x86-64 Linux, and this is ARM64" in capsys.readouterr().out


def test_a_pattern_that_matches_nothing_fails(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["run.py", "no-such-*"])
    monkeypatch.setattr(run, "why_unsupported", lambda: None)
    assert run.main() == 2
    assert "no scenario or topic matches no-such-*" in capsys.readouterr().err
