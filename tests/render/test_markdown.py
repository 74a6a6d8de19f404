import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qnnlogs import report as model
from qnnlogs.printable import printable, printable_report
from qnnlogs.render.compose import compose
from qnnlogs.render.gfm import prose, source_link
from qnnlogs.render.markdown import draw
from support.gfm_page import Page
from support.reports import report_with

THREAD = "https://github.com/owner/project/issues/7#issuecomment-9"


def render(report, everything=True):
    return draw(compose(report, everything=everything))


def diagnosis(role, text, **fields):
    evidence = [model.Excerpt(line=67, end_line=67, text=f"line of {text}")]
    return model.Diagnosis(
        id="shape/x", title=text, category="shape", role=role, reason=text, evidence=evidence, **fields
    )


def report_full_of(text):
    """A report with this text in every field that can hold text."""
    codes = [model.DecodedCode(code=text, name=text, meaning=text)]
    fix = model.Fix(
        summary=text,
        steps=[text],
        verification="inferred",
        sources=[THREAD],
        caveat=text,
        reproduced_with=text,
    )
    advice = {"explanation": text, "versions": text, "codes": codes, "fixes": [fix] * 4}
    causes = [model.Cause(summary=text, check=f"Run:\n{text}")]
    return report_with(
        source=text,
        environment=model.Environment(**dict.fromkeys(model.Environment.model_fields, text)),
        diagnoses=[
            diagnosis(role, text, causes=causes, **advice)
            for role in ("cause", "contributing", "consequence", "harmless")
        ],
        unexplained=[model.Unexplained(line=1, text=text, codes=codes)],
        placement=model.Placement(
            rejected=[model.RejectedNode(node=text, op_type=text, reason=text, line=1)]
        ),
        profile=model.Profile(
            stages=[model.Stage(name=text, microseconds=1)],
            ops=[model.OpCost(name=text, value=1, unit=text, share=1)],
            providers=[model.ProviderTime(name=text, microseconds=1, nodes=1, share=1)],
            metrics=[model.Metric(name=text, value=1, unit=text)],
        ),
        next_steps=[printable(text), f"Run:\n{text}"],  # the lines after the first are commands
        notes=[printable(text)],
        warnings=[printable(text)],
    )


def structure(page):
    return [tag for tag in page.tags if tag != "code"], page.links, page.comments


PLAIN_STRUCTURE = structure(Page(render(report_full_of("word"))))
MARKUP = [
    *"`*_~|\\<>[]()!#$&:;.-+=\"' \t\n\r\x00\u2028",
    *["```", "~~~", "    ", "\n\n", "1.", "1)", "a", "@ada", "#12", "GH-12", "o/r#1", "deadbeef1", ":tada:"],
    *[
        "www.example.com",
        "https://example.com",
        "a@example.com",
        "</details>",
        "<img src=x>",
        "<!--",
        "&#64;",
    ],
]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(st.lists(st.sampled_from(MARKUP), max_size=12).map("".join), st.sampled_from(["{}x", "x {}", "{} x"]))
@example("`" * 100 + " @ada " + "`" * 300 + "\n" + "`" * 300 + "\n@ada", "{}")
@example("a\\|@ada \\\\| [x](y)", "{}")
@example("1. one", "{}")
def test_no_text_of_a_report_takes_effect(markup, frame):
    report = printable_report(report_full_of(frame.format(markup)))
    page = Page(render(report))

    page.assert_inert()
    Page(render(report, everything=False)).assert_inert()
    assert structure(page) == PLAIN_STRUCTURE


@pytest.mark.parametrize(
    ("text", "markdown"),
    [
        ("The app's stub (v73) isn't in QNN 2.41.0.", "The app's stub (v73) isn't in QNN 2.41.0."),
        ("Set ADSP_LIBRARY_PATH, or add libQnnHtp.so.", "Set `ADSP_LIBRARY_PATH`, or add `libQnnHtp.so`."),
        ("Run `adb logcat -d` (or f(x)).", "Run `adb logcat -d` (or `f(x)`)."),
    ],
)
def test_prose_stays_readable(text, markdown):
    assert prose(text) == markdown


@pytest.mark.parametrize(
    ("url", "links"),
    [
        (THREAD, ["https://redirect.github.com/owner/project/issues/7#issuecomment-9"]),
        ("https://github.com/o/r/pull/8/files", ["https://redirect.github.com/o/r/pull/8/files"]),
        ("https://github.com/o/r/blob/v1/_a_.py", ["https://github.com/o/r/blob/v1/_a_.py"]),
        ("https://example.com/a_(b)", ["https://example.com/a_%28b%29"]),
        ("ask @ada", []),
    ],
)
def test_sources_link_without_a_backlink(url, links):
    page = Page(source_link(url))

    page.assert_inert()
    assert page.links == links


def test_the_short_answer_is_all_in_view_with_its_command_in_one_block():
    fix = model.Fix(
        summary="Export again",
        own_steps=["export --batch 5", "run"],
        verification="confirmed",
        caveat="Not before 2.30",
        changes_results=True,
        sources=[THREAD],
    )
    choice = model.Choice(label="Android", options=["--platform", "android"])
    report = report_with(
        diagnoses=[diagnosis("cause", "resized", fixes=[fix])],
        question=model.Question(text="Where?", choices=[choice]),
    )

    markdown = render(report, everything=False)

    in_view = ["Failed", "Cause: resized", "67 | line of resized", "Export again", "Not before 2.30"]
    in_view += [
        "changes what the model computes",
        "This fix is confirmed",
        "project issue 7",
        "Android: --platform android",
    ]
    positions = [Page(markdown).unfolded.index(text) for text in in_view]
    assert positions == sorted(positions)
    assert "```text\nexport --batch 5\nrun\n```" in markdown


def test_a_confirmed_fix_does_not_confirm_a_guessed_reason():
    def sources(ground):
        fix = model.Fix(
            summary="Dry it", verification="confirmed", sources=["https://a.example"], answers=[1]
        )
        causes = [model.Cause(summary="Wet", check="", ground=ground), model.Cause(summary="Cold", check="")]
        answer = compose(report_with(diagnoses=[diagnosis("cause", "koala", causes=causes, fixes=[fix])]))
        return [row.text for part in answer.parts for row in part.rows if row.kind == "source"]

    assert sources("Line 2 points to it.") == ["This fix is confirmed"]
    assert sources(None) == ["This fix is confirmed, but only for that reason"]
