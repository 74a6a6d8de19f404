"""`healthy` needs the last word, and a harmless use of "error" is no failure. The logs are composed."""

import pytest

import qnnlogs

PROOFS = {
    "placed": "[V:onnxruntime:, s.cc:1 V] All nodes placed on [QNNExecutionProvider]. Number of nodes: 1",
    "delegated": "INFO: TfLiteQnnDelegate delegate: 70 nodes delegated out of 70 nodes with 1 partitions.",
    "ran": "0.0ms [  INFO ]  <I> QnnGraph_execute done. status 0x0",
}
each_proof = pytest.mark.parametrize("proof", PROOFS.values(), ids=PROOFS)


def explain(*lines):
    return qnnlogs.explain_text("\n".join(lines))


@each_proof
@pytest.mark.parametrize(
    ("ending", "verdict"),
    [
        ("ERROR: Node number 70 (TfLiteQnnDelegate) failed to invoke.", "failed"),
        ("Traceback (most recent call last):\nOSError: the side pool ran dry", "failed"),
        ("NPU inference timed out after 30 s", "unknown"),
        ("Falling back to CPU.", "unknown"),
        ("Killed", "unknown"),
        ("run.sh: line 4:  812 Killed     python run.py", "unknown"),
        ("##[error]Process completed with exit code 139.", "unknown"),
        ("QNN HTP tests: 39 passed, 3 failed", "failed"),
        ("QNN HTP tests: 42 passed, 0 failed", "healthy"),
        ("100% tests passed, 0 tests failed out of 4", "healthy"),
        ("Passed!  - Failed:     0, Passed:    12", "healthy"),
        ("HTP vs CPU RMS error: 0.003", "healthy"),
        ("QNN vs CPU: max abs error: 0.003", "healthy"),
    ],
)
def test_what_follows_the_proof_decides(proof, ending, verdict):
    assert explain(proof).verdict == "healthy"
    assert explain(proof, ending).verdict == verdict


@each_proof
def test_proof_answers_an_unknown_error_above_it(proof):
    assert explain("ERROR: QNN side pool ran dry", proof).verdict == "healthy"


def test_a_crash_after_the_proof_is_named_by_its_line():
    assert "line 3" in explain(PROOFS["placed"], "step 1", "Killed").summary


@pytest.mark.parametrize(
    "choice",
    [
        "[V:onnxruntime:, ep.cc:803 QnnEp] Using backend path: /opt/app/libQnnGpu.so",
        "[V:onnxruntime:, ep.cc:803 QnnEp] Using backend path: QnnCpu.dll",
        "[V:onnxruntime:, ep.cc:210 QNNExecutionProvider] Backend path: QnnGpu.dll",
        "INFO: External delegate options: [backend_type:gpu;]",
    ],
)
def test_another_backend_of_qnn_is_not_the_npu(choice):
    report = explain(choice, PROOFS["placed"])
    assert (report.verdict, report.placement, "libQnnHtp.so" in report.next_steps[0]) == (
        "unknown",
        None,
        True,
    )


def test_a_run_on_the_cpu_for_comparison_leaves_the_proof_standing():
    run = "$ qnn-net-run --model libm.so --backend libQnn{}.so\nFinished Executing Graphs"
    assert explain(run.format("Htp"), run.format("Cpu")).verdict == "healthy"


def test_a_language_models_answer_is_not_its_log():
    answer = ["[BEGIN]: It sank.", "The crew failed to see the ice, and many were killed", "[END]"]
    assert explain('[INFO]  "Using create From Binary"', *answer).verdict == "healthy"


def test_an_apps_own_word_that_the_npu_failed_follows_the_proof():
    head = "01-01 10:00:00.000  1234  1250 "
    lines = f"{head}I tflite  : {PROOFS['delegated']}", f"{head}E Detector: NPU inference failed"
    assert [error.line for error in explain(*lines).unexplained] == [2]


def test_an_unknown_error_that_tells_of_a_fallback_only_degrades():
    assert explain("[app] QNN side pool unavailable, falling back to CPU").verdict == "degraded"


@pytest.mark.parametrize("line", ["QNN: side pool 0 failed", "QNN 2.28.0 failed to fill the side pool"])
def test_a_zero_that_is_no_count_hides_no_failure(line):
    assert explain(line).verdict == "failed"


@pytest.mark.parametrize(
    "log",
    [
        "qnn-context-binary-generator --backend libQnnHtp.so --log_level error",
        '{"backend": {"type": "QnnHtp", "log_level": "error"}}',
        "[QNN] Tests run: 12, Failures: 0, Errors: 0",
        "Setting QNN log level to ERROR",
        "-- Performing Test HAVE_QNN_HTP - Failed",
        '\u2502   13 except Exception: print("QNN failed")   \u2502',
        "Whisper on QNN HTP: word error rate 4.2%",
        "+ trap 'echo \"QNN build failed\"' ERR",
        '/src/qnn/App.cpp: In function main\n  212 |     QNN_ERROR("Could not create context");',
        "usage: qairt-quantizer\n  --fast                Skips a pass.\n"
        + " " * 24
        + "Note: Cannot be used on the HTP",
        "Unable to strip the following libraries: libQnnHtpV73Skel.so.\nBUILD SUCCESSFUL in 41s",
        "ERROR: pip cannot resolve numpy\nSuccessfully installed onnxruntime-qnn-1.22.0",
    ],
)
def test_a_harmless_word_of_trouble_is_no_cause(log):
    report = explain(log)
    assert (report.verdict, report.cause) == ("unknown", None)


def test_the_stacks_own_error_outlasts_a_later_build():
    assert explain("QnnDsp <E> side pool ran dry", "BUILD SUCCESSFUL in 41s").verdict == "failed"


def test_a_deeply_indented_line_with_a_level_is_still_an_error():
    assert explain(" " * 24 + "QnnDsp <E> side pool ran dry").verdict == "failed"


def test_a_message_may_begin_with_a_keyword_of_a_language():
    assert explain("catch exception: QNN failed to fill the side pool").verdict == "failed"


def test_a_backend_that_is_chosen_again_holds():
    names = ("Htp", "Cpu", "Htp")
    choices = [f"[V:onnxruntime:, ep.cc:803 QnnEp] Using backend path: libQnn{name}.so" for name in names]
    assert explain(*choices, PROOFS["placed"]).verdict == "healthy"
