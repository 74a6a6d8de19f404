"""A tool's work that ended well, such as a conversion. kb/markers/finished.toml has the wording."""

import json

from qnnlogs.diagnose.verdict import Outcome
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.template import fill, fill_command


def finished_step(outcome: Outcome, knowledge: Knowledge) -> tuple[str, list[str]] | None:
    """The summary and next steps for the last step that finished, if the log shows nothing beyond it."""
    run = outcome.run
    line = run.last_line_meaning("finished")
    if line is None or outcome.cause or outcome.verdict not in ("healthy", "unknown"):
        return None
    beyond = [run.last_line_meaning(meaning) or 0 for meaning in ("starts", "ran", "aborted")]
    beyond += [tally.places[-1].line for tally in outcome.unexplained]
    if max(beyond) > line:
        return None
    hit = next(
        hit
        for hit, tally in run.hits("marker")
        if "finished" in hit.rule.means and tally.places[-1].line == line
    )
    marker, values = json.loads(knowledge.markers[hit.rule.owner]), outcome.facts | hit.values
    return fill(marker["summary"], values), [fill_command(step, values) for step in marker["next_steps"]]
