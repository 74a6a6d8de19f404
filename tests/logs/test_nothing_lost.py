"""Long logs, live logs, folders and stores lose nothing in silence."""

import json
import queue
import re
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import qnnlogs
from qnnlogs.cache import cached, ready_made
from qnnlogs.kb.load import load_knowledge
from qnnlogs.logs.runs import attempts
from qnnlogs.redact import redact_text
from qnnlogs.resources import SAMPLE_DIR

FAULT = "<E> Failed to load skel, error: 4000"
ON_NPU = "[V:onnxruntime:, s.cc:1 Verify]  All nodes placed on [QNNExecutionProvider]. Number of nodes: 1"


def logcat(pid, level, message):
    return f"12-01 10:14:02.940 {pid:5} {pid:5} {level} app: {message}\n"


@pytest.mark.parametrize(
    ("first", "verdict"), [(ON_NPU, "healthy"), ("<E> Side pool exceeds the heap", "failed")]
)
def test_an_early_run_survives_thousands_of_later_processes(first, verdict):
    later = (
        logcat(1000 + n, "I", "fastrpc_apps_user.c:1: opened") for n in range(attempts.MOST_ATTEMPTS + 100)
    )
    assert qnnlogs.explain_text(logcat(999, "E", first) + "".join(later)).verdict == verdict


@pytest.mark.parametrize("result", ["PASSED", "FAILED"])
def test_a_model_past_the_limit_is_still_placed(monkeypatch, result):
    monkeypatch.setattr(attempts, "MOST_EVENTS", 50)
    group = f"Validation {result} for 1 nodes in OrtNodeUnit (Conv) :\n"
    group += "\tOperator type: Conv Node name: /c Node index: 1\n"
    report = qnnlogs.explain_text(f"[V:onnxruntime:, qnn_execution_provider.cc:1 Log] {group}" * 100 + ON_NPU)
    assert (report.verdict, report.placement.partitions) == ("healthy", 1)
    assert bool(report.warnings) is (result == "FAILED")


def test_a_folder_with_links_pictures_and_unrelated_logs(run_qnnlogs, tmp_path):
    logs, elsewhere = tmp_path / "logs", tmp_path / "elsewhere"
    for path, data in {
        elsewhere / "run.log": FAULT.encode(),
        logs / "shot.png": b"\x89PNG\0\0\0",
        **{logs / f"step{number}.txt": b"all is well" for number in range(5)},
    }.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(data)
    try:
        (logs / "linked").symlink_to(elsewhere)
        (elsewhere / "back").symlink_to(logs)
        (logs / "linked").lstat()  # Wine reports success and makes none
    except OSError:
        pytest.skip("this user may not make links")
    status, output, error = run_qnnlogs("explain", logs, "--fail-on", "failed")
    assert (status, output.count("FAILED"), output.count(".txt")) == (1, 1, 1)
    assert "shot.png" in error
    assert run_qnnlogs("events", logs)[0] == 0
    assert run_qnnlogs("explain", logs / "shot.png")[0] == 2
    assert run_qnnlogs("explain", "--format", "json", logs / "step*.txt")[1].count("\n") == 5


@pytest.mark.skipif(sys.platform == "win32", reason="an open file cannot be replaced there")
@pytest.mark.parametrize(
    ("rerun", "verdict"),
    [("replaced", "failed"), ("rewritten", "failed"), ("unfinished", "failed"), ("emptied", "healthy")],
)
def test_follow_behaves_as_tail_does(tmp_path, rerun, verdict):
    log = tmp_path / "run.log"
    log.write_text("one\ntwo\nSkel lib id mismatch\n")
    command = [sys.executable, "-m", "qnnlogs", "explain", "--follow", "--format", "json", log]
    reports = queue.Queue()
    with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
        threading.Thread(
            target=lambda: [reports.put(json.loads(row)) for row in process.stdout], daemon=True
        ).start()
        try:
            assert reports.get(timeout=60)["verdict"] == "failed"
            if rerun == "replaced":
                log.unlink()
            text = {"emptied": f"{ON_NPU}\n", "unfinished": FAULT}.get(rerun, f"{FAULT}\n" + "more\n" * 20)
            log.write_text(text)
            report = reports.get(timeout=60)
        finally:
            process.kill()
    assert report["verdict"] == verdict
    assert [item["evidence"][0]["line"] for item in report["diagnoses"]] == [1] * (verdict == "failed")


