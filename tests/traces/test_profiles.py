"""QNN's profile, as CSV and as text."""

import csv
import io

import pytest

import qnnlogs
from qnnlogs.traces import costs
from qnnlogs.traces.detect import read_trace
from support.trace_files import (
    HEADER,
    LINTING_TEXT,
    OPS,
    ORT_CSV,
    VIEWER_CSV,
    VIEWER_TEXT,
    compile_rows,
    run_rows,
)


def read(text):
    return read_trace(text.encode())


def stages(trace):
    return {stage.name: stage.microseconds for stage in trace.profile.stages}


def ops(trace):
    return [(op.name, op.value, op.unit, op.share) for op in trace.profile.ops]


def test_the_first_run_is_apart_from_the_later_ones():
    assert stages(read(ORT_CSV)) == {
        "Compile": 24000,
        "First run": 9000,
        "Later runs (mean of 2)": 2500,
        "First run, on the accelerator": 8900,
        "Later runs, on the accelerator (mean of 2)": 2400,
        "Compile: Graph Optimizations": 12000,
    }


def test_ops_are_summed_over_the_runs_with_the_slowest_first():
    trace = read(ORT_CSV)
    assert ops(trace) == [
        ("/a/Conv", 18000, "cycles", 0.6),
        ("/b/Relu", 9000, "cycles", 0.3),
        ("Transpose_token_4", 3000, "cycles", 0.1),
    ]
    assert "/a/Conv" in ORT_CSV.splitlines()[trace.profile.ops[0].line - 1]
    assert trace.warnings == []


def test_cycles_and_microseconds_are_never_added():
    timed = "0,NODE,999999,US,BACKEND,SUB-EVENT,/a/Conv\n"
    assert ops(read(HEADER + timed + run_rows(500, {"/a/Conv": 10}))) == [
        ("/a/Conv", 10, "cycles", 1.0),
        ("/a/Conv", 999999, "us", 1.0),
    ]


def test_only_the_x86_backend_is_marked_as_emulated():
    assert read(HEADER + run_rows(500, OPS, threads=0)).profile.emulated
    assert not read(ORT_CSV).profile.emulated
    assert not read(VIEWER_CSV).profile.emulated


def test_partitions_are_compiled_once_each_and_run_in_turn():
    compiles = compile_rows(4000) * 2 + compile_rows(1000)
    trace = read(HEADER + compiles + "".join(run_rows(time, OPS) for time in (900, 800, 300, 200)))
    assert stages(trace)["Compile (sum of 2)"] == 5000
    assert stages(trace)["Compile: Graph Optimizations (sum of 2)"] == 2500
    assert (stages(trace)["First run"], stages(trace)["Second run"]) == (1700, 500)
    assert not trace.proves_npu


def test_sessions_appended_to_one_file_are_warned_of():
    assert "several sessions" in read(ORT_CSV + compile_rows(100) + run_rows(700, OPS)).warnings[0]


def test_the_viewers_csv_keeps_its_graphs_apart():
    trace = read(VIEWER_CSV)
    assert stages(trace) == {
        "Load context binary": 5000,
        "First run of Graph 0: encoder": 900,
        "First run of Graph 0: encoder, on the accelerator": 800,
        "First run of Graph 1: decoder": 300,
        "Release": 700,
    }
    assert trace.facts == {"runtime": "qnn-sdk", "qnn_version": "2.38.0"}
    assert [metric.value for metric in trace.profile.metrics] == [2.125]


def test_a_backend_without_an_accelerator_proves_nothing():
    trace = read(HEADER + "1,EXECUTE,950,US,NETRUN,ROOT,Graph 0: model\n")
    assert stages(trace) == {"First run": 950}
    assert not trace.proves_npu


