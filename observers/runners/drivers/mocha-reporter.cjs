const { writeFileSync } = require("node:fs");
const Report = require("./report.cjs");

module.exports = function Reporter(runner, options) {
  const report = new Report();
  const note = (status) => (test, error) => {
    if (error && !options.quiet) console.error(error);
    report.test(test.file ?? "", test.titlePath(), status, error);
  };
  runner.on("pass", note("passed")).on("fail", note("failed")).on("pending", note("skipped"));
  runner.on("end", () => writeFileSync(options.reporterOptions.output, JSON.stringify(report)));
};
