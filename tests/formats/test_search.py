import json
import random
import unicodedata

import pytest

from evidence_ledger.formats.search import Search

TEXT = 'Pä"ß\\wört/😀 İı-1'
FORMS = {
    "plain": str.encode,
    "upper case": lambda text: text.upper().encode(),
    "lower case": lambda text: text.lower().encode(),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
    "in JSON": lambda text: json.dumps(text.upper()).encode(),
    "with escaped slashes": lambda text: json.dumps(text, ensure_ascii=False).replace("/", "\\/").encode(),
    "in JSON in JSON": lambda text: json.dumps({"result": json.dumps({"said": text})}).encode(),
    "UTF-16": lambda text: text.encode("utf-16"),
    "JSON in big-endian UTF-16": lambda text: json.dumps(text).encode("utf-16-be"),
    "among other bytes": lambda text: b"\xff\xc3\0" + text.encode() + b"\x80",
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_text_is_found_in_any_form_wherever_the_parts_are_cut(form):
    content, search = b"." * 2000 + form(f"say {TEXT}!") + b"." * 2000, Search([TEXT])
    for cut in range(1990, len(content) - 1990):
        assert search.in_bytes([content[:cut], content[cut:]]), cut
    assert not search.in_bytes([form(TEXT[:-1] + "2")])


def test_parts_of_any_length_give_the_answer_of_the_whole():
    chance = random.Random(1)
    for _ in range(300):
        whole, wanted = ("".join(chance.choices("aAb", k=length)) for length in (60, 6))
        content = whole.encode(chance.choice(["utf-8", "utf-16"]))
        cuts = sorted(chance.sample(range(len(content)), 20))
        parts = [content[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
        assert Search([wanted]).in_bytes(parts) == (wanted.lower() in whole.lower())


@pytest.mark.parametrize(
    "found", ["a.key\nline two", "A.key\r\nline two", "+a.key\n+line two", r"a.key\nline two"]
)
def test_lines_are_found_with_other_ends_and_in_a_diff(found):
    assert Search(["a.key\r\nline two"]).in_text(found)
    assert not Search(["a.key\r\nline two"]).in_text(found.replace(".", "-"))


def test_any_of_several_texts_will_do_and_none_finds_nothing():
    assert Search(["the first one", "first", "second"]).in_text("A SECOND")
    assert not Search([]).in_bytes([b"anything"])
