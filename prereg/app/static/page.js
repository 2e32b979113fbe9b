// Keeps the page in step with the server: sends edits in order, follows jobs, and notices changes on disk.

import { morph } from "./morph.js";

const PAUSE_AFTER_TYPING = 300;
const PAUSE_BETWEEN_LOOKS = 2000;
const UNSENT = `unsent ${new URLSearchParams(location.search).get("study")}`;

const page = () => document.getElementById("page");
// Edits stay here until the server has answered, so that a reload loses none.
const unsent = JSON.parse(sessionStorage.getItem(UNSENT) ?? "[]");
let isSending = false;
let timer;
let refreshing = new AbortController();
let wasSaid = new Set();

export function toast(words) {
  const element = document.getElementById("toast");
  element.textContent = words;
  clearTimeout(element.timer);
  element.timer = setTimeout(() => (element.textContent = ""), 5000);
}

export function say(words) {
  document.getElementById("spoken").textContent = words;
}

function lostServer() {
  toast("prereg is not answering. If its window was closed, start it again.");
}

async function ask(address, options) {
  const response = await fetch(address, options);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

function show(fresh, { sparingFocus }) {
  const part = fresh.body.firstElementChild;
  const old = part?.id && document.getElementById(part.id);
  if (!old) return toast(fresh.body.textContent.slice(0, 200));
  const focused = document.activeElement;
  morph(old, part, (control) => {
    const isTyped = control.tagName !== "SELECT" && control.type !== "checkbox";
    return unsent.some((edit) => edit.path === control.dataset.path) || (sparingFocus && isTyped && control === focused);
  });
  if (!focused.isConnected) (old.querySelector("#main") ?? old).focus({ preventScroll: true });
  settle();
}

// Whatever has to follow once there is something new on the page.
export function settle() {
  const words = [...document.querySelectorAll("[data-say]")].map((each) => each.dataset.say || each.textContent);
  const news = words.filter((each) => !wasSaid.has(each));
  wasSaid = new Set(words);
  if (news.length) say(news.slice(0, 3).join(" "));
  document.dispatchEvent(new Event("shown"));
  const busy = document.querySelector("[data-busy]");
  if (busy && !unsent.length) refresh(busy.dataset.busy);
}

export async function refresh(address) {
  refreshing.abort();
  const { signal } = (refreshing = new AbortController());
  const region = address ? document.querySelector("[data-busy]").parentElement.id : "";
  try {
    const headers = { "Prereg-Waiting": "yes", "Prereg-Region": region };
    const fresh = await ask(address || location.href, { signal, headers });
    if (signal.aborted || unsent.length) return;
    const version = fresh.getElementById("page")?.dataset.version;
    const changed = Boolean(version) && version !== page().dataset.version;
    if (changed) toast("The plan was changed elsewhere. This page shows it as it is now.");
    fresh.getElementById("messages")?.setAttribute("data-stale", "");
    show(fresh, { sparingFocus: !changed });
  } catch {
    if (!signal.aborted) lostServer();
  }
}

// Sends a form, and shows the answer in one region of the page.
export async function sendInto(region, address, body) {
  refreshing.abort();
  document.getElementById(region).querySelectorAll("[data-busy] [data-post]").forEach(cancel);
  try {
    show(await ask(address, { method: "POST", body, headers: { "Prereg-Region": region } }), { sparingFocus: true });
    document.getElementById(region).focus();
  } catch {
    toast("The file could not be sent. Choose it again, and check that prereg is running.");
  }
}

export function cancel(button) {
  return fetch(button.dataset.post, { method: "POST", keepalive: true }).catch(lostServer);
}

// `edit` has a path, an action and a value. `adds` is the id of what it will add, which then gets the focus.
export function submit(edit, { afterPause = false } = {}) {
  const last = unsent.at(-1);
  if (edit.action === "set" && last && !last.id && last.path === edit.path && last.action === "set") {
    last.value = edit.value;
  } else {
    unsent.push({ ...edit, address: location.href, version: last?.version || page().dataset.version });
  }
  remember();
  refreshing.abort();
  clearTimeout(timer);
  timer = setTimeout(send, afterPause ? PAUSE_AFTER_TYPING : 0);
}

function remember() {
  sessionStorage.setItem(UNSENT, JSON.stringify(unsent));
  if (unsent.length) document.getElementById("saved")?.replaceChildren("Saving…");
}

export async function send() {
  if (isSending || !unsent.length) return;
  const [edit] = unsent;
  edit.id ??= crypto.randomUUID(); // By this, the server makes it once however often it is sent.
  remember();
  let fresh;
  try {
    isSending = true;
    fresh = await ask(edit.address, { method: "POST", body: new URLSearchParams(edit) });
  } catch {
    lostServer();
    timer = setTimeout(send, PAUSE_BETWEEN_LOOKS);
    return;
  } finally {
    isSending = false;
  }
  const { version, here } = fresh.getElementById("page")?.dataset ?? {};
  const isRefused = !version || Boolean(fresh.getElementById("refused"));
  // The page on which it was typed sends it once more, and then shows why it was refused.
  if (isRefused && version && edit.address !== location.href) return location.assign(edit.address);
  unsent.shift();
  // With no version, an edit is refused: its place in the list may now be another entry's.
  if (!isRefused) unsent.forEach((later) => (later.version &&= renumbers(edit, later) ? "" : version));
  if (edit.address === location.href) {
    if (here) history.replaceState(null, "", here);
    unsent.filter((later) => later.address === edit.address).forEach((later) => (later.address = location.href));
    // Text that could not be saved stays on show until it is closed.
    if (document.getElementById("unsaved") && !isRefused) fresh.getElementById("messages")?.setAttribute("data-stale", "");
    show(fresh, { sparingFocus: !isRefused && edit.action !== "undo" });
    if (edit.adds && !isRefused) focusOn(edit.adds);
  } else if (isRefused) {
    toast("Your last change to the plan could not be saved.");
  } else if (!unsent.length) {
    page().dataset.version = version;
    refresh();
  }
  remember();
  send();
}

// Whether an edit removes or moves an entry of the list that a later one was made in.
function renumbers(edit, later) {
  const [, list] = edit.path.match(/^(.*, ?)\d+\]$/) ?? [];
  return ["remove", "move"].includes(edit.action) && Boolean(list) && later.path.startsWith(list);
}

function focusOn(id) {
  const added = ["-entry", "-field", ""].map((ending) => document.getElementById(id + ending)).find(Boolean);
  if (added?.tagName === "DETAILS") added.open = true;
  added?.querySelector(":is(input, select, textarea):not([data-action=rename])")?.focus();
}

export async function lookForChanges() {
  const { watch, state } = page().dataset;
  if (watch && !document.hidden && !unsent.length) {
    const now = await fetch(watch).then((response) => (response.ok ? response.text() : state), () => state);
    if (now !== page().dataset.state && !unsent.length) refresh();
  }
  setTimeout(lookForChanges, PAUSE_BETWEEN_LOOKS);
}
