"""The output of snpe-diagview. The samples are composed, in the layouts of releases 2.9, 2.15 and 2.37."""

import pytest

import qnnlogs


def older(layers, *, run=3000, accelerator=600):
    return (
        "Software library version: 2.15.1.230926150623_62883\n\n"
        "Dnn Runtime Load/Deserialize/Create/De-Init Statistics:\n-----\n"
        "Load: 300 us\nDeserialize: 0 NONE\nCreate: 9000 us\n\nInit: 10000 us\nDe-Init: 700 us\n\n"
        f"Average SNPE Statistics:\n-----\nTotal Inference Time: {run} us\n"
        f"Accelerator Time: {accelerator} us\n\nLayer Times: \n-----\n{layers}"
    )


def newer(subnets, layers=""):
    return (
        "Software library version: 2.37.0.250724175447_124859\n\nSNPE Create Statistics:\n-----\n"
        "  Load: 400 us\n  Init: 5000 us\n  RPC Init Time: 0 \n\nSNPE Execute Statistics (Averaged):\n-----\n"
        "  Total Inference Time: 900 us\n  Num times yield occurred: 0\n  Accelerator Time: 50 us\n\n"
        f"  Per-Subnet Execution Times: \n{subnets}\n  Per-Layer Execution Times: \n{layers}"
    )


ON_DSP = "  0: /a/Conv:OpId_18 (cycles) : 750 cycles : DSP\n  1: Output OpId_3 (cycles) : 250 cycles : DSP\n"
ON_CPU = "  0: _/a/Conv : 70 us : CPU\n  1: _/b/Relu : 30 us : CPU\n"


def stages(report):
    return {stage.name: stage.microseconds for stage in report.profile.stages}


def test_a_run_on_the_dsp_is_healthy_and_gives_its_slowest_layers():
    report = qnnlogs.explain_text(older(ON_DSP))
    assert (report.verdict, report.placement.on_npu, report.warnings) == ("healthy", "wholly", [])
    assert (report.environment.runtime, report.environment.qnn_version) == ("snpe", "2.15.1")
    assert [(op.name, op.share) for op in report.profile.ops] == [("/a/Conv", 0.75), ("Output", 0.25)]
    wanted = {"Initialise": 10000, "Mean run": 3000, "Mean run, on the accelerator": 600}
    assert wanted.items() <= stages(report).items()


def test_layers_without_names_are_numbered():
    report = qnnlogs.explain_text(older("0: 5 cycles : DSP\n1: 15 cycles : DSP\n"))
    assert [op.name for op in report.profile.ops] == ["layer 1", "layer 0"]


def test_a_run_on_the_cpu_is_no_proof():
    report = qnnlogs.explain_text(older(ON_CPU, accelerator=0))
    assert (report.verdict, report.placement.on_npu, report.diagnoses) == ("degraded", "none", [])


@pytest.mark.parametrize(("accelerator", "verdict"), [(0, "unknown"), (600, "healthy")])
def test_a_profile_without_layers_goes_by_the_accelerators_time(accelerator, verdict):
    report = qnnlogs.explain_text(older("", accelerator=accelerator))
    assert (report.verdict, report.placement) == (verdict, None)


@pytest.mark.parametrize("step", [1, -1])
def test_of_several_profiles_the_one_on_the_npu_leads(step):
    report = qnnlogs.explain_text("".join([older(ON_CPU, run=8000, accelerator=0), older(ON_DSP)][::step]))
    assert report.verdict == "healthy"
    assert {"Mean run": 3000, "Mean run of another profile, on CPU": 8000}.items() <= stages(report).items()
    assert "2 profiles" in report.warnings[0]


def test_layers_that_fell_back_are_named():
    subnets = "    Subnet 0 (DSP) : 1000 cycles\n    Subnet 1 (CPU) : 40 us\n"
    report = qnnlogs.explain_text(newer(subnets, ON_DSP + "  2: /c/NonZero : 40 us : CPU\n"))
    assert (report.verdict, report.placement.on_npu) == ("degraded", "partly")
    assert (report.placement.partitions, report.placement.cpu_node_names) == (1, ["/c/NonZero"])


def test_a_cut_profile_says_so():
    report = qnnlogs.explain_text(older("").partition("Average")[0])
    assert (report.verdict, report.warnings) == ("unknown", ["The profile ends before any run."])


def test_the_binary_log_is_refused_with_the_command_that_converts_it(tmp_path):
    (tmp_path / "SNPEDiag_0.log").write_bytes(b"\x40\x01\0\0\x10\0\0\0" + bytes(300))
    with pytest.raises(qnnlogs.QnnlogsError, match="snpe-diagview --input_log"):
        qnnlogs.explain(tmp_path / "SNPEDiag_0.log")
