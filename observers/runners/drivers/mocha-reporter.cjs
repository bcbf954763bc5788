const { writeFileSync } = require("node:fs");
const { resolve } = require("node:path");
const Report = require("./report.cjs");

module.exports = function Reporter(runner, options) {
  // A check gives its options itself. A sealed suite's come apart from the project's own reporter options.
  const { output, files } = options.quiet ? options.reporterOptions : JSON.parse(process.env.SEALED_MOCHA);
  for (const kind of files ? ["suites", "tests"] : []) {
    runner.suite[kind] = runner.suite[kind].filter(({ file }) => !file || files.includes(resolve(file)));
  }
  const report = new Report();
  const note = (status) => (test, error) => {
    if (error && !options.quiet) console.error(error);
    report.test(test.file ?? "", test.titlePath(), status, error);
  };
  runner.on("pass", note("passed")).on("fail", note("failed")).on("pending", note("skipped"));
  runner.on("end", () => writeFileSync(output, JSON.stringify(report)));
};
