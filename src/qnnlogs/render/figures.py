"""Placement and profile for the terminal."""

from qnnlogs.render.layout import Page
from qnnlogs.render.words import REDONE, by_reason, followers_in_words
from qnnlogs.report import Placement, Profile, Report

BAR_WIDTH = 20
NAMES_SHOWN = 3

_WHERE = {
    "wholly": "Wholly on the NPU",
    "partly": "Partly on the NPU",
    "none": "Nothing on the NPU",
    None: "",
}


def add_placement(page: Page, report: Report, rows: int) -> None:
    placed = report.placement
    assert placed
    page.paragraph(_headline(placed), label="Placed")
    groups = by_reason(placed.rejected)
    causes = {item.id for item in report.diagnoses if item.role == "cause"}
    # The fix for the cause's first node stands above, in full.
    said = next((node.fix for node in placed.rejected if (node.follows or node.diagnosis) in causes), None)
    is_whole = rows >= len(placed.rejected) + len(placed.cpu_node_names)
    for reason, nodes, followers in groups[: page.first(rows, len(groups))]:
        names = [f"{node.node} ({node.op_type})" if node.op_type else node.node for node in nodes]
        page.paragraph(_some(page, names, is_whole), lead=f"{len(nodes):>3} x ")
        page.paragraph(
            f"line {nodes[0].line}: {reason or 'no reason given'}",
            "dim",
            lead=" " * 6,
            most_rows=0 if is_whole else 2,
        )
        if (fix := nodes[0].fix) and fix != said:
            page.paragraph(fix, lead="      Fix: ")
        if followers:
            page.paragraph(followers_in_words(followers), lead=" " * 6, most_rows=0 if is_whole else 2)
    if placed.values_from_cpu:
        page.paragraph(
            _some(page, placed.values_from_cpu, rows >= len(placed.values_from_cpu)), lead="Cut at: "
        )
    if placed.cpu_node_names and not groups:
        page.paragraph(_some(page, placed.cpu_node_names, is_whole), lead="On the CPU: ")


def add_profile(page: Page, profile: Profile, rows: int) -> None:
    if profile.emulated:
        page.paragraph("Emulated on x86: these times say nothing of a device's speed.", label="Note")
    stages = profile.stages
    if page.first(rows, len(stages)) < len(stages):
        stages = [stage for stage in stages if ": " not in stage.name]  # a stage's parts give way first
    times = [(stage.name, _duration(stage.microseconds)) for stage in stages]
    rates = [(metric.name, f"{_number(metric.value)} {metric.unit}".rstrip()) for metric in profile.metrics]
    for label, figures in (("Time", times), ("Figures", rates)):
        for index, (name, figure) in enumerate(figures[: page.first(rows, len(figures))]):
            page.row(f"{figure:>18}  {name}", label="" if index else label)
    for index, provider in enumerate(profile.providers):
        text = f"{_duration(provider.microseconds):>12}  {provider.name}, {_count(provider.nodes, 'node')}"
        page.row(f"{_bar(page, provider.share)} {text}", label="" if index else "Where")
    for index, op in enumerate(profile.ops[: page.first(rows, len(profile.ops))]):
        page.row(
            f"{_bar(page, op.share)} {op.value:>12,} {op.unit}  {op.name}", label="" if index else "Slowest"
        )


def _headline(placed: Placement) -> str:
    figures = [
        placed.npu_nodes is not None and f"{_count(placed.npu_nodes, 'node')} on the NPU",
        placed.partitions is not None and _count(placed.partitions, "partition"),
        placed.cpu_nodes is not None and f"{_count(placed.cpu_nodes, 'node')} on the CPU",
        placed.boundary_nodes
        and f"{_count(len(placed.boundary_nodes), 'boundary Q/DQ node')} on the CPU by design",
        placed.rejected and f"{len(placed.rejected):,} rejected",
        placed.values_from_cpu
        and f"it takes {_count(len(placed.values_from_cpu), 'inner tensor')} from the CPU",
    ]
    listed = ", ".join(figure for figure in figures if isinstance(figure, str))
    if placed.redone_on_cpu:
        return f"{REDONE}. Before that: {listed}" if listed else REDONE
    return ": ".join(filter(None, [_WHERE[placed.on_npu], listed]))


def _some(page: Page, names: list[str], is_whole: bool) -> str:
    shown = len(names) if is_whole else page.first(NAMES_SHOWN, len(names))
    return ", ".join(names[:shown]) + (", ..." if shown < len(names) else "")


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _number(value: float) -> str:
    return f"{value:,.2f}".removesuffix(".00")


def _bar(page: Page, share: float) -> str:
    full, empty = ("█", "·") if page.screen.unicode else ("#", ".")
    length = round(min(max(share, 0), 1) * BAR_WIDTH)
    return f"{full * length}{empty * (BAR_WIDTH - length)} {share:>4.0%}"


def _duration(microseconds: int) -> str:
    if microseconds >= 1_000_000:
        return f"{microseconds / 1_000_000:,.2f} s"
    return f"{microseconds / 1000:.2f} ms" if microseconds >= 1000 else f"{microseconds} us"
