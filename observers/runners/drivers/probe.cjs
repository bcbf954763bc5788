// Loaded into every Node that a check starts. Where that Node turns out to run Jest, Mocha, Vitest or
// `node --test`, the runner also writes a report into `reports`, beside this file, and never stops early.
const fs = require("node:fs");
const Module = require("node:module");
const path = require("node:path");

const isTaken = () => process.env.EVIDENCE_PROBE_TAKEN === __dirname;
// A command that runs sealed tests keeps its reporters, since its own report is the one that is read.
const hasOwnReport = fs.existsSync(path.join(__dirname, "own-report"));

// The report stays empty if the runner never ends. A runner that these tests start in turn writes none.
function take() {
  if (isTaken()) return undefined;
  process.env.EVIDENCE_PROBE_TAKEN = __dirname;
  const report = path.join(__dirname, "reports", `${require("node:crypto").randomUUID()}.jest`);
  fs.writeFileSync(report, "");
  decideExitCode(report);
  return report;
}

let failsOtherwise = false; // for more than its failed tests
let settle = () => {};

// Runners set their exit code in a listener of their own, so this comes after all listeners.
function decideExitCode(report) {
  const { emit } = process;
  process.emit = function (event, ...given) {
    const wasHeard = emit.call(this, event, ...given);
    if (event !== "exit") return wasHeard;
    settle();
    if (process.exitCode && /"status": ?"failed"/.test(fs.readFileSync(report, "utf8"))) {
      const goesOn = fs.existsSync(path.join(__dirname, "go-on"));
      if (goesOn || failsOtherwise) fs.writeFileSync(path.join(__dirname, "explains-nothing"), "");
      if (goesOn && !failsOtherwise) process.exitCode = 0;
    }
    return wasHeard;
  };
}

function jest(core) {
  async function runCLI(argv, ...rest) {
    const report = argv.listTests || argv.showConfig || argv.clearCache ? undefined : take();
    const ran = await core.runCLI(report ? { ...argv, bail: 0 } : argv, ...rest);
    const testResults = ran.results.testResults.map((file) => ({
      name: file.testFilePath,
      status: file.testExecError ? "failed" : "",
      message: file.testExecError?.message ?? "",
      assertionResults: file.testResults.map(({ title, status, ancestorTitles, failureMessages }) => {
        return { title, status, ancestorTitles, failureMessages };
      }),
    }));
    if (report) fs.writeFileSync(report, JSON.stringify({ testResults }));
    return ran;
  }
  return Object.defineProperties({}, { ...Object.getOwnPropertyDescriptors(core), runCLI: { value: runCLI } });
}

const patched = new WeakSet();

// A reporter fails the run with an error of its own, as for low coverage.
function jestReporters({ BaseReporter }) {
  if (!BaseReporter || patched.has(BaseReporter)) return;
  patched.add(BaseReporter);
  const { _setError } = BaseReporter.prototype;
  BaseReporter.prototype._setError = function (error) {
    failsOtherwise = true;
    return _setError.call(this, error);
  };
}

function mocha(Mocha) {
  if (patched.has(Mocha)) return;
  patched.add(Mocha);
  const { loadFilesAsync } = Mocha.prototype;
  const { emit } = Mocha.Runner.prototype;
  let output;
  Mocha.prototype.loadFilesAsync = function (...given) {
    output ??= take();
    return loadFilesAsync.apply(this, given);
  };
  Mocha.Runner.prototype.emit = function (event, ...given) {
    if (event === "start" && (output ??= take())) {
      require("./mocha-reporter.cjs")(this, { quiet: true, reporterOptions: { output } });
      const goOn = (suite) => suite.bail(false).suites.forEach(goOn);
      goOn(this.suite);
      this.abort = () => this;
      output = undefined;
    }
    return emit.call(this, event, ...given);
  };
}

function without(words, option) {
  return words.filter((word, at) => word.split("=")[0] !== option && words[at - 1] !== option);
}

// Vitest exits 1 for a failed test, and also for an unhandled error or low coverage. This holds back the exit code
// that the tests have set, so that any later one has another cause.
class VitestReporter {
  onInit({ config }) {
    this.config = config;
    if (config.coverage) config.coverage.reportOnFailure = true; // or no threshold is looked at
  }

  onFinished(files = [], errors = []) {
    if (process.exitCode !== 1 || !files.some((file) => file.result?.state === "fail")) return;
    if (errors.length === 0 || this.config.dangerouslyIgnoreUnhandledErrors) process.exitCode = 0;
    settle = () => {
      failsOtherwise = Boolean(process.exitCode);
      process.exitCode ||= 1;
    };
  }

  // Since Vitest 4, only this is called.
  onTestRunEnd(modules, errors) {
    this.onFinished(modules.map((module) => module.task), errors);
  }
}

function vitest(words) {
  const end = words.includes("--") ? words.indexOf("--") : words.length;
  const own = without(words.slice(0, end), "--bail");
  if (hasOwnReport) {
    take();
    return process.argv.splice(2, end, ...own, "--bail=0");
  }
  const shown = own.some((word) => word.startsWith("--reporter")) ? [] : ["--reporter=default"];
  globalThis.EvidenceProbeReporter = VitestReporter; // Vite would refuse a file that is outside the project
  const reporter = `data:text/javascript,${encodeURIComponent("export default EvidenceProbeReporter")}`;
  const ours = ["--bail=0", "--reporter=json", `--reporter=${reporter}`, `--outputFile.json=${take()}`];
  process.argv.splice(2, Infinity, ...without(own, "--outputFile"), ...shown, ...ours, ...words.slice(end));
}

// Node has read its options by now, so it is started again with one more reporter.
function nodeTest() {
  const options = [...process.execArgv, ...(process.env.NODE_OPTIONS ?? "").split(" ")];
  const has = (option) => options.some((word) => word.split("=")[0] === option);
  const reporter = require("node:url").pathToFileURL(path.join(__dirname, "node-reporter.cjs"));
  const words = [
    ...process.execArgv,
    ...(has("--test-reporter") ? [] : ["--test-reporter=spec"]),
    ...(has("--test-reporter-destination") ? [] : ["--test-reporter-destination=stdout"]),
    ...[`--test-reporter=${reporter}`, `--test-reporter-destination=${take()}`, ...process.argv.slice(1)],
  ];
  process.exit(require("node:child_process").spawnSync(process.execPath, words, { stdio: "inherit" }).status ?? 1);
}

if (!isTaken() && require("node:worker_threads").isMainThread) {
  const load = Module._load;
  Module._load = function (request, ...rest) {
    const loaded = load.call(this, request, ...rest);
    if (/mocha/.test(request) && loaded?.prototype?.loadFilesAsync && loaded.Runner) mocha(loaded);
    if (request === "@jest/reporters") jestReporters(loaded);
    return request === "@jest/core" && !isTaken() ? jest(loaded) : loaded;
  };
  if (process.execArgv.includes("--test") && !hasOwnReport) nodeTest();
  else if (/(^|[\\/])vitest(\.mjs)?$/.test(process.argv[1] ?? "")) vitest(process.argv.slice(2));
}
