"""Checks that every page should pass, in each of its states."""

import os
import re

import pytest

from tests.processes import ROOT

AXE = ROOT / "node_modules" / "axe-core" / "axe.min.js"
SIZES = [(1280, 720), (390, 720), (667, 375)]

_DEVELOPERS_TEXT = re.compile(
    r"\b[45]\d\d (Bad|Unauthorized|Forbidden|Not Found|Conflict|Gone|Unprocessable|Too Many"
    r"|Internal|Service)|(String|Input|List|Value) should|Field required|Value error"
    r"|\b[a-z]+(_[a-z]+)+\b|\bundefined\b|\bNaN\b|\[object "
)
# A rule's impact is fixed, so the milder rules need not run.
_SERIOUS_VIOLATIONS = """async () => {
  const isMild = ({ impact }) => impact === "minor" || impact === "moderate";
  const mild = axe._audit.rules.filter(isMild).map(({ id }) => [id, { enabled: false }]);
  const { violations } = await axe.run({
    rules: Object.fromEntries(mild), resultTypes: ["violations"], preload: false,
  });
  return violations.flatMap(({ id, nodes }) =>
    nodes.map((node) => `${id}: ${node.html.slice(0, 200)}\\n${node.failureSummary}`));
}"""


async def assert_accessible(page):
    """axe-core finds nothing serious or critical on the page as it is now."""
    if not AXE.is_file():
        advice = "axe-core is missing: npm ci"
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(advice)
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE.read_text())  # the page's policy forbids a script tag
    serious = await page.evaluate(_SERIOUS_VIOLATIONS)
    assert not serious, "\n".join(serious)


async def assert_fits(page, sizes=SIZES):
    """The page does not scroll sideways at any of these sizes."""
    before = page.viewport_size
    for width, height in sizes:
        await page.set_viewport_size({"width": width, "height": height})
        needed = await page.evaluate("document.documentElement.scrollWidth")
        assert needed <= width, f"{page.url} is {needed} px wide at {width} x {height}"
    await page.set_viewport_size(before)


async def assert_plain_words(page):
    """The page shows no validator's text, HTTP status or code."""
    found = _DEVELOPERS_TEXT.search(await page.inner_text("body"))
    assert not found, f"{page.url} shows {found[0]!r}"
