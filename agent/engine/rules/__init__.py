"""Alert rules: what they are (`rule`), reading them (`loading`) and running them (`checking`)."""

from agent.engine.rules.checking import RuleSet
from agent.engine.rules.loading import DEFAULT_RULES, InvalidRules, load_rules
from agent.engine.rules.rule import SEVERITIES, Rule

__all__ = ["DEFAULT_RULES", "SEVERITIES", "InvalidRules", "Rule", "RuleSet", "load_rules"]
