"""A log inside another program's output keeps its answer, and its evidence the input's own line numbers."""

import io
import json
import re
import textwrap

import pytest
from rich import box
from rich.console import Console
from rich.panel import Panel
from rich.text import Text

import qnnlogs
from qnnlogs.logs.parse.record import parse_line
from qnnlogs.resources import SAMPLE_DIR

UNKNOWN = (
    '[ERROR] [Qnn ExecuTorch]: <E> Side pool "a" of 7 MB exceeds the heap\nFail to initialize Qnn Manager\n'
)
LOGS = {name: (SAMPLE_DIR / name).read_text("utf-8") for name in ("logcat.txt", "lab/rank-6.txt")} | {
    "unknown": UNKNOWN,
    "broken": "QnnDsp <E> [4294967295] has incorrect\nValue 68, expected >= 73\n",
}
COLOUR = re.compile(r"\x1b\[[0-9;]*m")
REMARKS = [
    "At line:1 char:1",
    "+ python app.py 2> log",
    "    + CategoryInfo          : NotSpecified: (:String) [], RemoteException",
    "    + FullyQualifiedErrorId : NativeCommandError",
    "",
]


def each_line(change):
    return lambda text: "".join(change(line) + "\n" for line in text.splitlines())


def in_rows(rows_of, frame):
    return each_line(lambda line: "\n".join(map(frame.format, rows_of(COLOUR.sub("", line)) or [""])))


def drawn(renderable_of):
    def draw(text):
        console = Console(file=io.StringIO(), width=100, legacy_windows=False)
        console.print(renderable_of(COLOUR.sub("", text)))
        return console.file.getvalue()

    return draw


def at_words(width):
    return lambda line: textwrap.wrap(line, width, break_long_words=False, break_on_hyphens=False)


def powershell(text):
    def rows(line):
        return textwrap.wrap(line, 119, drop_whitespace=False, break_on_hyphens=False, expand_tabs=False)

    first, *rest = text.replace("\x1b", "").splitlines()
    return "\r\n".join([*rows(f"python : {first}"), *REMARKS, *(row for line in rest for row in rows(line))])


FORMS = {
    "JSON Lines": each_line(lambda line: json.dumps({"level": 50, "msg": line}).replace("<", "\\u003c")),
    "Docker": each_line(lambda line: json.dumps({"log": line + "\n", "stream": "stderr"})),
    "logfmt": each_line(lambda line: f"level=ERROR msg={json.dumps(line)}"),
    "notebook": lambda text: json.dumps(
        {"cells": [{"outputs": [{"text": text.splitlines(True)}]}]}, indent=1
    ),
    "repr": repr,
    "JSON string": lambda text: json.dumps({"error": text}),
    "PowerShell 5": powershell,
    "pytest": each_line("E       {}".format),
    "kubectl": each_line("[pod/npu-7d9f/app] 2025-06-01T12:00:00.123Z {}".format),
    "Jenkins": each_line("[2026-12-01T10:14:02.118Z] {}".format),
    "journal with uptime": each_line("[  812.142857] rb3 python3[812]: {}".format),
    "journal's JSON": each_line(
        lambda line: json.dumps({"_PID": "812", "MESSAGE": list(f"\x1b[0;93m{line}".encode())})
    ),
    "Markdown's escapes": each_line(
        lambda line: re.sub(r"[][_*<>`\\]", r"\\\g<0>", COLOUR.sub("", line)) + "  "
    ),
    "a code span each": each_line(lambda line: f"`{COLOUR.sub('', line)}`" if line else ""),
    "a list of records": lambda text: (
        "[" + ",".join(json.dumps({"time": 1.5, "data": line}) + "\n" for line in text.splitlines(True)) + "]"
    ),
    "journal": each_line("Mar 03 10:11:00 rb3 python3[812]: {}".format),
    "GitLab": each_line("2026-03-03T10:11:04.123456Z 01O {}".format),
    "Buildkite": each_line("\x1b_bk;t=1772532600000\x07{}".format),
    "TeamCity": each_line("[10:11:00] :\t [Step 2/3] {}".format),
    "all marks escaped": each_line(lambda line: re.sub(r"[][_*()~`>#+=|{}.!\\-]", r"\\\g<0>", line)),
    "a titled panel": drawn(lambda text: Panel(Text(text), title="Error", title_align="left")),
    "a panel in ASCII": drawn(lambda text: Panel(Text(text), box=box.ASCII)),
    "a box": in_rows(at_words(96), "│ {:96} │"),
    "mail": in_rows(at_words(72), "> {}"),
    "word wrap": in_rows(at_words(100), "{}"),
    "a console's padded rows": in_rows(lambda line: re.findall(".{1,120}", line), "{:120}"),
    "tmux": in_rows(lambda line: [row.rstrip() for row in re.findall(".{1,80}", line)], "{}"),
    "a prefix never seen": each_line("~~ wombat 7 ~> {}".format),
}


