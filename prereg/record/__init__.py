"""The tamper-evident record of a study: its ledger, its deviations, its verification and its bundle.

docs/record-format.md specifies the format. Three things hold throughout:

- A `Record` is made from a mapping of names to bytes, so folders, zips and tests share one reader.
- Whatever writes an entry and whatever checks it call the same pure functions.
- Deviations are derived from the ledger each time. They are never a stored list.
"""
