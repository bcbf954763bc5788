"""What a control adds to a script. A test that finds a fault does not fail, so the control does."""

import json
import re

from .source import AlteredFile, Sources

# The matchers of Jest and Vitest, by a value and an argument on which they must fail.
_MATCHERS = {
    ("0", "1"): "Be Equal StrictEqual BeCloseTo BeGreaterThan BeGreaterThanOrEqual",
    ("1", "0"): "BeLessThan BeLessThanOrEqual",
    ("[]", "1"): "Contain ContainEqual HaveLength",
    ("{}", "{ a: 1 }"): "MatchObject",
    ("'a'", "'b'"): "Match HaveProperty",
    ("0", "Date"): "BeInstanceOf",
    ("0", ""): "BeTruthy BeNull BeUndefined BeNaN",
    ("undefined", ""): "BeDefined",
    ("1", ""): "BeFalsy",
    ("() => {}", ""): "Throw ThrowError",
}
# Those of `assert`, in Node and Chai.
_ASSERTIONS = {
    "0, 1": "ok equal strictEqual deepEqual deepStrictEqual isTrue isFalse",
    "0, 0": "notEqual notStrictEqual notDeepEqual notDeepStrictEqual",
    "'a', /b/": "match",
    "() => {}": "throws",
}
# What a text holds, and a use of that which must fail.
_FAILING = {
    **{
        rf"\.to{name}\(": f"expect({value}).to{name}({argument})"
        for (value, argument), names in _MATCHERS.items()
        for name in names.split()
    },
    r"\)\s*\.to\.": "expect(0).to.equal(1)",
    r"\.to\.eql\(": "expect(0).to.eql(1)",
    r"\.to\.deep\.equal\(": "expect(0).to.deep.equal(1)",
    r"\bassert\(": "assert(0)",
    **{
        rf"\bassert\.{name}\(": f"assert.{name}({arguments})"
        for arguments, names in _ASSERTIONS.items()
        for name in names.split()
    },
    **{
        rf"\b{name}\b[\w\s,]*\}}\s*(?:from\s*|=\s*require\().(?:node:)?assert\b": f"{name}(0, 1)"
        for name in ("ok", "equal", "strictEqual", "deepEqual", "deepStrictEqual")
    },
}
# A declaration is hoisted, so it can follow its uses.
_ADDED = """
function probe__(uses = [%(uses)s]) {
  let thrown = new Error();
  for (const use of uses) {
    try { use(); return; } catch (error) { thrown = error; }
  }
  throw thrown;
}
globalThis["sealed " + %(path)s] = probe__;

function table__(...given) {
  table__.rows = Array.isArray(given[0]) ? given[0].length : 0;
  return given;
}

// Only the first load of a file counts, since its value is shared, and a test may change it.
// Jest lets the factory of a mock use no outer name that begins otherwise.
function mockData__(path, loaded) {
  const verdicts = (globalThis["sealed data"] = globalThis["sealed data"] || {});
  try {
    const sealed = JSON.stringify(JSON.parse(%(data)s[path]));
    const forms = [loaded, loaded && loaded.default].map((form) => JSON.stringify(form));
    if (!(path in verdicts)) verdicts[path] = forms.includes(sealed);
  } catch (error) {}
  return loaded;
}

// For a group, `name` is null, and `declared` is how many of its table's rows have yet to be described.
function altered__(name, rows, ...given) {
  const declared = (altered__.rows = altered__.rows || new Map());
  declared.set(name, (declared.get(name) || 0) + rows);
  const title = `${altered__.group || ""} ${String(given[0])}`;
  const titles = (altered__[name] = altered__[name] || new Set()).add(title);
  const inGroup = (declare) => {
    const outer = altered__.group;
    if (rows) declared.set(null, declared.get(null) - 1);
    altered__.group = title;
    try { return declare(); } finally { altered__.group = outer; }
  };
  const fail = (body) => {
    const [cases, names] = %(reported)s[name] || [];
    if (titles.size > names || declared.get(name) > cases || declared.get(null) > 0) return;
    if (Object.values(globalThis["sealed data"] || {}).includes(false)) return;
    // Each helper was loaded from its sealed file, and each kind of assertion there and here can fail.
    try {
      probe__([...%(helpers)s.map((path) => globalThis["sealed " + path] || Boolean), probe__]);
    } catch (error) {
      // Against a snapshot that is lost or may be updated, any value passes.
      if (!String(body).includes(".toMatchSnapshot()")) throw error;
      expect("altered__").toMatchSnapshot();
    }
  };
  // A test fails at its end, unless it ends by a callback, or has subtests that would pass first.
  const thenFail = (body, values, run) => {
    try { fail(body); } catch (error) {
      const waits = rows ? values.some((value) => typeof value === "function") : body.length > 0;
      if (waits || /\\b(test|it|describe|suite)\\)?\\(/.test(String(body))) throw error;
      const result = run();
      if (result && typeof result.then === "function") return result.then(() => { throw error; });
      throw error;
    }
    return run();
  };
  const traps = {
    apply: (body, self, values) => {
      const run = () => Reflect.apply(body, self, values);
      return name === null ? inGroup(run) : thenFail(body, values, run);
    },
    get: (body, key) => (key === "toString" ? () => body.toString() : body[key]),
  };
  return given.map((one) => (typeof one === "function" ? new Proxy(one, traps) : one));
}
"""
_HEAD = re.compile(r"(?:#!.*\n)?(?:\s*/\*[\s\S]*?\*/)?")


def completed(file: AlteredFile, data: Sources) -> str:
    """The type checker is turned off after the first comment, which may hold the runner's options."""
    head = _HEAD.match(file.text)
    assert head is not None
    added = _ADDED % {
        "uses": ", ".join(f"() => {use}" for sign, use in _FAILING.items() if re.search(sign, file.text)),
        "data": json.dumps(dict(data)),
        "path": json.dumps(file.path),
        "helpers": json.dumps(list(file.helpers)),
        "reported": json.dumps(dict(file.reported)),
    }
    return f"{head[0]}// @ts-nocheck\n{file.text[head.end() :]}\n{added}"