def answer(text):
    report = qnnlogs.explain_text(text)
    rejected = [node.node for node in report.placement.rejected] if report.placement else []
    return report.verdict, report.diagnoses[0].id, rejected, len(report.unexplained)


@pytest.mark.parametrize("log", LOGS)
@pytest.mark.parametrize("form", FORMS)
def test_a_wrapped_log_gives_the_plain_ones_answer(form, log):
    assert answer(FORMS[form](LOGS[log])) == answer(LOGS[log])


TOO_OLD = ["QnnDsp", "<E>", "[4294967295]", "has", "incorrect", "Value", "68,", "expected", ">=", "73"]


@pytest.mark.parametrize("header", ["12-01 10:14:02.940 20412 20440 E onnxruntime: ", "> ", ""])
@pytest.mark.parametrize("words", range(1, len(TOO_OLD)))
def test_a_message_may_be_broken_over_two_lines_after_any_word(header, words):
    rows = [header + " ".join(part) for part in (TOO_OLD[:words], TOO_OLD[words:])]
    assert answer("\n".join(rows))[1] == "op-rejected/needs-newer-architecture"


def test_lines_that_only_happen_to_be_as_long_are_not_joined():
    lines = [
        "Graph composer failed, and so none of the graphs were created",
        "Failed in QnnSystemDlc_composeGraphs() with error code 100022",
        "Received nullptr for graphsInput, which the composer gave us.",
        "Failed to load skel, error: 4000",
    ]
    assert qnnlogs.explain_text("\n".join(lines)).cause.evidence[0].text in lines


def test_curled_quotes_are_straightened_but_not_the_apostrophe_of_a_name():
    line = 'dlopen failed: library "libcdsprpc.so" not found: it isn\'t in /home/O\u2019Hara'
    curled = line.replace(' "', " \u201c").replace('"', "\u201d").replace("'", "\u2019")
    assert qnnlogs.explain_text(curled).diagnoses == qnnlogs.explain_text(line).diagnoses != []


def test_an_escaped_log_is_not_taken_for_its_users_words():
    log = "[2026-04-21T06:57:01.940+00:00] [INFO] Is the QNN runtime supported for our model\n"
    assert qnnlogs.explain_text(FORMS["Markdown's escapes"](log)).complaint is None


def test_a_journals_prefix_does_not_hide_an_error_without_a_word_of_the_stack():
    line = "ERROR: the side pool ran dry"
    plain, prefixed = (qnnlogs.explain_text(form(line)) for form in (str, FORMS["journal"]))
    assert [(it.verdict, len(it.unexplained)) for it in (plain, prefixed)] == [("unknown", 1)] * 2


def test_a_message_below_android_studios_header_is_of_that_process():
    def rows(pid, package, message):
        return f"2024-05-14 19:55:39.093  {pid}-{pid} QnnDsp                  {package}\nE  {message}\n"

    log = rows(1290, "com.example.other", "Failed to load skel, error: 4000")
    log += rows(9985, "com.example.app", "QnnDsp <E> Failed to load skel, error: 4000")
    assert [place.line for place in qnnlogs.explain_text(log, pid=9985).cause.evidence] == [4]


def test_a_bare_header_does_not_reach_past_the_next_header():
    rows = [
        "12-01 10:14:02.940   700   700 E Other   : ",
        "12-01 10:14:02.940 20412 20412 I app     : QnnDsp <I> starting",
        "Failed to load skel, error: 4000",
    ]
    verdicts = [qnnlogs.explain_text("\n".join(rows), pid=pid).verdict for pid in (700, 20412)]
    assert verdicts == ["unknown", "failed"]


def test_another_vendor_may_be_named_on_the_next_row():
    line = "Failed to download or register the following EPs: NvTensorRTRTXExecutionProvider."
    assert [qnnlogs.explain_text(line.replace(": ", gap)).verdict for gap in (": ", ":\n")] == [
        "unrelated"
    ] * 2


def test_a_listing_of_equally_long_rows_is_not_one_line():
    rows = [f"cache_{n % 40}_key -> C:\\work\\raw\\sample_00\\cache.{n % 40}.key.raw" for n in range(200)]
    for at in range(0, 200, 40):
        rows[at] = f"{at * 7:8.1f}ms [  INFO ] [QNN_CPU] QnnGraph execute start"
    [place] = qnnlogs.explain_text("\n".join([*rows, "Failed to load skel, error: 4000"])).cause.evidence
    assert (place.line, place.text) == (201, "Failed to load skel, error: 4000")


def test_words_are_not_run_together_where_rows_end_just_at_the_width():
    head = "12-01 10:14:02.940 20412 20440 E app: QnnDsp <E> "
    lengths = {"north": 21, "south": 21, "east": 15, "west": 16, "upper": 17}
    lines = [f"{head}{name} pool {'x' * (size - len(name) + 4)} overflowed" for name, size in lengths.items()]
    report = qnnlogs.explain_text(in_rows(at_words(80), "{}")("\n".join(lines)))
    assert [error.text for error in report.unexplained] == lines


