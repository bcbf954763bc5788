"""What a release promises, in a form that can be compared.

A surface maps each place, such as a method or a field of an answer, to short facts about it. A later release
may add places. At a place that was released, a fact's first word says how it may change:

    needs      A demand on the caller. It may go, and none may come.
    gives      A value that a released client has to decode. It may go, and none may come.
    most       A limit, which may rise or go. `least` may fall or go.
    only       It may neither come nor go.
    any other  An offer. More may come, and none may go.
"""

import json
from collections import defaultdict

_MOST, _LEAST = ("maximum", "maxLength", "maxItems", "maxProperties"), ("minimum", "minLength", "minItems")
_DEMANDS = ("pattern", "format", "exclusiveMinimum", "exclusiveMaximum", "uniqueItems", "propertyNames")
_OF_VALUES = tuple(f"needs {key} " for key in _DEMANDS)


def new_surface():
    return defaultdict(set)


def breaks(released, now):
    """Each way in which `now` lets down a program that was written against `released`."""
    found = []
    for place, facts in released.items():
        if place not in now:
            found.append(f"{place}: is gone")
            continue
        lost, new = sorted(set(facts) - set(now[place])), sorted(set(now[place]) - set(facts))
        found += [f"{place}: no longer {fact}" for fact in lost if not _may_go(fact, now[place])]
        found += [f"{place}: now {fact}" for fact in new if not _may_come(fact, facts, now[place])]
    return found


def _may_go(fact, now):
    word = fact.split()[0]
    if word == "takes":  # any text covers a choice of texts
        return "takes anything" in now or (fact.startswith('takes "') and "takes string" in now)
    return word in ("needs", "gives", "most", "least")


def _may_come(fact, released, now):
    word = fact.split()[0]
    if word in ("most", "least"):
        limit, _, value = fact.rpartition(" ")
        before = [float(old.rpartition(" ")[2]) for old in released if old.startswith(f"{limit} ")]
        return any(float(value) >= old if word == "most" else float(value) <= old for old in before)
    if word == "needs" and "takes object" not in released and "takes object" in now:
        return "takes anything" not in released and not fact.startswith(
            _OF_VALUES
        )  # a new form, beside the old
    if word == "gives":
        return "gives anything" in released or (fact.startswith('gives "') and "gives string" in released)
    return word not in ("needs", "only")


def add_request(surface, place, schema, document):
    """What a JSON Schema lets a caller send. `document` holds the targets of its references."""
    for path, node in _nodes(place, schema, document):
        facts = surface[path]
        facts |= {f"takes {value}" for value in _values(node)}
        facts |= {f"needs {name}" for name in node.get("required", ())}
        facts |= {f"needs {key} {json.dumps(node[key])}" for key in _DEMANDS if key in node}
        facts |= {f"most {key} {node[key]}" for key in _MOST if key in node}
        facts |= {f"least {key} {node[key]}" for key in _LEAST if key in node}
        if node.get("additionalProperties") is False:
            facts.add("needs known keys")


def add_answer(surface, place, schema, document):
    """What a JSON Schema lets a caller expect."""
    for path, node in _nodes(place, schema, document):
        surface[path] |= {f"gives {value}" for value in _values(node)}
        surface[path] |= {f"always has {name}" for name in node.get("required", ())}


def _values(node):
    if "const" in node or "enum" in node:
        return [json.dumps(value) for value in node.get("enum", [node.get("const")])]
    kinds = node.get("type", "anything")
    return [kinds] if isinstance(kinds, str) else kinds


def _nodes(path, node, document, entered=()):
    """Schemas are known by the path that leads to them, since the names of classes are no promise."""
    if reference := node.get("$ref"):
        if reference not in entered:
            target = document
            for step in reference.split("/")[1:]:
                target = target[step]
            yield from _nodes(path, target, document, (*entered, reference))
        return
    choices = [*node.get("anyOf", ()), *node.get("oneOf", ())]
    if not choices:
        yield path, node
    parts = [
        *(("", choice) for choice in choices),
        *((f".{name}", part) for name, part in node.get("properties", {}).items()),
        *((f"[{index}]", part) for index, part in enumerate(node.get("prefixItems", ()))),
        ("[]", node.get("items")),
        (".*", node.get("additionalProperties")),
    ]
    for step, part in parts:
        if isinstance(part, dict):
            yield from _nodes(path + step, part, document, entered)


def leaves(value, path=""):
    """Each scalar and each empty container of a JSON value, with its path. Items of a list share one."""
    if isinstance(value, dict) and value:
        for key, member in value.items():
            yield from leaves(member, f"{path}.{key}")
    elif isinstance(value, list) and value:
        for item in value:
            yield from leaves(item, f"{path}[]")
    else:
        yield path, value


def facts_of(answer):
    """The fields of a real answer, its reason codes, and its other values but for prose, hashes and times."""
    facts = set()
    for path, value in leaves(answer):
        steps = path.replace("[]", ".[]").split(".")
        facts |= {f"has {'.'.join(steps[:end])}".replace(".[]", "[]") for end in range(2, len(steps) + 1)}
        if path.endswith(".code"):  # a new warning is a new demand, but an audit may show more claims
            facts.add(f"{'has' if value.startswith('claim.') else 'only'} {path} = {value}")
        elif isinstance(value, str):
            facts.add(f"has {path} as text")
            if value.replace("_", "").isalpha():
                facts.add(f"has {path} = {value}")
        elif isinstance(value, int | float) and not path.endswith(_UNSTEADY):
            facts.add(f"has {path} = {value if isinstance(value, bool) else round(float(value), 9)}")
    return facts


_UNSTEADY = (".rules", ".rules[]", ".days_late", "seconds", "duration", "_ms", ".bytes")
