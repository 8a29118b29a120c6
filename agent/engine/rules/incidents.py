"""A person's incident: it opens, may get worse, and ends. Each step is one alert."""

from collections.abc import Collection, Iterable, Mapping

from agent.engine.analysis import Ending, Incident, Step
from agent.engine.rules.rule import Rule, urgency
from agent.engine.rules.state import Firing, Person, RuleState


def is_new(rule: Rule, person: Person, risk: float | None, rules: Mapping[str, Rule]) -> bool:
    """Whether the rule has more to say about this person than the team was told."""
    before = person.reported_risk
    if rule.worse_by and risk is not None and before is not None and round(risk - before, 6) >= rule.worse_by:
        return True
    return not _covering(rule, [person], rules)


def is_cooling(rule: Rule, person: Person, time: int, state: RuleState, rules: Mapping[str, Rule]) -> bool:
    people = [person] if rule.cooldown_per == "speaker" else state.people
    return any(time - firing.time < rule.cooldown.milliseconds for firing in _covering(rule, people, rules))


def describe(person: Person, step: Step, ended: Ending | None = None) -> Incident | None:
    reasons = [name for name, firing in person.firings.items() if firing.severity != "info"]
    if not reasons:
        return None
    reasons.sort(key=lambda name: (-urgency(person.firings[name].severity), -person.firings[name].turn))
    return Incident(
        id=person.incident,
        step=step,
        ended=ended,
        person=person.name,
        person_id=person.id,
        role=person.role,
        severity=person.firings[reasons[0]].severity,
        reasons=tuple(reasons),
    )


def resolve(person: Person, names: Collection[str], ending: Ending) -> Incident | None:
    """Withdraw these rules' alerts, which re-arms them. The incident ends with its last reason."""
    ended = describe(person, "ended", ending)
    person.firings = {name: firing for name, firing in person.firings.items() if name not in names}
    if eased := describe(person, "eased"):
        if not ended or eased.reasons == ended.reasons:
            return None
        person.reported_risk = 0.0  # the team hears that it is better, so a relapse is worse
        return eased
    if ended:  # what follows is a new incident, and starts its own count
        person.incident, person.reported_risk = "", None
        for mark in person.marks:
            mark.matched = []
    return ended


def _covering(rule: Rule, people: Iterable[Person], rules: Mapping[str, Rule]) -> list[Firing]:
    """The earlier alerts that said what this rule would. None covers a graver one."""

    def is_alike(name: str) -> bool:
        in_group = rule.group is not None and name in rules and rules[name].group == rule.group
        return name == rule.name or in_group or rule.catch_all

    return [
        firing
        for person in people
        for name, firing in person.firings.items()
        if is_alike(name) and urgency(firing.severity) >= urgency(rule.severity)
    ]
