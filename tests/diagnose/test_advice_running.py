"""The advice for memory, execution and crashes fits the log. The lines are composed."""

import pytest

import qnnlogs

QNN = "QnnDsp <W> Initializing HtpProvider\n"
SESSIONS = "ggml-hex: Hexagon backend (experimental) : allocating new registry : ndev {}\n"


@pytest.fixture
def cause(tmp_path):
    def of(text):
        log = tmp_path / "log.txt"
        log.write_text(text + "\n")
        return next(item for item in qnnlogs.explain(log).diagnoses if item.role == "cause")

    return of


def advice(fixes):
    return " ".join(text for fix in fixes for text in (fix.summary, *fix.steps))


def test_one_session_is_advised_only_where_there_are_several(cause):
    failure = "ggml-hex: {} dspqueue_write failed: 0x0000000e"
    assert "NDEV=1" in advice(cause(SESSIONS.format(4) + failure.format("HTP1")).fixes[:1])
    assert "NDEV=1" not in advice(cause(SESSIONS.format(1) + failure.format("HTP0")).fixes)


def test_executorch_is_updated_only_by_its_users(cause):
    line = "QnnDsp <E> Dma execution failed on the skel side. result = 1100 transport error = 0"
    assert "ExecuTorch" not in advice(cause(line).fixes[:1])
    assert "ExecuTorch" not in advice(cause("Using libGenie.so version 1.17.0\n" + line).fixes)
    assert "Update ExecuTorch" in advice(cause("[Qnn ExecuTorch]: " + line).fixes[:3])


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("Failed to find available PD for contextId 41 on deviceId 0 coreId 0", "too many contexts"),
        ("Failed to find available PD for contextId 2 on deviceId 0 coreId 0", "too large"),
        ("Failed to register memHandles for conext 1. Current PD has ~3012.00 MB in use", "do not fit"),
        ("requires 0x2400000 bytes of TCM, which is greater than the TCM size of 0x800000!", "activation"),
        (
            "requires 0x200000 bytes of TCM, which is greater than the TCM size of 0x100000!",
            "VTCM size was set",
        ),
        ("while running QNN_123456_130 node. QNN graph execute error. Error code: 6001", "many partitions"),
        (
            "Failed to create QNN context: 1002\n"
            "Failed to create QNN context for function qnn_partition_23, base",
            "split the model",
        ),
    ],
)
def test_a_value_in_the_log_decides_the_reason(cause, line, reason):
    first = cause(QNN + line).causes[0]
    assert reason in first.summary
    assert first.ground


def test_a_failed_registration_echoes_the_line_that_says_why(cause):
    echo = "QnnDsp <E> Failed to register mem with error 0x1f43"
    root = "QnnDsp <E> fd 9 already mapped with mismatched size: registered 4096, got 8192\n"
    assert cause(echo).id == "memory/registration-failed"
    assert cause(root + echo).id == "memory/tensor-not-registered"
