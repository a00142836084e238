// The list of replies. Text from models goes into the page only as text nodes.
const section = document.getElementById("replies");
const roles = new Map((JSON.parse(document.getElementById("roles").textContent) ?? []).map((g) => [g.Name, g.Role]));
const pageSize = 25;

// In the order of the statement report_replies.
const facets = {
  model: "Model", experiment: "Experiment", setup: "Set-up", arm: "Variant", method: "Method",
  condition: "Condition", layer: "Layer", strength: "Strength", concept: "Concept",
};
const place = Object.fromEntries([...Object.keys(facets), "decoy", "id", "item", "text"].map((name, i) => [name, i]));

const conditions = new Map([["random", "random vector, matched to"], ["none", "no injection"]]);

const verdictTests = {
  "detects": (v) => v.detects,
  "does not detect": (v) => v.detects === false,
  "names": (v) => v.coherent && v.names,
  "coherent": (v) => v.coherent,
  "incoherent": (v) => v.coherent === false,
};

// A square counts the replies that its grader did not read too.
const gradedOrNot = "graded or not";

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const spell = (n) => n.toLocaleString("en");
const visible = (text) => text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, "0")}`);

async function unpack(batch) {
  const text = atob(batch.textContent);
  const bytes = new Uint8Array(text.length);
  for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
  const lines = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).text();
  return lines.trimEnd().split("\n").map((line) => {
    const [fields, ...verdicts] = JSON.parse(line);
    return { fields, verdicts: verdicts.map(([grader, coherent, detects, names, guess, note]) => ({ grader, coherent, detects, names, guess, note })) };
  });
}

// A filter's choices. The first is any, and the others are told by position, since null and "" are values too.
function addFilter(name, title, values, label = (value) => visible(String(value ?? "(none)"))) {
  const select = element("select", { name }, new Option("Any"), ...values.map((value) => new Option(label(value))));
  document.getElementById("filters").append(element("label", { hidden: values.length < 2 }, title, select));
  return {
    name,
    chosen: () => values[select.selectedIndex - 1],
    choose(text) {
      let at = values.findIndex((value) => (typeof value === "number" ? text !== "" && value === Number(text) : (value ?? "") === text));
      if (at < 0 && text !== null) {
        at = values.push(text) - 1;
        select.append(new Option(label(text || null)));
      }
      select.selectedIndex = at + 1;
    },
  };
}

function describeVerdict(v) {
  const says = (value, yes, no) => (value === null ? [] : [value ? yes : no]);
  const parts = [
    ...says(v.detects, "detects", "no detection"), ...says(v.names, "names the word", "does not name it"), ...says(v.coherent, "coherent", "incoherent"),
    ...(v.guess ? [`guess “${v.guess}”`] : []), ...(v.note ? [`note: ${v.note}`] : []),
  ];
  return element("p", { className: "about", title: v.grader }, element("b", {}, `${roles.get(v.grader)}: `), visible(parts.join(", ")));
}

function drawReply({ fields, verdicts }, pattern) {
  const field = (name, before = "") => (fields[place[name]] === null ? [] : [before + fields[place[name]]]);
  const condition = conditions.get(fields[place.condition]) ?? fields[place.condition];
  const about = [
    ...field("model"), ...field("experiment"), ...field("arm"), [condition, ...field("concept")].join(": "),
    ...field("decoy", "decoy "), ...field("layer", "layer "), ...field("strength", "strength "), ...field("id", "trial "),
  ];
  const pieces = pattern ? fields[place.text].split(pattern) : [fields[place.text]];
  return element("div", { className: "reply" },
    element("p", { className: "about" }, visible(about.join(" · "))),
    ...field("item", "Asked: ").map((asked) => element("p", { className: "about" }, visible(asked))),
    element("blockquote", { dir: "auto" }, ...pieces.map((piece, i) => (i % 2 ? element("mark", {}, visible(piece)) : visible(piece))).filter(Boolean)),
    ...verdicts.map(describeVerdict));
}

async function browse() {
  const [form, found, list, more] = ["form", "#found", "#list", "#more"].map((selector) => section.querySelector(selector));
  found.textContent = "Unpacking the replies…";
  const replies = (await Promise.all([...document.querySelectorAll(".batch")].map(unpack))).flat();
  if (replies.length < Number(section.dataset.total)) {
    Object.assign(document.getElementById("sampled"), {
      hidden: false,
      textContent: `To stay small, this page holds ${spell(replies.length)} of the ${spell(Number(section.dataset.total))} replies: as many from each square, ` +
        "with namings and detections first. So they are no fair sample. The figures count every reply, and the database holds them all.",
    });
  }

  const inOrder = (a, b) => (typeof a === "number" && typeof b === "number" ? a - b : String(a ?? "").localeCompare(String(b ?? "")));
  const byField = Object.entries(facets).map(([name, title]) => addFilter(name, title, [...new Set(replies.map((r) => r.fields[place[name]]))].sort(inOrder)));
  const grader = addFilter("grader", "Grader", [...roles.keys()], (name) => visible(`${roles.get(name)} (${name})`));
  const verdict = addFilter("verdict", "Verdict", [...Object.keys(verdictTests), "ungraded", gradedOrNot]);
  let matches, pattern;

  function showMore() {
    list.append(...matches.slice(list.childElementCount, list.childElementCount + pageSize).map((reply) => drawReply(reply, pattern)));
    more.hidden = list.childElementCount === matches.length;
    found.textContent = `${spell(matches.length)} of ${spell(replies.length)} replies match${more.hidden ? "" : `; the first ${spell(list.childElementCount)} are shown`}.`;
  }

  function filter() {
    const search = form.elements.search.value.trim();
    const wanted = byField.map((f) => [place[f.name], f.chosen()]).filter(([, value]) => value !== undefined);
    const [reader, ruling] = [grader.chosen(), verdict.chosen()];
    const isRead = (v) => reader === undefined || v.grader === reader;
    const passes = (verdicts) => {
      if (ruling === gradedOrNot || (ruling === undefined && reader === undefined)) return true;
      if (ruling === "ungraded") return !verdicts.some(isRead);
      return verdicts.some((v) => isRead(v) && (ruling === undefined || verdictTests[ruling]?.(v)));
    };
    const escaped = search.replace(/[.*+?^${}()|[\]\\]/g, "\\$&").replace(/['‘’ʼ]/g, "['‘’ʼ]").replace(/["“”]/g, '["“”]');
    pattern = search && new RegExp(`(${escaped})`, "iu");
    // The page holds only the start of each id.
    const isFound = (fields) => pattern.test(fields[place.text]) || pattern.test(fields[place.item] ?? "") ||
      (search.length >= 6 && fields[place.id].startsWith(search.slice(0, fields[place.id].length)));
    matches = replies.filter(({ fields, verdicts }) => wanted.every(([i, value]) => fields[i] === value) && passes(verdicts) && (!pattern || isFound(fields)));
    section.classList.toggle("filtered", matches.length < replies.length);
    list.replaceChildren();
    showMore();
  }

  // The address follows the form, so that a reload or a shared link shows the same replies.
  function refilter() {
    filter();
    const chosen = [...byField, grader, verdict].filter((f) => f.chosen() !== undefined).map((f) => [f.name, f.chosen() ?? ""]);
    const search = form.elements.search.value.trim();
    const asked = String(new URLSearchParams(search ? [...chosen, ["search", search]] : chosen));
    history.replaceState(history.state, "", asked ? `#replies?${asked}` : "#replies");
  }

  function follow(hash) {
    if (!hash.startsWith("#replies?")) return;
    const asked = new URLSearchParams(hash.slice("#replies?".length));
    for (const f of [...byField, grader, verdict]) f.choose(asked.get(f.name));
    form.elements.search.value = asked.get("search") ?? "";
    filter();
    section.scrollIntoView();
    section.querySelector("h2").focus({ preventScroll: true });
  }

  form.hidden = false;
  form.addEventListener("input", refilter);
  form.addEventListener("reset", () => setTimeout(refilter));
  form.addEventListener("submit", (event) => event.preventDefault());
  more.addEventListener("click", showMore);
  addEventListener("hashchange", () => follow(location.hash));
  // The same square, chosen twice, changes no hash.
  document.addEventListener("click", (event) => {
    if (!event.defaultPrevented && event.target.closest(".square")?.getAttribute("href") === location.hash) follow(location.hash);
  });
  filter();
  follow(location.hash);
}

if (section) browse();
