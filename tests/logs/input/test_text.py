"""Encodings, stray bytes, and files that are no text."""

import random

import pytest

import qnnlogs
from support.forms import zipped

FAULT = "QNN: Unable to load backend, error: load library failed C:\\Users\\{}\\QnnHtp.dll\n"


@pytest.fixture
def explain(tmp_path):
    def run(data, **options):
        (tmp_path / "input").write_bytes(data)
        return qnnlogs.explain(tmp_path / "input", **options)

    return run


@pytest.mark.parametrize("cut", [b"cut \xe5\xbc\n", b"a \xe5 b\n", b"\xbc\xa0 start\n"])
def test_a_cut_character_costs_only_itself(explain, cut):
    whole = FAULT.format("张伟").encode()
    for data in (whole + cut, cut + whole):
        assert "\\张伟\\" in explain(data).cause.evidence[0].text


@pytest.mark.parametrize(
    ("name", "encoding"),
    [("山田表", "cp932"), ("张伟", "gbk"), ("Иван", "windows-1251"), ("Jürgen", "cp850")],
)
def test_a_code_page_is_read_once_it_is_named(explain, name, encoding):
    data = FAULT.format(name).encode(encoding)
    unnamed, named = explain(data), explain(data, encoding=encoding)
    assert (unnamed.cause.id, "--encoding" in unnamed.warnings[0]) == (named.cause.id, True)
    assert (name in named.cause.evidence[0].text, named.warnings) == (True, [])


def test_a_byte_order_mark_outranks_the_named_encoding(explain):
    assert "张伟" in explain(FAULT.format("张伟").encode("utf-16"), encoding="cp932").cause.evidence[0].text


@pytest.mark.parametrize("name", ["klingon", "hex", ""])
def test_a_wrong_encoding_is_refused(explain, name):
    with pytest.raises(qnnlogs.QnnlogsError, match="is no encoding"):
        explain(b"text", encoding=name)


def test_wide_lines_that_were_appended_to_narrow_ones_are_a_log(explain):
    log = "Starting the test of the DSP\r\n<I> QnnGraph_execute done. status 0x0\r\n"
    assert explain(b"Run of Tuesday\r\n" + log.encode("utf-16-le")).verdict == explain(log.encode()).verdict


@pytest.mark.parametrize("name", ["utf-16", "utf-32"])
def test_a_wide_encoding_may_be_named_for_a_file_without_a_mark(explain, name):
    assert "张伟" in explain(FAULT.format("张伟").encode(f"{name}-le"), encoding=name).cause.evidence[0].text


def test_half_a_wide_character_at_the_end_costs_only_itself(explain):
    assert "张伟" in explain((FAULT.format("张伟") + "end").encode("utf-16")[:-1]).cause.evidence[0].text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_with_binary_bytes_after_it_is_read(explain, encoding):
    log = FAULT.format("me").encode(encoding)
    assert explain(log + random.Random(1).randbytes(3000)).cause.id == explain(log).cause.id


@pytest.mark.parametrize(
    "members",
    [
        {"[Content_Types].xml": "<Types/>", "xl/sharedStrings.xml": "<sst/>"},
        {"docProps/app.xml": "<Properties/>", "xl/worksheets/sheet1.xml": "<worksheet/>"},
        {"mimetype": "application/vnd.oasis.opendocument.spreadsheet", "content.xml": "<office/>"},
    ],
)
def test_a_workbook_is_refused_with_the_way_to_save_it(explain, members):
    with pytest.raises(qnnlogs.InputError, match="save it as CSV"):
        explain(zipped(members, compression=0))
