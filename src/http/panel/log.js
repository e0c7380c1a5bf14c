import { byId, element, sendToAgent } from "./shared.js";

const LEVELS = "VDIWEF";
const KEPT = 20000;
const SHOWN = 1000;
const view = byId("log");
let entries = [];
/** While paused, how many of the newest entries are held back. */
let held = null;
let source;

function passesFilters(entry) {
  const pid = byId("pid").value.trim();
  return (
    entry.notice ||
    (LEVELS.indexOf(entry.level) >= LEVELS.indexOf(byId("level").value) &&
      (!pid || String(entry.pid) === pid) &&
      `${entry.tag} ${entry.message}`.toLowerCase().includes(byId("keyword").value.toLowerCase()))
  );
}

function row(entry) {
  if (entry.notice) return element("div", { className: "notice" }, entry.notice);
  const cells = [entry.time.match(/\d\d:\d\d:\d\d\.\d{3}/), entry.pid, entry.level, entry.tag, entry.message];
  return element("div", { className: entry.level }, ...cells.map((cell) => element("span", {}, String(cell))));
}

const visible = () => entries.slice(0, Math.max(0, entries.length - held)).filter(passesFilters);

function append(more) {
  view.append(...more.slice(-SHOWN).map(row));
  while (view.childElementCount > SHOWN) view.firstChild.remove();
  if (byId("follow").checked) view.scrollTop = view.scrollHeight;
}

function redraw() {
  view.replaceChildren();
  append(visible());
}

function clear() {
  entries = [];
  held &&= 0;
  redraw();
}

export function followLog(device, app) {
  source?.close();
  if (held !== null) byId("pause").click();
  clear();
  if (!device) return;
  source = new EventSource(`/panel/log?${new URLSearchParams(app ? { device, package: app } : { device })}`);
  // Each connection starts with the latest entries again.
  source.onopen = clear;
  source.onmessage = (event) => {
    const more = JSON.parse(event.data);
    entries = entries.concat(more).slice(-KEPT);
    if (held === null) append(more.filter(passesFilters));
    else held += more.length;
    if (more.at(-1).ended) source.close();
  };
}

for (const id of ["level", "keyword", "pid", "follow"]) byId(id).oninput = redraw;
byId("clear").onclick = clear;
byId("pause").onclick = () => {
  held = held === null ? 0 : null;
  byId("pause").ariaPressed = held !== null;
  redraw();
};
byId("send-log").onclick = () => {
  const line = (it) => it.notice ?? `${it.time} ${it.pid} ${it.level} ${it.tag}: ${it.message}`;
  sendToAgent("log", visible().slice(-SHOWN).map(line).join("\n"));
};
