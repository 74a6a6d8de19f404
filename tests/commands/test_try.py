"""What `qnnlogs try` does before it needs the backend. The lab runs the rest."""

import importlib.util

import pytest

from qnnlogs.trial.request import Request, parse_shape


@pytest.mark.skipif(bool(importlib.util.find_spec("onnxruntime_qnn")), reason="the extra is installed")
def test_without_the_extra_it_prints_the_install_command(run_qnnlogs):
    status, _, error = run_qnnlogs("try", "model.onnx")
    assert status == 2
    assert 'pip install "qnnlogs[try]"' in error


@pytest.mark.parametrize(
    "flags", [("--shape", "x=1,n"), ("--const", "sr"), ("--option", "key"), ("--timeout", "0")]
)
def test_a_wrong_flag_gets_one_line(run_qnnlogs, flags):
    status, _, error = run_qnnlogs("try", "model.onnx", *flags)
    assert (status, error.count("\n")) == (2, 1)
    assert flags[0] in error


def test_a_printed_command_keeps_a_name_whole():
    name, shape = parse_shape("my input:0=1,32")
    assert (
        Request("m.onnx", shapes={name: shape})
        .command()
        .replace('"', "'")
        .endswith("--shape 'my input:0=1,32'")
    )
