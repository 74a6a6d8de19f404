"""Reads a run's op trace and profiles, which add to the evidence of its log."""

import os
from collections.abc import Sequence
from dataclasses import replace

from qnnlogs.evidence import Evidence
from qnnlogs.facts import facts_of
from qnnlogs.kb.load import Knowledge
from qnnlogs.logs.input.decode import head_text
from qnnlogs.logs.input.inputs import expand, open_sources
from qnnlogs.logs.match.lines import LineMatcher
from qnnlogs.logs.options import Options
from qnnlogs.logs.runs.attempts import Collector
from qnnlogs.report import Profile
from qnnlogs.traces.detect import looks_like_trace, read_source
from qnnlogs.traces.trace import Trace

_SUFFIXES = (".json", ".csv", ".txt")


def read_traces(paths: Sequence[str], knowledge: Knowledge) -> tuple[Evidence, list[str]]:
    """The evidence of the traces at these paths, and the paths that may hold something else."""
    evidence, others = Evidence(), []
    traces: dict[str, Trace] = {}
    for path in paths:
        before = len(traces)
        for file in expand(path):
            for source in open_sources(file) if file.suffix.lower() in _SUFFIXES else ():
                is_trace = source.is_text and looks_like_trace(head_text(source))
                if is_trace and isinstance(trace := read_source(source, evidence.unread), Trace):
                    traces[source.name] = trace
        if len(traces) == before or os.path.isdir(path):  # noqa: PTH112
            others.append(path)
    evidence.profile = _one_profile(list(traces.values()))
    matcher = LineMatcher(knowledge, Options(), Collector(knowledge.vocabulary, None))
    # An op trace says why nodes were refused, and a profile only that they were.
    for name, trace in sorted(traces.items(), key=lambda item: not (item[1].messages or item[1].node_names)):
        lines = filter(None, (matcher.read_message(0, text) for _, text in trace.messages))
        evidence += replace(
            trace.evidence(),
            is_qualcomm=True,
            facts=facts_of(trace.facts, path=name),
            hits=[
                replace(hit, path=name) for line in lines for hit in line.hits if hit.rule.purpose == "match"
            ],
            observations=[replace(item, line=0, path=name) for item in trace.measures],
            summaries={},
            unchecked=[],
            unread=[f"{name}: {sentence}" for sentence in trace.unread],
        )
    return evidence, others


def _one_profile(traces: list[Trace]) -> Profile | None:
    if not (profiles := [trace.profile for trace in traces if trace.profile]):
        return None
    own_names = {op: node for trace in traces for op, node in trace.node_names.items()}
    # ONNX Runtime's own profile sees a partition as one op.
    ops = next((it.ops for it in sorted(profiles, key=lambda it: bool(it.providers)) if it.ops), [])
    return Profile(
        stages=[stage for profile in profiles for stage in profile.stages],
        ops=[op.model_copy(update={"name": own_names.get(op.name, op.name)}) for op in ops],
        providers=next((profile.providers for profile in profiles if profile.providers), []),
        metrics=[metric for profile in profiles for metric in profile.metrics],
        emulated=any(profile.emulated for profile in profiles),
    )
