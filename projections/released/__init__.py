"""What only the entries of earlier rules need. It is frozen: those entries are judged by it for ever.

To change a rule without changing their verdicts:

- Entries under rules 1 and 2 store no reading, so `readings` makes one. It still calls much of `wording/`:
  copy a list or a function here before you change it there.
- Other code that differs between versions branches on `event.rules`. A new type of event declares `since`.
- Most models accept unknown keys, so an old entry may already have a key that gains a meaning. Mark that key
  `Since(n)`, and it reads as absent in entries before rules n.
- A value of the wrong form is refused. Rules 2 admitted one under such a key, so there it reads as absent.
"""
