"""Tables and the progress bar."""

import io

from qnnlogs.render import progress
from qnnlogs.render.table import columns


def test_cells_line_up_by_their_width_on_screen_and_are_never_markup():
    rows = [("1", "模型", "[/bold] :smile:"), ("20", "abcde", "x")]
    assert columns(rows, right=[0]) == [" 1  模型   [/bold] :smile:", "20  abcde  x"]


def test_the_last_column_wraps_only_where_it_has_room():
    rows = [("id", "word " * 11 + "end")]
    assert columns(rows, width=40) == ["id  " + "word " * 6 + "word", "    word word word word end"]
    assert len(columns(rows, width=20)) == 1


def test_progress_shows_on_a_terminal_only(monkeypatch):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setenv("TERM", "xterm")
    pipe, terminal = io.StringIO(), io.StringIO()
    terminal.isatty = lambda: True
    for stream in (pipe, terminal):
        line = progress.ProgressLine(stream)
        line.show(1200, 5000, "MB")
        line.clear()
    assert pipe.getvalue() == ""
    assert "reading: 1,200 of 5,000 MB" in terminal.getvalue()
