"""The table of causes by count that ends a report on several logs."""

from collections import defaultdict

from qnnlogs.render.gfm import code_block
from qnnlogs.render.table import columns


def render_tally(summaries: list[tuple[str, str, str]], *, as_markdown: bool) -> str:
    """Each summary is a log's verdict, its cause's id or "", and its name."""
    sources: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for verdict, cause, source in summaries:
        sources[cause or "(no cause)", verdict].append(source)
    groups = sorted(sources.items(), key=lambda item: (-len(item[1]), item[0]))
    rows = [(str(len(names)), cause, verdict, names[0]) for (cause, verdict), names in groups]
    table = "\n".join(columns([("Logs", "Cause", "Verdict", "For example"), *rows], right=[0]))
    return (code_block(table) if as_markdown else table) + "\n"
