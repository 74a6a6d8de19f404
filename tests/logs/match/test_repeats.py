"""A long log's repeats are counted without being read, and nothing that differs is lost among them."""

import random
import re
from string import ascii_lowercase

import pytest

import qnnlogs
from qnnlogs.diagnose.build_report import diagnose
from qnnlogs.kb.load import load_knowledge
from qnnlogs.logs.input.source import Source
from qnnlogs.logs.match import lines
from qnnlogs.logs.options import Options
from qnnlogs.logs.reader import read_log
from qnnlogs.printable import printable_report
from qnnlogs.resources import SAMPLE_DIR

HARMLESS = "Genie:  {}.0ms [WARNING]  <W> Initializing HtpProvider"
MANY = 3000


def logcat(message, pid=20412):
    return f"12-01 10:14:02.940 {pid:5} {pid:5} E onnxruntime: QnnDsp <E> {message}"


def unknown_errors(pid_of=lambda _: 20412):
    chance = random.Random(1)
    words = ("".join(chance.choices(ascii_lowercase[6:], k=9)) for _ in range(MANY))
    return [logcat(f"{word} failed to load {word}, error: 7", pid_of(at)) for at, word in enumerate(words)]


@pytest.fixture
def explain(monkeypatch):
    """The report, and how many lines were read for it."""
    read, read_line = [], lines.LineMatcher._read_line
    monkeypatch.setattr(lines.LineMatcher, "_read_line", lambda *given: read.append(1) or read_line(*given))
    return lambda log, **options: (qnnlogs.explain_text("\n".join(log), **options), len(read))


@pytest.mark.parametrize("pid_of", [lambda _: 20412, lambda at: 10_000 + at], ids=["one process", "many"])
def test_distinct_unknown_errors_are_counted(explain, pid_of):
    report, read = explain(unknown_errors(pid_of))
    assert (report.verdict, sum(error.count for error in report.unexplained)) == ("failed", MANY)
    assert read < MANY / 3


def test_a_known_fault_among_them_is_found(explain):
    log = unknown_errors()
    log.insert(2500, logcat("qqqqq Failed to load skel, error: 4000"))
    report, _ = explain(log)
    assert [2501] in [[place.line for place in item.evidence] for item in report.diagnoses]


def test_the_process_that_was_asked_for_is_never_counted_with_others(explain):
    report, _ = explain(unknown_errors(lambda at: 10_000 + at), pid=12_500)
    assert [(error.line, error.count) for error in report.unexplained] == [(2501, 1)]


def test_a_repeated_message_keeps_its_count_and_its_last_line(explain):
    report, read = explain([HARMLESS.format(at) for at in range(1000, 1000 + MANY)])
    [finding] = report.diagnoses
    assert (finding.count, finding.evidence[-1].line, read < 20) == (MANY, MANY, True)


def test_a_line_below_its_header_is_no_repeat_of_another_process(explain):
    def long_form(pid):
        return (
            f"[ 12-01 10:14:02.940 {pid:5}:{pid:5} E/QnnDsp ]\nQnnDsp <E> Failed to load skel, error: 4000\n"
        )

    report, _ = explain([long_form(1290)] * 30 + [long_form(20412)], pid=20412)
    assert (report.cause.count, report.cause.evidence[0].line) == (1, 92)


def test_another_code_is_no_repeat(explain):
    report, _ = explain([logcat(f"side pool ran dry, code {code}") for code in [7001] * 500 + [7002, 7001]])
    assert [(error.line, error.count) for error in report.unexplained] == [(1, 501), (501, 1)]


def test_no_signature_is_looked_for_by_a_common_word_or_a_bare_number():
    """The prefilter would have to pass, or look twice at, a good part of any log."""
    common = re.compile(r"err(or)?|code|status|failed|not|-?\d+").fullmatch
    assert [rule.owner for rule in load_knowledge().rules if any(map(common, rule.signature.literals))] == []


def test_sessions_that_follow_each_other_give_the_report_of_reading_every_line(explain):
    log = "".join(path.read_text("utf-8") for path in sorted(SAMPLE_DIR.glob("lab/*verbose*"))) * 40
    knowledge, source = load_knowledge(), Source.in_memory("<text>", log.encode())
    report, read = explain([log])
    every_line = diagnose(read_log(source, knowledge, Options(exhaustive=True)), knowledge)
    assert report == printable_report(every_line)
    read_exhaustively = explain([])[1] - read
    assert read < read_exhaustively * 2 / 3


def test_a_failed_attempts_repeats_are_not_counted_with_the_next(explain):
    start = "[I:onnxruntime:, inference_session.cc:2 Initialize] Initializing session."
    failure = ["QnnDsp <E> Failed to load skel, error: 4000"] * 30
    report, _ = explain([start, *failure, start, *failure])
    assert (report.cause.evidence[0].line, report.cause.evidence[-1].line) == (33, 62)


def test_a_new_reason_is_not_lost_among_hundreds_of_refusals(explain):
    def refusal(node, reason):
        return (
            "[V:onnxruntime:, ep.cc:1 LogNodeSupport] Validation FAILED for 1 nodes in OrtNodeUnit (Add) :\n"
            f"\tOperator type: Add Node name: /add{node} Node index: {node}\n\tREASON : {reason}"
        )

    log = [refusal(node, "Cannot get shape") for node in range(250)] + [refusal(250, "The pool ran dry")]
    report, _ = explain(log)
    assert [753] in [[place.line for place in item.evidence] for item in report.diagnoses]


def test_a_broken_message_is_still_joined_after_thousands_of_other_programs_complaints(explain, monkeypatch):
    monkeypatch.setattr(lines, "MOST_VAIN_JOINS", 50)
    joins, find_hidden = [], lines.Neighbours.find_hidden
    monkeypatch.setattr(lines.Neighbours, "find_hidden", lambda *it: joins.append(1) or find_hidden(*it))
    noise = [f"Error: {line.split()[-6]} ran dry" for line in unknown_errors()[:150]]
    report, _ = explain([*noise, "QnnDsp <E> [4294967295] has incorrect Value 68,", "expected >= 73"])
    assert (report.cause.id, len(joins) < 60) == ("op-rejected/needs-newer-architecture", True)
