import re

from tests.processes import ROOT


def test_every_rule_in_the_manual_names_tests_that_exist():
    lines = (ROOT / "docs" / "rules.md").read_text().splitlines()
    rules = [line for line in lines if line.startswith("| ") and line != "| Rule | Held by |"]
    assert len(rules) > 90
    for rule in rules:
        tests = re.findall(r"\[`(test_\w+)`\]\(\.\./(\S+?)\)", rule)
        assert tests, rule
        for name, path in tests:
            assert f"def {name}(" in (ROOT / path).read_text(), f"{path} has no {name}"
