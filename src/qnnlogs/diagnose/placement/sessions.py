"""Where the model's nodes went, from the events of one run. kb/markers/placement.toml has the wording."""

from dataclasses import dataclass, field

from qnnlogs.diagnose.finding import Finding
from qnnlogs.diagnose.placement.counts import Totals, ort_totals, partitioner_totals, subgraph_totals
from qnnlogs.diagnose.placement.ort_groups import NodeGroups, clearest
from qnnlogs.diagnose.placement.rejections import Explanations, Rejections, rejected_nodes
from qnnlogs.evidence import Observation
from qnnlogs.hits import Hit
from qnnlogs.report import Placement
from qnnlogs.traces.placed import partition_measures

_COUNTING = (
    "provider-total",
    "placed-node",
    "provider-offer",
    "precompiled-model",
    "session-ready",
    "subgraph-total",
)
# A model that was cut out of a larger one has a few inputs with the names of inner tensors.
_MOST_INNER_INPUTS = 4


@dataclass(slots=True)
class _Model:
    """The events of one ONNX Runtime session. Other runtimes have one for the whole run."""

    rejections: Rejections
    counts: list[Hit] = field(default_factory=list)
    involves_qnn: bool = False
    inner_inputs: dict[str, None] = field(default_factory=dict)  # in the log's order
    is_redone: bool = False


def read_placement(events: list[Hit], findings: list[Finding]) -> tuple[Placement | None, list[Observation]]:
    """`events` are the hits of markers with an `event`, in line order. `findings` are not ranked yet."""
    models = _read_models(events, Explanations(findings))
    # An app may keep other models on the CPU on purpose.
    models = [model for model in models if model.involves_qnn] or models
    has_fault = any(not finding.is_harmless for finding in findings)
    results = [_place(model, has_fault=has_fault) for model in models]
    shown = [(placement, source) for placement, source in results if placement != Placement()]
    if not shown:
        return None, []
    placement, source = max(reversed(shown), key=lambda item: _shortfall(item[0]))
    return placement, partition_measures(placement, source.line, source.text) if source else []


def last_placed_line(events: list[Hit]) -> int:
    """Where the log last tells what the NPU took."""
    return next((hit.line for hit in reversed(events) if hit.event in _COUNTING), 0)


def _read_models(events: list[Hit], explanations: Explanations) -> list[_Model]:
    models = [_Model(Rejections(explanations))]
    groups = NodeGroups()
    for hit in filter(None, map(groups.complete, clearest(events))):
        model, event = models[-1], hit.event
        if event == "backend-error":
            model.rejections.note_error(hit)
        elif event == "node-rejection":
            model.rejections.reject(hit)
        elif event == "rejected-nodes":
            model.rejections.reject_listed(hit)
        elif event == "node-accepted" or (event == "group-member" and groups.has_passed):
            model.rejections.accept(hit)
        elif event == "inner-input":
            model.inner_inputs[hit.values["tensor"]] = None
        elif event == "redone-on-cpu":
            # After an error at run time, the session that failed is one that was ready before.
            next((item for item in reversed(models) if item.involves_qnn), model).is_redone = True
        if event in _COUNTING or event == "node-accepted" or hit.values.get("by") == "partitioner":
            model.counts.append(hit)
        model.involves_qnn |= event in ("node-group", "node-rejection") or "partitions" in hit.values
        if event == "session-ready":
            models.append(_Model(Rejections(explanations)))
    return models


def _place(model: _Model, *, has_fault: bool) -> tuple[Placement, Hit | None]:
    rows = model.rejections.rows()
    by_design = [row for row in rows if row.is_by_design]
    rejected = rejected_nodes([row for row in rows if not row.is_by_design])
    totals = (
        ort_totals(
            model.counts, [(row.node, row.op_type) for row in by_design], has_rejections=bool(rejected)
        )
        or subgraph_totals(model.counts, has_fault=has_fault)
        or partitioner_totals(model.counts)
        or Totals(Placement())
    )
    placement = totals.placement
    if placement.on_npu != "wholly":  # otherwise they were taken in another form, or optimized away
        placement.rejected = rejected
    if totals.source is None and not rejected and len(model.inner_inputs) > _MOST_INNER_INPUTS:
        placement.on_npu, placement.values_from_cpu = "partly", list(model.inner_inputs)
    if model.is_redone:
        placement.on_npu, placement.redone_on_cpu = "none", True
    return placement, totals.source


def _shortfall(placement: Placement) -> tuple[object, ...]:
    """Of several models the report shows the one that fared worst, and of equals the last."""
    extent = (None, "wholly", "partly", "none").index(placement.on_npu)
    return placement.redone_on_cpu, bool(placement.rejected), extent, len(placement.cpu_node_names)