def test_a_damaged_cache_is_built_again(tmp_path, monkeypatch):
    monkeypatch.setenv("QNNLOGS_CACHE", str(tmp_path))
    assert cached("x", "stamp", lambda: "stub") == cached("x", "stamp", lambda: "not built") == "stub"
    [file] = tmp_path.iterdir()
    file.write_bytes(file.read_bytes().replace(b"stub", b"skel"))
    assert cached("x", "stamp", lambda: "built again") == "built again"


def test_what_a_wheel_carries_is_used_only_while_its_files_are_unchanged(tmp_path, monkeypatch):
    (entry := tmp_path / "entry.toml").write_text("stub")
    monkeypatch.setattr("qnnlogs.cache.READY_DIR", tmp_path / "ready")
    with monkeypatch.context() as building:
        building.setenv("QNNLOGS_READY_MADE_INTO", str(tmp_path / "ready"))
        assert ready_made("x", [entry], lambda: "from the wheel") == "from the wheel"
    monkeypatch.setenv("QNNLOGS_CACHE", str(tmp_path / "empty"))
    entry.write_text("stub")  # as an installer does
    assert ready_made("x", [entry], lambda: "built") == "from the wheel"
    entry.write_text("skel")
    monkeypatch.setenv("QNNLOGS_CACHE", str(tmp_path / "also empty"))
    assert ready_made("x", [entry], lambda: "built") == "built"


def test_several_writers_share_a_new_database(run_qnnlogs, tmp_path):
    def add(_):
        status, output, error = run_qnnlogs("events", SAMPLE_DIR / "logcat.txt", "--db", tmp_path / "e.db")
        assert status == 0, error
        return int(re.search(r"(\d+) new events", error)[1]), output.count("\n")

    with ThreadPoolExecutor(4) as pool:
        added, printed = zip(*pool.map(add, range(4)), strict=True)
    assert sum(added) == printed[0]


def test_a_traces_escapes_never_reach_the_terminal(run_qnnlogs):
    node = {"node_name": "a\x1b]0;x\a\u202e", "op_type": "Sinh", "reason": "no\x9b2J"}
    trace = json.dumps({"subgraph_traces": [], "unsupported_nodes": [node]}).encode()
    _, output, _ = run_qnnlogs("explain", "--all", stdin=trace)
    assert "a?]0;x??" in output
    assert not set(output) & set("\x1b\a\x9b\u202e")


def test_redirected_output_is_utf8_whatever_the_locale(run_qnnlogs):
    env = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert "模型" in run_qnnlogs("explain", stdin=f"{FAULT} 模型".encode(), env=env)[1]


@pytest.mark.parametrize(
    "text",
    [
        "Jun  1 12:00:00 jdoe-laptop app[12]: x",
        "/local/mnt/workspace/jdoe/m.bin /tmp/pytest-of-jdoe/x",
        "file:///C:/Users/J%20jdoe/m.onnx",
        "D:\\OneDrive - jdoe Ltd\\m.onnx",
        "Cookie: id=jdoe; theme=dark",
        "AccountKey=jdoeAbCd0123456789==;",
    ],
)
def test_redaction_hides(text):
    assert "jdoe" not in redact_text(text)


def test_redaction_keeps_node_names_and_our_own_advice():
    line = "<E> odd node /media/conv1/Conv token: input_ids_quantized"
    assert redact_text(line) == line
    steps = [
        step.text for entry in load_knowledge().entries.values() for fix in entry.fixes for step in fix.steps
    ]
    assert [step for step in steps if redact_text(step) != step] == []
    log = "/home/vendor/x: <E> Failed to load skel, error: 4000"
    plain, redacted = (qnnlogs.explain_text(log, redact=flag).diagnoses[0] for flag in (False, True))
    assert "/vendor/" in plain.model_dump_json(include={"fixes"})
    assert (redacted.fixes, "vendor" in redacted.evidence[0].text) == (plain.fixes, False)
