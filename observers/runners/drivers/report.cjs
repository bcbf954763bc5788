// Collects results in the form of `jest --json`, for the runners that have no report as full as that.
const { inspect } = require("node:util");

const shown = (value) => inspect(value, { depth: 6, breakLength: Infinity, compact: true });

function said(error) {
  const first = `${error?.name ?? "Error"}: ${String(error?.message ?? error).split("\n")[0]}`;
  const compares = /equal/i.test(error?.operator ?? "equal") && error?.actual !== error?.expected;
  return compares ? `${first}\nExpected: ${shown(error.expected)}\nReceived: ${shown(error.actual)}` : first;
}

// The rest tells one failure from another, and goes to a field that a score's feedback never reads.
const more = (error) => String(error?.message ?? "").split("\n").slice(1).join("\n");

module.exports = class Report {
  testResults = [];

  test(name, titles, status, error) {
    const test = { ancestorTitles: titles.slice(0, -1), title: titles.at(-1), status };
    const failureMessages = error ? [said(error), more(error)] : [];
    this.testResults.push({ name, assertionResults: [{ ...test, failureMessages }] });
  }

  unrun(name, error) {
    this.testResults.push({ name, status: "failed", message: error ? said(error) : "", assertionResults: [] });
  }
};