def test_the_viewers_text_takes_its_ops_from_the_mean_alone():
    trace = read(VIEWER_TEXT)
    wanted = {"Load context binary": 3000, "Mean run": 500, "Fastest run": 400, "Slowest run": 700}
    assert wanted.items() <= stages(trace).items()
    assert ops(trace) == [("conv", 5000, "cycles", 1.0)]
    assert [metric.value for metric in trace.profile.metrics] == [10.5]


def test_lintings_waits_and_repeated_figures_are_not_counted():
    trace = read(LINTING_TEXT)
    assert stages(trace) == {"Compile": 1000, "First run": 300, "First run, on the accelerator": 55}
    assert ops(trace) == [("conv", 75, "cycles", 0.75), ("Output", 25, "cycles", 0.25)]


def resaved(text, change=lambda row: row, **dialect):
    out = io.StringIO()
    csv.writer(out, **dialect).writerows(map(change, csv.reader(text.splitlines())))
    return out.getvalue()


def grouped(separator):
    return lambda row: [f"{int(cell):,}".replace(",", separator) if cell.isdigit() else cell for cell in row]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (resaved(ORT_CSV), "utf-8-sig"),
        (resaved(ORT_CSV, delimiter="\t"), "utf-16"),
        (resaved(ORT_CSV, quoting=csv.QUOTE_ALL), "utf-8"),
        ("sep=;\n" + resaved(ORT_CSV, grouped("."), delimiter=";"), "cp1252"),
        (resaved(ORT_CSV, grouped(",")), "utf-8"),
        (resaved(ORT_CSV, lambda row: [*row, "", ""]), "utf-8"),
        (resaved(ORT_CSV, lambda row: row[::-1]), "utf-8"),
        (ORT_CSV.replace("\n", "\n,,,,,,\n\n"), "utf-8"),
    ],
    ids=["bom", "tabs", "quotes", "semicolons", "thousands", "padding", "columns-moved", "blank-rows"],
)
def test_a_csv_saved_by_a_spreadsheet_gives_the_same_figures(tmp_path, text, encoding):
    (tmp_path / "saved.csv").write_bytes(text.encode(encoding))
    report, original = qnnlogs.explain(tmp_path / "saved.csv"), read(ORT_CSV)
    assert (stages(report), ops(report), report.warnings) == (stages(original), ops(original), [])


def with_times(write, delimiter=";"):
    header, *rows = (line.split(",") for line in ORT_CSV.splitlines())
    rows = [[*row[:2], write(int(row[2])) if row[2].isdigit() else row[2], *row[3:]] for row in rows]
    return "".join(delimiter.join(row) + "\n" for row in [header, *rows])


@pytest.mark.parametrize(
    "text",
    [
        with_times(lambda time: f"{time},000"),
        with_times(lambda time: f"{time}.000", ","),
        with_times(lambda time: f"{time:,.3f}"),
        with_times(lambda time: f"{time:,.3f}".translate(str.maketrans(",.", ".,"))),
        "".join(f'"{line}"\n' for line in ORT_CSV.splitlines()),
        "".join(f'"{line}";;\n' for line in ORT_CSV.splitlines()),
    ],
    ids=["decimal comma", "decimal point", "both marks", "both, German", "one column", "one of three"],
)
def test_a_spreadsheets_number_format_or_single_column_changes_no_figure(text):
    trace, original = read(text), read(ORT_CSV)
    assert (stages(trace), ops(trace), trace.unread) == (stages(original), ops(original), [])


@pytest.mark.parametrize(
    ("text", "cause"), [(HEADER, "has no rows"), (ORT_CSV.replace("Event Level", "Level"), "'Event Level'")]
)
def test_a_profile_without_rows_or_without_a_column_says_so(text, cause):
    assert cause in qnnlogs.explain_text(text).unread[0]


def test_digits_may_be_grouped_as_in_india():
    assert stages(read(ORT_CSV.replace("24000", '"1,94,191"')))["Compile"] == 194_191


