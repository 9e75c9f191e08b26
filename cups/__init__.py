"""The rules of cups: brackets, leagues, deadlines, agreed times, and who may know what of them.

There is no I/O here, and time and chance are arguments. A cup is a `record.Cup` of facts. The
functions of `entries`, `results`, `times`, `live` and `clocks` add to it, or raise a `RuleError`
and leave it as it was. `view.seen_by` is the only way to read it.
"""
