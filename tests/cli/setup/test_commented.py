import json
import random
import re

from evidence_ledger.cli.setup.commented import blanked, rewritten


def test_only_comments_are_blanked():
    text = '{"url": "http://a/*b*/\\"//", // one\n /* "two"\n */ "b": 1}'
    assert (json.loads(blanked(text)), len(blanked(text))) == ({"url": 'http://a/*b*/"//', "b": 1}, len(text))


def test_a_key_is_added_with_the_rest_as_it_was():
    text = '// mine\n{\n  "a": [1, 2], // why\n  "b": 2 // last\n}\n'
    wanted = '// mine\n{\n  "a": [1, 2], // why\n  "b": 2, // last\n  "c": 3\n}\n'
    assert rewritten(text, {"a": [1, 2], "b": 2, "c": 3}, "  ") == wanted


def test_whatever_is_added_or_taken_out_the_value_is_right_and_no_comment_is_lost():
    chance = random.Random(5)

    def made(depth):
        items = [made(depth - 1) for _ in range(chance.randrange(4))] if depth else []
        return chance.choice([items, dict(zip("abc", items, strict=False)), chance.choice([7, "/*", None])])

    def changed(value):
        if isinstance(value, dict):
            kept = {key: changed(each) for key, each in value.items() if chance.random() < 0.8}
            return kept | ({"new": made(1)} if chance.random() < 0.5 else {})
        if isinstance(value, list):
            return [each for each in value if chance.random() < 0.8] or ["new"] * (len(value) + 1)
        return chance.choice([value, "other"])

    for _ in range(300):
        old = {"top": made(3), "other": made(2)}
        tokens = re.findall(r'"[^"]*"|\w+|\S', json.dumps(old))
        gaps = (chance.choice(["", " ", f" // c{n}\n", f"/* c{n} */"]) for n in range(len(tokens)))
        text, new = "".join(map(str.__add__, tokens, gaps)), changed(old)
        written = rewritten(text, new, "  ")
        assert json.loads(blanked(written)) == new
        assert sorted(re.findall(r"c\d+", written)) == sorted(re.findall(r"c\d+", text))
