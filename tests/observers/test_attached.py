import random

from evidence_ledger.observers.attached import HeadAndTail, kept

KEY = b"AKIA" + b"Q7MADEUP5EXAMPLE"


def test_the_ends_of_a_stream_do_not_depend_on_how_it_came():
    rng = random.Random(23)
    for size in (0, 1, 999, 1000, 1001, 20_000, 33_768, 33_769, 200_000):
        content, ends, at = bytes(rng.choices(b"ab \n\xff", k=size)), HeadAndTail(1000), 0
        while at < size:
            ends.add(content[at : (at := at + rng.choice([1, 700, 70_000]))])

        assert ends.kept() == kept(content, 1000)
        assert (ends.kept()[:500], ends.kept()[-500:]) == (content[:500], content[-500:])
        assert ends.last(300) == content[-300:]


def test_a_cut_keeps_no_part_of_a_key():
    for before in range(475, 505):
        line = b" " * before + KEY

        shown = kept(line + b" " * 100_000 + line[::-1].replace(KEY[::-1], KEY), 1000)

        assert (b"AKIA" in shown, b"MPLE" in shown) == (False, False)
