import { followLog } from "./log.js";
import { byId, callTool, element, sendToAgent } from "./shared.js";

const tabs = [...byId("tabs").children];
const chosen = { device: null, state: null, app: "", tool: tabs[0].dataset.tool };
let packages = [];
let details = { request: 0, text: "" };

const note = (text, kind = "") => element("p", { className: `note ${kind}` }, text);
const label = (key) => key.replace(/[A-Z]/g, " $&");

function show(value) {
  if (value === null) return "–";
  if (Array.isArray(value)) return value.join(" × ");
  return typeof value === "object" ? Object.values(value).filter((it) => it !== null).map(show).join(" · ") : String(value);
}

function factList({ ok, ...facts }) {
  const shown = Object.entries(facts).map(([key, value]) => [label(key), show(value)]).filter(([, text]) => text);
  const item = ([key, text]) =>
    element("div", { className: text.length > 40 ? "wide" : "" }, element("dt", {}, key), element("dd", {}, text));
  return element("dl", {}, ...shown.sort((a, b) => (a[1].length > 40) - (b[1].length > 40)).map(item));
}

function table(rows) {
  const row = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element("table", {}, row("th", Object.keys(rows[0] ?? {}).map(label)), ...rows.map((it) => row("td", Object.values(it).map(show))));
}

async function loadDetails() {
  const { device, app, tool } = chosen;
  const request = details.request + 1;
  details = { request, text: "" };
  for (const tab of tabs) tab.ariaSelected = tab.dataset.tool === tool;
  const needsApp = tool === "adb_perf_snapshot";
  const obstacle = !device ? "No device" : needsApp && !app ? "Choose an app above." : null;
  byId("details").replaceChildren(note(obstacle ?? "Reading…"));
  if (obstacle) return;
  let content;
  try {
    const { text, value } = await callTool(tool, needsApp ? { device, packageName: app } : { device });
    const views = { adb_device_info: () => factList(value), adb_top: () => table(value.rounds[0].processes) };
    content = views[tool]?.() ?? element("pre", {}, text);
    if (request === details.request) details.text = text;
  } catch (error) {
    content = note(error.message, "failed");
  }
  if (request === details.request) byId("details").replaceChildren(content);
}

function showScreen(problem) {
  byId("screen").hidden = Boolean(problem);
  Object.assign(byId("screen-note"), { hidden: !problem, textContent: problem });
}

async function choose({ serial, state, problem }) {
  Object.assign(chosen, { device: serial, state });
  const isReady = state === "device";
  byId("screen").onerror = isReady ? () => showScreen("The screen cannot be read. Choose the device to try again.") : null;
  byId("screen").src = isReady ? `/panel/screen?${new URLSearchParams({ device: serial, at: Date.now() })}` : "data:,";
  showScreen(isReady ? null : (problem?.hint ?? "No device"));
  followLog(isReady && serial, chosen.app);
  loadDetails();
  const listed = isReady && (await callTool("adb_list_packages", { device: serial }).catch(() => null));
  packages = listed?.value?.packages ?? [];
}

async function listDevices() {
  const { value } = await callTool("adb_devices", {});
  const gone = chosen.device && { serial: chosen.device, state: "gone", problem: { hint: "The device has gone." } };
  const current = value.devices.find((it) => it.serial === chosen.device) ?? gone;
  const next = current || (value.devices.find((it) => it.selected) ?? value.devices[0]);
  if (next && next.state !== chosen.state) choose(next);
  const chip = (it) => {
    const onclick = () => (choose(it), listDevices());
    const more = element("small", {}, [it.model && it.serial, it.state !== "device" && it.state].filter(Boolean).join(" "));
    const button = element("button", { onclick, ariaPressed: it.serial === chosen.device }, it.model ?? it.serial, more);
    button.dataset.state = it.state;
    return button;
  };
  replaceIfChanged(byId("devices"), value.devices.length ? value.devices.map(chip) : [value.note]);
}

async function listCalls() {
  const item = ({ time, tool, device, outcome, ms }) =>
    element(
      "li",
      { title: device ?? "" },
      element("time", {}, new Date(time).toLocaleTimeString("en-GB")),
      element("b", {}, tool.replace(/^adb_/, "")),
      outcome ? element("span", { className: "failed" }, outcome) : element("span", { className: "took" }, `${ms} ms`),
    );
  replaceIfChanged(byId("calls"), (await (await fetch("/panel/calls")).json()).map(item));
}

/** Leaves focus and selection alone when a poll brings nothing new. */
function replaceIfChanged(parent, children) {
  const fresh = parent.cloneNode();
  fresh.append(...children);
  if (!fresh.isEqualNode(parent)) parent.replaceChildren(...fresh.childNodes);
}

async function poll(load, milliseconds, failed) {
  if (!document.hidden) await load().catch(failed);
  setTimeout(poll, milliseconds, load, milliseconds, failed);
}

/** The length of the stretch of `name` that holds the letters of `query` in order. Shorter is better. */
function spread(name, query) {
  const pattern = [...query].filter((letter) => /[\w]/.test(letter)).join(".*?");
  return name.includes(query) ? 0 : (new RegExp(pattern).exec(name)?.[0].length ?? Infinity);
}

byId("package").oninput = ({ target }) => {
  const query = target.value.trim();
  const scored = packages.map((name) => [spread(name.toLowerCase(), query.toLowerCase()), name]);
  const best = scored.filter(([score]) => score < Infinity).sort((a, b) => a[0] - b[0]).slice(0, 12);
  // A browser offers only the options whose label holds what was typed.
  byId("packages").replaceChildren(...best.map(([, value]) => element("option", { value, label: query })));
  if (query !== chosen.app && (!query || packages.includes(query))) {
    chosen.app = query;
    followLog(chosen.device, query);
    if (chosen.tool === "adb_perf_snapshot") loadDetails();
  }
};

for (const tab of tabs) tab.onclick = () => ((chosen.tool = tab.dataset.tool), loadDetails());
byId("refresh").onclick = loadDetails;
byId("send-details").onclick = () => details.text && sendToAgent(chosen.tool.replace(/^adb_/, ""), details.text);
byId("save-screen").onclick = () => {
  const { naturalWidth: width, naturalHeight: height } = byId("screen");
  if (!width) return;
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").drawImage(byId("screen"), 0, 0);
  element("a", { href: canvas.toDataURL(), download: "screen.png" }).click();
};

history.replaceState(null, "", "/");
loadDetails();
poll(listDevices, 5000, (error) => byId("devices").replaceChildren(element("span", { className: "failed" }, error.message)));
poll(listCalls, 1000, () => {});
