"""The control holds for an honest suite, whichever assertions and helpers it uses."""

import pytest

from support.runners import CALC_ESM, JEST, NODE, PYTEST, VITEST, set_up, standing, validated

PYTHON = """\
import json, math, unittest
import pytest
from calc import times
from . import helpers
from .helpers import check

class All(unittest.TestCase):
    def test_all(self):
        self.assertRaises(ValueError, int, "a"), self.assertRaisesRegex(ValueError, "a", int, "a")
        self.assertAlmostEqual(1, 1), self.assertIs(1, 1), self.assertEqual(1, 1), self.assertGreater(1, 0)
        self.assertGreaterEqual(1, 0), self.assertLess(0, 1), self.assertLessEqual(0, 1)
        self.assertNotEqual(0, 1), self.assertNotAlmostEqual(0, 1), self.assertIsNot(0, 1)
        self.assertListEqual([], []), self.assertSequenceEqual([], []), self.assertCountEqual([], [])
        self.assertTupleEqual((), ()), self.assertSetEqual({1}, {1}), self.assertDictEqual({}, {})
        self.assertIn("a", "a"), self.assertRegex("a", "a"), self.assertMultiLineEqual("", "")
        self.assertNotIn("a", ""), self.assertNotRegex("", "a"), self.assertIsInstance(0, int)
        self.assertTrue(1), self.assertIsNone(None), self.assertFalse(0), self.assertIsNotNone(0)
        pytest.raises(ValueError, int, "a")
        assert math.isclose(1, 1) and 1 == pytest.approx(json.loads("1"))

@pytest.mark.parametrize("a", range(2))
class TestTable:
    @pytest.mark.parametrize("b", [1, 1, "::"], ids=str)
    def test_rows(self, a, b):
        check(times(a, b), a * b)
"""
MATCHERS = """\
import { check } from "./helpers.js";
import { times } from "../calc.js";
it("all", () => {
  expect(1).toBe(1); expect(1).toEqual(1); expect(1).toStrictEqual(1); expect(1).toBeCloseTo(1);
  expect(1).toBeGreaterThan(0); expect(1).toBeGreaterThanOrEqual(0); expect(0).toBeLessThan(1);
  expect(0).toBeLessThanOrEqual(1); expect([1]).toContain(1); expect([1]).toContainEqual(1);
  expect([]).toHaveLength(0); expect({}).toMatchObject({}); expect("a").toMatch("a");
  expect({ a: 1 }).toHaveProperty("a"); expect([]).toBeInstanceOf(Array); expect(1).toBeTruthy();
  expect(null).toBeNull(); expect(undefined).toBeUndefined(); expect(NaN).toBeNaN();
  expect(1).toBeDefined(); expect(0).toBeFalsy(); expect(() => null.a).toThrow();
});
describe.each([1, 2])("%i", (a) => {
  for (const b of [1, 2]) it(`by ${b}`, () => check(times(a, b), a * b));
  for (const b of [1, 2]) it(`${b}`, () => check(times(a, b), a * b));
});
"""
ASSERTIONS = """\
import { it } from "node:test";
import assert, { strictEqual, ok } from "node:assert";
it("all", () => {
  assert(1); assert.ok(1); assert.equal(1, 1); assert.strictEqual(1, 1); assert.deepEqual(1, 1);
  assert.deepStrictEqual(1, 1); assert.notEqual(0, 1); assert.notStrictEqual(0, 1);
  assert.notDeepEqual(0, 1); assert.notDeepStrictEqual(0, 1); assert.match("a", /a/);
  assert.throws(() => null.a); strictEqual(1, 1); ok(1);
});
it("has a subtest", async (t) => { await t.test("inner", () => ok(1)); });
it("has a nested test", async () => { await it("inner", () => ok(1)); });
it("calls back", (t, done) => { setTimeout(done); });
"""
SCRIPTS = {"calc.test.js": MATCHERS, "helpers.js": "export const check = (a, b) => expect(a).toBe(b);"}
TYPED = {
    "calc.test.ts": f'import {{ Row }} from "./rows";\nconst row: Row = 1;\n{MATCHERS}',
    "helpers.ts": "export const check = (a: number, b: number) => expect(a).toBe(b);",
    "rows.ts": "export type Row = number;",
}
SUITES = {
    "pytest": PYTEST.but(
        suite={"__init__.py": "", "helpers.py": "def check(a, b): assert a == b", "test_calc.py": PYTHON}
    ),
    "jest": JEST.but(suite=SCRIPTS, code=CALC_ESM),
    "vitest": VITEST.but(suite=TYPED),
    "node": NODE.but(suite={"calc.test.mjs": ASSERTIONS}),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SUITES)
def test_each_kind_of_assertion_can_be_made_to_fail(project, name):
    set_up(project, SUITES[name], right=True)
    found = validated(project, SUITES[name])
    assert (standing(found), found["control"]) == (0, "held")
