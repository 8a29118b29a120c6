"""Alert rules: what they are (`rule`), reading them (`loading`) and running them (`checking`)."""

from agent.engine.rules.checking import RuleSet
from agent.engine.rules.loading import InvalidRules, default_rules, load_rules
from agent.engine.rules.rule import SEVERITIES, Rule

__all__ = ["SEVERITIES", "InvalidRules", "Rule", "RuleSet", "default_rules", "load_rules"]