@pytest.mark.parametrize(
    "key",
    [lambda row: -int(row.split(",")[2].replace("UNKNOWN", "0")), lambda row: row.split(",")[6].lower()],
)
def test_sorted_rows_are_named_and_give_only_the_ops_sums(key):
    header, *rows = ORT_CSV.splitlines()
    report = qnnlogs.explain_text("\n".join([header, *sorted(rows, key=key)]))
    assert (report.verdict, stages(report), ops(report)) == ("unknown", {}, ops(read(ORT_CSV)))
    assert "out of order" in report.unread[0]


@pytest.mark.parametrize("column", [2, 6])
def test_a_sorted_profile_without_ops_is_named_too(column):
    names = ["Number of HVX threads used", "Accelerator (execute) time", "QNN (execute) time"]
    rows = [
        f"0,{'EXECUTE' if at == 2 else 'BACKEND'},{at * time},{'US' if at else 'COUNT'},BACKEND,ROOT,{name}\n"
        for time in (1600, 1000, 2300)
        for at, name in enumerate(names)
    ]
    assert read(HEADER + "".join(rows)).unread == []
    assert (
        "out of order"
        in read(HEADER + "".join(sorted(rows, key=lambda row: row.split(",")[column]))).unread[0]
    )


def test_figures_that_a_spreadsheet_rounded_are_named():
    assert "2.40E+04" in read(ORT_CSV.replace("24000", "2.40E+04")).warnings[0]


def test_a_row_without_its_first_cells_is_named():
    assert "no whole row" in read(ORT_CSV.replace(",NODE,", ",,")).unread[0]


def test_an_ops_name_may_hold_commas_and_quotes():
    trace = read(HEADER + run_rows(500, {'pad(1,2)"': 5, '"open': 3}))
    assert [op.name for op in trace.profile.ops] == ['pad(1,2)"', "open"]


def test_a_run_that_is_cut_off_is_left_out_with_a_warning():
    trace = read(ORT_CSV[: ORT_CSV.rindex("/b/Relu") + 4])
    assert ops(trace)[0] == ("/a/Conv", 12000, "cycles", 0.6)
    assert stages(trace)["Second run"] == 2000
    assert "cut off" in trace.unread[0]


def test_part_of_a_first_run_raises_no_finding():
    report = qnnlogs.explain_text(ORT_CSV[: ORT_CSV.index("/a/Conv") + 4])
    assert [op.name for op in report.profile.ops] == ["Transpose_token_4"]
    assert (report.verdict, report.diagnoses) == ("unknown", [])


def test_a_garbled_row_is_named():
    trace = read(ORT_CSV.replace("24000", "#####"))
    assert "Compile" not in stages(trace)
    assert "from line 2" in trace.unread[0]


def test_an_error_pasted_below_a_profile_is_still_diagnosed():
    report = qnnlogs.explain_text(ORT_CSV + "QnnDsp <E> Failed to load skel, error: 1008\n")
    assert report.verdict == "failed"
    assert report.profile.ops


def test_the_number_of_distinct_ops_is_bounded(monkeypatch):
    monkeypatch.setattr(costs, "MOST_OPS", 2)
    assert len(read(ORT_CSV).profile.ops) == 2


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("Transpose_token_9", True),
        ("aten_permute_copy_default", True),
        ("/up/ConvTranspose", False),
        ("transpose_conv_2", False),
        ("/transpose_block/Conv", False),
    ],
)
def test_transposes_are_told_by_name(name, counts):
    measures = read(HEADER + run_rows(500, {name: 80, "/b/Relu": 20})).measures
    assert [round(measure.value) for measure in measures] == ([80] if counts else [])


def test_rows_become_events():
    event = next(event for event in read(ORT_CSV).events if event.kind == "op-cost")
    assert event.fields == {"phase": "NODE", "name": "Transpose_token_4", "value": 1000, "unit": "cycles"}
    assert event.text == ORT_CSV.splitlines()[event.line - 1]