FALLS_BACK = (
    "[E:onnxruntime:, ep.cc:5 GetCapability] QNN SetupBackend failed Failed to create device. Error: 14001"
)


@pytest.mark.parametrize("words", range(4, 11))
def test_a_break_in_the_line_that_tells_of_a_fallback_leaves_one_fault_that_degrades(words):
    rows = " ".join(FALLS_BACK.split()[:words]), " ".join(FALLS_BACK.split()[words:])
    report = qnnlogs.explain_text("\n".join(rows))
    assert (report.verdict, report.cause.id, report.cause.count) == ("degraded", answer(FALLS_BACK)[1], 1)


def test_a_long_path_may_stand_between_the_parts_of_a_broken_message():
    rows = ["GraphPrepare::prepare()", f"(/data/data/com.example.app/{'folder/' * 12}libQnnHtpPrepare.so)"]
    assert answer("\n".join(rows)) == answer(" ".join(rows))


def test_a_chain_holds_over_the_rows_of_a_wrapped_link():
    lines = [
        "ERROR: [litert/runtime/compiled_model.cc:129] The QNN plugin was handed a graph that it cannot take",
        "└ ERROR: [litert/vendors/plugin.cc:142] The side pool of the graph had no room left for this one",
        "└ The side pool ran dry",
    ]
    plain, wrapped = (qnnlogs.explain_text(form("\n".join(lines))) for form in (str, FORMS["mail"]))
    assert (
        [error.text for error in wrapped.unexplained] == [error.text for error in plain.unexplained] == lines
    )


@pytest.mark.parametrize(
    "last",
    [
        "##[error]Process completed with exit code 1.",
        "ERROR: Job failed: exit code 1",
        "ERROR: script returned exit code 1",
        "##[error]Bash exited with code '1'.",
        "7 00O ERROR: Job failed: exit code 1",
        "\N{POLICE CARS REVOLVING LIGHT} Error: The command exited with status 1",
        "Error: The operation was canceled.",
        "--------- beginning of crash",
    ],
)
def test_a_runners_own_last_line_is_no_error(last):
    on_npu = "[V:onnxruntime:, s.cc:1 Verify] All nodes placed on [QNNExecutionProvider]. Number of nodes: 1"
    report = qnnlogs.explain_text(f"{on_npu}\n{last}\n")
    assert (report.verdict, report.unexplained) == ("healthy", [])


def test_an_exception_is_never_joined_to_the_code_above_it():
    lines = [
        "[2026-04-03T11:54:41] ERROR: The export failed",
        "    session = onnxruntime.InferenceSession(path, options)",
        "RuntimeError: the QNN backend gave up on this model after it tried, and said:",
        "QnnDsp Failed to load skel, error: 4000",
    ]
    assert qnnlogs.explain_text("\n".join(lines)).cause.evidence[0].line > 2


def test_what_json_calls_an_error_is_one():
    report = qnnlogs.explain_text('{"code":-7,"error":"SDKError(Side plugin gave up)"}')
    assert (report.verdict, [error.line for error in report.unexplained]) == ("unknown", [1])


def test_a_very_long_line_is_read_to_its_end():
    report = qnnlogs.explain_text(
        "start\n" + "lorem ipsum " * 9000 + "<E> Failed to load skel, error: 4000\n"
    )
    assert (report.verdict, report.cause.evidence[0].line, report.unread) == ("failed", 2, [])


@pytest.mark.parametrize(
    ("header", "platform"),
    [
        ("12-01 10:14:02.940 20412 20440 E app: ", "android"),
        ("Dec  1 10:14:02 rb3 app[77]: ", "linux"),
        ("11月 06 22:31:20 rb3 app[77]: ", "linux"),
        ("déc. 06 22:31:20 rb3 app[77]: ", "linux"),
        ("2026-12-01T10:14:02+0100 rb3 app[77]: ", "linux"),
        ("", None),
    ],
)
def test_a_header_tells_the_platform(header, platform):
    assert (
        qnnlogs.explain_text(f"{header}QnnDsp <E> Side pool exceeds the heap").environment.platform
        == platform
    )


def test_evidence_has_the_inputs_line_number():
    report = qnnlogs.explain_text(f"start\n{'one two three' + chr(10) + UNKNOWN!r}\nend\n")
    assert [item.evidence[0].line for item in report.diagnoses] == [2, 2]


@pytest.mark.parametrize(
    "line",
    [
        "2025-02-13 16:36:34.647 22526  QnnDsp          com.example.app              E  <E> boom",
        "2025-02-13 16:36:34.647 22526-3184  QnnDsp          com.example.app            <E> boom",
        "<testcase name='t'><system-err>16:36:34.647 22526-3184  QnnDsp      com.example.app    E  <E> boom",
        "E(10234:22526) <E> boom  (QnnDsp)",
    ],
)
def test_layouts_with_hidden_columns_or_a_numeric_uid(line):
    record = parse_line(line)
    assert (record.pid, record.tag, record.level) == (22526, "QnnDsp", "E")
