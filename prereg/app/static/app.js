// What the data- attributes of the templates do.

import "./drop.js";
import { cancel, lookForChanges, refresh, say, send, sendInto, settle, submit, toast } from "./page.js";

const byId = (id) => document.getElementById(id);

// data-path: a control that edits the plan.

function editOf(control) {
  const { path, action } = control.dataset;
  if (control.type !== "checkbox" || control.checked) return { path, action, value: control.value };
  return action === "set" ? { path, action, value: "" } : { path, action: action === "pick" ? "remove" : "exclude", value: control.value };
}

document.addEventListener("input", ({ target: control }) => {
  if (control.dataset.mirror) byId(control.dataset.mirror).value = control.value;
  if (control.dataset.path && control.dataset.action !== "rename") {
    submit(editOf(control), { afterPause: control.matches("textarea, input:not([type])") });
  }
  if ("keep" in control.dataset) sessionStorage.setItem(keptAs(control), control.value);
  if (control.dataset.stops) showStop(control);
});

document.addEventListener("change", ({ target: control }) => {
  if (control.dataset.action === "rename") submit(editOf(control));
  else send();
});

// A new name is sent when its field is left, which a reload would not do.
addEventListener("beforeunload", () => document.activeElement?.blur());

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.dataset.enter) {
    event.preventDefault();
    byId(event.target.dataset.enter).click();
  }
  if (event.key === "Enter" && "oneLine" in event.target.dataset) event.preventDefault();
  if (event.key === "Escape") event.target.closest(".menu")?.removeAttribute("open");
});

document.addEventListener("click", async (event) => {
  const button = event.target.closest("button");
  const data = button?.dataset ?? {};
  // The second half of a double click would remove the next entry too.
  if (data.path && !(data.action === "remove" && event.detail > 1)) {
    const source = data.from && byId(data.from);
    submit({ ...editOf(button), ...(source && { value: source.value }), adds: data.adds ?? "" });
    if (source) sessionStorage.removeItem(keptAs(source));
    if (source) source.value = "";
    button.closest(".menu")?.removeAttribute("open");
  }
  if (data.post) await cancel(button).then(() => button.closest("[data-busy]") || refresh());
  if (data.copy) await navigator.clipboard.writeText(byId(data.copy).textContent).then(() => toast("Copied."));
  if (data.line) goToLine(Number(data.line));
  if (data.dismiss) byId(data.dismiss).remove();
  if ("back" in data) history.back();
});

function goToLine(number) {
  const source = byId("source");
  const lines = source.value.split("\n");
  const end = lines.slice(0, number).join("\n").length;
  source.focus();
  source.setSelectionRange(end - (lines[number - 1] ?? "").length, end);
  source.scrollTop = (source.scrollHeight * (number - 6)) / lines.length;
}

// data-stops: a slider that shows one of several answers, which the page already has.

function showStop(slider) {
  const stops = [...byId(slider.dataset.stops).children];
  stops.forEach((stop, place) => (stop.hidden = place !== slider.valueAsNumber));
  slider.setAttribute("aria-valuetext", stops[slider.valueAsNumber].textContent.trim());
}

// data-region: a form whose answer is shown on the same page, which so keeps the chosen file.

document.addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  const region = submitter?.dataset.region ?? form.dataset.region;
  const kept = [...form.elements].filter((control) => "keep" in control.dataset).map(keptAs);
  if (!region && event.timeStamp - form.sentAt < 1500) return event.preventDefault(); // A double click.
  form.sentAt = event.timeStamp;
  if (!region) return sessionStorage.setItem("sent", JSON.stringify(kept));
  event.preventDefault();
  const body = new FormData(form);
  const most = Number(form.dataset.mostMegabytes);
  if (body.get("bundle")?.size > most * 1e6) return toast(`This server takes bundles of up to ${most} MB.`);
  say("Sending…");
  sendInto(region, submitter?.getAttribute("formaction") ?? form.action, body);
});

addEventListener("pagehide", () => document.querySelectorAll("[data-busy]:not([data-busy='']) [data-post]").forEach(cancel));

// data-keep: what is typed into an ordinary form outlasts a reload, until the form has done its work.

function keptAs(control) {
  return `typed ${new URLSearchParams(location.search).get("study")} ${control.name ? control.form.getAttribute("action") + control.name : control.id}`;
}

const restored = new WeakSet();

document.addEventListener("shown", () => {
  if (document.querySelector("[data-done]")) {
    JSON.parse(sessionStorage.getItem("sent") ?? "[]").forEach((name) => sessionStorage.removeItem(name));
    sessionStorage.removeItem("sent");
  }
  for (const control of document.querySelectorAll("[data-keep]")) {
    const kept = restored.has(control) ? null : sessionStorage.getItem(keptAs(control));
    restored.add(control);
    if (kept !== null && control.type === "radio") control.checked = control.value === kept;
    else if (kept !== null) control.value = kept;
  }
  const named = location.hash && byId(location.hash.slice(1));
  if (named && !restored.has(named)) {
    restored.add(named);
    named.open = true;
    named.scrollIntoView();
  }
  const onward = document.querySelector("[data-follow]");
  if (onward) location.replace(onward.href);
});

settle();
send();
setTimeout(lookForChanges, 1000);
document.querySelector("form[data-starts]")?.requestSubmit();
