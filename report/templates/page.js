// Lists the runs and shows one. It holds no rule: a filter is a set of tags that the ledger gave each run.
// Stored text reaches the page as text nodes only.
//
//   #runs?is=TAG&is=TAG&q=WORDS   the runs that have every tag and every word
//   #run?name=NAME                one run
"use strict";
(() => {
  const PAGE = 25;
  const byId = (id) => document.getElementById(id);
  const { tags, sets, texts, cells, runs, whole } = JSON.parse(byId("data").textContent);
  const [NAME, CELLS, VERDICTS, GROUPS, DETAIL] = [0, 1, 6, 7, 8];
  const tagNumbers = new Map(tags.map(([key], number) => [key, number]));
  const heads = [...document.querySelectorAll("#runs thead th")].slice(1).map((th) => th.textContent);
  const selects = [...document.querySelectorAll("#runs select")];
  const [search, dialog] = [byId("search"), byId("run")];
  const count = (number) => number.toLocaleString("en-US");
  const figures = () => [...document.querySelectorAll('main a[href^="#runs?"]')];
  let [chosen, matches, shown, behind, lowered] = [[], runs, 0, "", null];

  function make(tag, className, ...children) {
    const element = document.createElement(tag);
    if (className) element.className = className;
    element.append(...children.filter(Boolean));
    return element;
  }

  // Stored text takes its own direction, apart from what stands around it.
  function said(tag, text) {
    const element = make(tag, "said", text);
    element.dir = "auto";
    return element;
  }

  // A run's name is kept exact, for links. What would reorder it is spelled out where it is shown.
  const inert = (name) =>
    name.replace(/[\u2028-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

  function address() {
    const query = new URLSearchParams(chosen.map((key) => ["is", key]));
    if (search.value) query.set("q", search.value);
    return `#runs?${query}`;
  }

  function hasTag(key) {
    const holds = sets.map((set) => set.includes(tagNumbers.get(key)));
    return (run) => holds[run[VERDICTS]] || holds[run[GROUPS]];
  }

  function hasWord(word) {
    lowered ??= texts.map((text) => text.toLowerCase());
    const holds = lowered.map((text) => text.includes(word));
    const inCell = cells.map(([text]) => text.toLowerCase().includes(word));
    const inLines = (lines) => lines.some(([, text]) => holds[text]);
    const inDetail = ([objective, blocks, moments]) =>
      holds[objective] ||
      blocks.some(([, , lines]) => inLines(lines)) ||
      moments.some(([, , type, , actor, text, lines]) => holds[type] || holds[actor] || holds[text] || inLines(lines));
    return (run) =>
      run[NAME].toLowerCase().includes(word) ||
      run.slice(CELLS, VERDICTS).some((cell) => inCell[cell]) ||
      (run[DETAIL] !== undefined && inDetail(run[DETAIL]));
  }

  function filter() {
    const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
    const tests = [...chosen.map(hasTag), ...words.map(hasWord)];
    matches = runs.filter((run) => tests.every((test) => test(run)));
    for (const select of selects) {
      select.value = [...select.options].find((option) => chosen.includes(option.value))?.value ?? "";
    }
    byId("chips").replaceChildren(...chosen.map(chip));
    byId("rows").replaceChildren();
    shown = 0;
    showMore(PAGE);
  }

  function refilter(keys) {
    chosen = keys;
    history.replaceState(null, "", (behind = address()));
    filter();
  }

  function chip(key) {
    const button = make("button", "", `${tags[tagNumbers.get(key)]?.[1] ?? key} ×`);
    button.title = "Remove this filter";
    button.addEventListener("click", () => {
      refilter(chosen.filter((other) => other !== key));
      byId("matched").focus({ preventScroll: true }); // the button that had the focus is gone
    });
    return button;
  }

  function showMore(number) {
    byId("rows").append(...matches.slice(shown, shown + number).map(row));
    shown = Math.min(shown + number, matches.length);
    const part = shown < matches.length ? `; the newest ${count(shown)} are shown` : "";
    byId("matched").textContent = `${count(matches.length)} of ${count(runs.length)} listed runs${part}`;
    byId("more").hidden = shown === matches.length;
    byId("none").hidden = matches.length > 0;
    byId("rows").parentElement.hidden = matches.length === 0;
  }

  function cell(number) {
    const [text, tone] = cells[number];
    return text && make(tone ? "span" : "bdi", tone && `tag ${tone}`, text);
  }

  function row(run) {
    const link = said("a", inert(run[NAME]));
    link.href = `#run?${new URLSearchParams({ name: run[NAME] })}`;
    const objective = run[DETAIL] && texts[run[DETAIL][0]];
    const brief = objective?.length > 120 ? `${[...objective].slice(0, 119).join("")}…` : objective;
    const columns = run.slice(CELLS, VERDICTS).map((number, column) => {
      const td = make("td", "", cell(number));
      td.dataset.head = heads[column];
      return td;
    });
    return make("tr", "", make("th", "", link, brief && said("small", brief)), ...columns);
  }

  function lines(pairs) {
    const items = pairs.flatMap(([name, text]) => [make("dt", "", texts[name]), said("dd", texts[text])]);
    return items.length > 0 && make("dl", "lines", ...items);
  }

  function moment([seq, time, type, tone, actor, summary, more]) {
    const where = seq && make("small", "", `entry ${seq} · ${texts[time]}`, texts[actor] && " · ", make("bdi", "", texts[actor]));
    const head = make("p", "", make("b", "", texts[type]), where);
    return make("li", texts[tone], head, texts[summary] && said("p", texts[summary]), lines(more));
  }

  function detail([objective, blocks, moments]) {
    const card = ([title, tone, more]) => make("div", `card ${texts[tone]}`, make("h3", "", texts[title]), lines(more));
    return [
      texts[objective] && said("p", texts[objective]),
      ...blocks.map(card),
      make("h3", "", "Timeline"),
      make("ol", "timeline", ...moments.map(moment)),
    ];
  }

  function leftOut(name, run) {
    const known = run?.slice(CELLS, VERDICTS).flatMap((number, column) =>
      cells[number][0] ? [make("dt", "", heads[column]), make("dd", "", cell(number))] : [],
    );
    const quoted = `'${name.replaceAll("'", "'\\''")}'`;
    return [
      run && make("dl", "lines", ...known),
      make("p", "", run ? "This run's timeline was left out, to keep the page small." : "This page has no such run."),
      run && make("p", "", make("code", "", `evidence-ledger log --run=${inert(quoted)}`)),
    ];
  }

  function open(name) {
    const run = runs.find((candidate) => candidate[NAME] === name);
    const found = name === "" ? whole : run?.[DETAIL];
    byId("run-name").textContent = inert(name) || "Entries about the whole ledger";
    byId("run-body").replaceChildren(...(found ? detail(found) : leftOut(name, run)).filter(Boolean));
    if (!dialog.open) dialog.showModal();
    dialog.scrollTop = 0;
  }

  function follow() {
    const [place, query] = location.hash.split(/\?(.*)/s);
    const asked = new URLSearchParams(query);
    if (place === "#run") return open(asked.get("name") ?? "");
    behind = location.hash;
    dialog.close();
    // The list follows the address, so one with no filter clears it.
    const before = address();
    [chosen, search.value] = [asked.getAll("is"), asked.get("q") ?? ""];
    const isNew = address() !== before;
    if (isNew) filter();
    // Back to where a figure was followed from.
    const { figure, top } = history.state ?? {};
    if (figure !== undefined) {
      scrollTo(0, top);
      figures()[figure]?.focus({ preventScroll: true });
    } else if (isNew && place === "#runs") showList();
  }

  function showList() {
    byId("runs").scrollIntoView();
    byId("matched").focus({ preventScroll: true });
  }

  // Each link adds an entry to the history, even to the address that is there, so that Back undoes it.
  function go(link) {
    const isFigure = link.hash.startsWith("#runs?");
    history.replaceState(isFigure ? { figure: figures().indexOf(link), top: scrollY } : null, "");
    history.pushState(isFigure ? null : { isOpenedHere: true }, "", link.hash);
    follow();
    if (isFigure) showList();
  }

  for (const select of selects) {
    const own = [...select.options].map((option) => option.value);
    const others = () => chosen.filter((key) => !own.includes(key));
    select.addEventListener("change", () => refilter([...others(), select.value].filter(Boolean)));
  }
  search.addEventListener("input", () => refilter(chosen));
  byId("more").addEventListener("click", () => {
    const first = shown;
    showMore(Math.max(4 * PAGE, shown));
    byId("rows").children[first].querySelector("a").focus();
  });
  byId("close").addEventListener("click", () => dialog.close());
  dialog.addEventListener("click", (event) => {
    if (event.target === dialog && event.clientX < dialog.getBoundingClientRect().left) dialog.close();
  });
  dialog.addEventListener("close", () => {
    if (dialog.open || !location.hash.startsWith("#run?")) return;
    if (history.state?.isOpenedHere) history.back();
    else history.replaceState(null, "", behind || "#");
  });
  document.addEventListener("click", (event) => {
    const link = event.target.closest('a[href^="#runs?"], a[href^="#run?"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    go(link);
  });
  addEventListener("popstate", follow);
  addEventListener("beforeprint", () => document.querySelectorAll("details").forEach((part) => (part.open = true)));
  filter();
  follow();
})();
