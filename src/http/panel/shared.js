export const byId = (id) => document.getElementById(id);

/** Strings among the children become text nodes, so a device's text is never markup. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export async function post(path, body) {
  const headers = { "content-type": "application/json" };
  const response = await fetch(path, { method: "POST", headers, body: JSON.stringify(body) });
  if (response.ok) return response;
  const failure = response.status === 422 ? await response.json() : { message: await response.text() };
  throw new Error([failure.message, failure.hint].filter(Boolean).join("\n"));
}

export async function callTool(name, parameters) {
  return (await post(`/panel/tool/${name}`, parameters)).json();
}

let toastTimer;

export async function sendToAgent(name, text) {
  const toast = byId("toast");
  try {
    toast.textContent = `Ask the agent to read ${await (await post("/panel/keep", { name, text })).text()}`;
  } catch (error) {
    toast.textContent = error.message;
  }
  toast.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (toast.hidden = true), 12000);
}
