"""Decides which hits of a run hold: their scope, their conditions, and their rivals."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import replace
from enum import Enum
from fnmatch import fnmatchcase
from typing import Literal

from qnnlogs.diagnose.finding import Finding
from qnnlogs.evidence import Complaint, Observation, Run
from qnnlogs.facts import MergedFacts, Values, values_of_hit
from qnnlogs.hits import Error, Hit, Place, Tally
from qnnlogs.kb.entry import Conditions, Entry
from qnnlogs.kb.load import Knowledge
from qnnlogs.kb.stacks import Stacks


class _State(Enum):
    HOLDS = 0
    RULED_OUT = 1  # harmless, for the entry's `otherwise`
    LACKS_NEEDS = 2  # the same, but only for want of a line
    MADE_GOOD = 3
    DOES_NOT_APPLY = 4


def conditions_hold(conditions: Conditions, values: Values) -> bool:
    for name, globs in conditions.items():
        if (value := values.get(name, "").lower()) == "":
            continue
        wanted = [glob.lower() for glob in globs if not glob.startswith("!")]
        if any(fnmatchcase(value, glob[1:].lower()) for glob in globs if glob.startswith("!")):
            return False
        if wanted and not any(fnmatchcase(value, glob) for glob in wanted):
            return False
    return True


def unshown(conditions: Conditions, values: Values) -> Conditions:
    """The values that the conditions ask for and the log neither shows nor contradicts."""
    wanted = {name: [glob for glob in globs if glob[:1] != "!"] for name, globs in conditions.items()}
    return {name: globs for name, globs in wanted.items() if globs and not values.get(name)}


def completed(values: Values, stacks: Stacks, key: Literal["certain", "usual"]) -> Values:
    """The values, with what is certain or usual for such a stack where they are silent."""
    values = dict(values)
    for fact, value, when in stacks.values_for(key):
        if fact not in values and conditions_hold(when, values) and not unshown(when, values):
            values[fact] = value
    return values


class RunContext:
    """Holds hits and observations against the rest of their run."""

    def __init__(
        self, run: Run, facts: MergedFacts, knowledge: Knowledge, line_of: Callable[[int], int]
    ) -> None:
        self._line_of = line_of
        self.run, self.facts, self.knowledge = run, facts.values, knowledge
        self._in_files = frozenset(name for name, fact in facts.kept.items() if fact.path)
        self._needs_met = {hit.rule.owner for hit, _ in run.hits_for("needs")}
        self._cancellations: defaultdict[str, list[tuple[Values, int]]] = defaultdict(list)
        for hit, tally in run.hits_for("unless"):
            self._cancellations[hit.rule.owner].append((hit.values, tally.places[-1].line))
        self._clues: defaultdict[str, list[Hit]] = defaultdict(list)
        for hit, _ in sorted(run.hits_for("clue"), key=lambda item: item[0].line):
            self._clues[hit.rule.owner].append(hit)
        self._explained_lines: set[int] = set()
        self.vague_lines: set[int] = set()  # they only resemble a failure that says nothing of why

    def matched(self) -> list[Finding]:
        by_entry: defaultdict[str, list[tuple[_State, Hit, Tally]]] = defaultdict(list)
        for hit, tally in self.run.hits_for("match"):
            state = self._state(hit, tally.places[-1].line)
            if state is _State.DOES_NOT_APPLY:
                continue
            lines = {n for place in tally.places for n in range(place.line, place.end_line + 1)}
            is_vague = hit.similar and hit.rule.kind == "symptom"
            (self.vague_lines if is_vague else self._explained_lines).update(lines)
            if state is not _State.MADE_GOOD and not any(self._wins(rival, hit) for rival in hit.rivals):
                by_entry[hit.rule.owner].append((state, hit, tally))
        for hit, tally in self.run.hits_for("match"):
            # Too common to raise its entry, the line is still no news once another has raised it.
            if hit.rule.owner in by_entry and not (hit.similar or self.run.counts(hit.scope)):
                self._explained_lines.update(place.line for place in tally.places)
        return [self._finding(name, judged) for name, judged in by_entry.items()]

    def observed(self, observations: Iterable[Observation]) -> list[Finding]:
        found: dict[tuple[str, str], Finding] = {}
        for item in observations:
            values = values_of_hit(item.values, self.facts, self.knowledge.tables)
            for entry in self.knowledge.entries.raised_by(item.name):
                if entry.measure and item.value > entry.measure.above and conditions_hold(entry.when, values):
                    place = Place(item.line, item.line, item.text, path=item.path)
                    raised = self.raised(entry, item.values, [place])
                    finding = found.setdefault(raised.key, raised)
                    if place.path and place not in finding.places:
                        finding.places.append(place)
                        finding.count += 1
        return list(found.values())

    def complained(self, complaint: Complaint) -> Finding:
        finding = self.raised(
            self.knowledge.entries[complaint.entry], complaint.values, [Place(0, 0, complaint.text)]
        )
        return replace(finding, similar=True, cues=complaint.cues, role="cause")

    def unknown_errors(self, *, of_any_program: bool) -> list[tuple[Error, Tally]]:
        """The errors that `matched` did not explain, in line order."""
        errors = (
            (error, tally)
            for error, tally in self.run.errors
            if (of_any_program or self.run.counts(error.scope or "generic"))
            and self._explained_lines.isdisjoint(place.line for place in tally.places)
        )
        return sorted(errors, key=lambda item: item[1].places[0].line)

    def raised(self, entry: Entry, own: Values, places: list[Place]) -> Finding:
        """The entry with its clues in this run, and the values that they and the run's facts add to `own`."""
        clues = {
            clue: hit
            for clue in entry.clues()
            if isinstance(clue, str)
            for hit in reversed(self._clues.get(clue, ()))
            if _agree(hit.values, own)
        }
        added = {name: value for hit in reversed(clues.values()) for name, value in hit.values.items()}
        values = values_of_hit(added | own, entry.implied() | self.facts, self.knowledge.tables)
        values = completed(values, self.knowledge.stacks, "certain")
        return Finding(entry, values, places, self._line_of, clues=clues, in_files=self._in_files)

    def _values(self, hit: Hit) -> Values:
        return values_of_hit(hit.values, self.facts, self.knowledge.tables)

    def _state(self, hit: Hit, last_line: int) -> _State:
        if not self.run.counts(hit.scope):
            return _State.DOES_NOT_APPLY
        entry = self.knowledge.entries[hit.rule.owner]
        if hit.rule.conditions and not _applies(entry, self._values(hit)):
            return _State.DOES_NOT_APPLY
        lacks_needs = bool(entry.needs) and entry.id not in self._needs_met
        if lacks_needs and not entry.otherwise:
            return _State.DOES_NOT_APPLY
        if self._cancelled_at(hit) >= last_line:
            if entry.otherwise:
                return _State.RULED_OUT
            return _State.DOES_NOT_APPLY if entry.kind == "harmless" else _State.MADE_GOOD
        return _State.LACKS_NEEDS if lacks_needs else _State.HOLDS

    def _cancelled_at(self, hit: Hit) -> int:
        lines = (
            line for values, line in self._cancellations.get(hit.rule.owner, ()) if _agree(values, hit.values)
        )
        return max(lines, default=-1)

    def _wins(self, rival: Hit, hit: Hit) -> bool:
        state = self._state(rival, rival.line)
        has_more_text = rival.rule.signature.fixed > hit.rule.signature.fixed
        return state is _State.HOLDS or (state in (_State.RULED_OUT, _State.LACKS_NEEDS) and has_more_text)

    def _finding(self, name: str, judged: list[tuple[_State, Hit, Tally]]) -> Finding:
        best = min((hit.similar, state.value) for state, hit, _ in judged)
        kept = sorted(
            ((hit, tally) for state, hit, tally in judged if (hit.similar, state.value) == best),
            key=lambda item: (item[0].line, -item[0].column),
        )
        ruled_out = best[1] != _State.HOLDS.value
        places = {
            place.line: place
            for hit, tally in kept
            for place in tally.places
            if ruled_out or place.line > self._cancelled_at(hit)
        }
        # The end of a message that runs over several lines may match by itself, and is no second message.
        ends = {line for place in places.values() for line in range(place.line + 1, place.end_line + 1)}
        places = {line: place for line, place in places.items() if line not in ends}
        repeats = sum(tally.count - len(tally.places) for _, tally in kept)
        first = kept[0][0]
        # Another wording of the same entry may give a value that the first lacks.
        own = {name: value for hit, _ in reversed(kept) for name, value in hit.values.items()}
        return replace(
            self.raised(self.knowledge.entries[name], own, sorted(places.values())),
            count=len(places) + repeats,
            column=first.column,
            similar=first.similar,
            is_generic=all(hit.scope == "generic" for hit, _ in kept),
            ruled_out=ruled_out,
            lacks_needs=best[1] == _State.LACKS_NEEDS.value,
            hits=[hit for hit, _ in kept],
        )


def _agree(first: Values, second: Values) -> bool:
    return all(second.get(name, value).lower() == value.lower() for name, value in first.items())


def _applies(entry: Entry, values: Values) -> bool:
    for names, are_equal in ((entry.same, True), (entry.differ, False)):
        if names:
            first, second = (values.get(name, "").lower() for name in names)
            if not (first and second) or (first == second) != are_equal:
                return False
    return conditions_hold(entry.when, values)
