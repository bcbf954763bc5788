const Report = require("./report.cjs");

// Node starts and ends tests in the order of their definitions, so `titles` is the path to the current one.
module.exports = async function* (events) {
  const quiet = process.env.EVIDENCE_PROBE_TAKEN === __dirname; // the project's own reporter speaks
  const report = new Report();
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:stderr" && !quiet) process.stderr.write(data.message);
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details?.error;
    const file = data.file?.startsWith("file:") ? require("node:url").fileURLToPath(data.file) : (data.file ?? "");
    const isGroup = data.details?.type === "suite";
    if (error && !quiet) console.error(error);
    if (data.nesting === 0 && file.endsWith(data.name) && /\.[cm]?[jt]sx?$/.test(data.name)) {
      if (error) report.unrun(file);
    } else if (isGroup && error && error.failureType !== "subtestsFailed") {
      report.unrun(file, error.cause);
    } else if (!isGroup) {
      const status = data.skip || data.todo ? "skipped" : error ? "failed" : "passed";
      report.test(file, titles.slice(0, data.nesting + 1), status, error?.cause ?? error);
    }
  }
  yield JSON.stringify(report);
};
