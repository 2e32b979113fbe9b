// Dropped files and folders become the files of the drop zone's input.

import { toast } from "./page.js";

async function filesBelow(entry) {
  if (entry.isFile) {
    const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
    return [new File([file], entry.fullPath.slice(1))];
  }
  const reader = entry.createReader();
  const files = [];
  // A folder is read in batches, until an empty one comes.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const inner of batch) files.push(...(await filesBelow(inner)));
  }
  return files;
}

// A file dropped anywhere goes to the page's zone. Without one, the browser would leave the page to show the file.
const zone = () => document.querySelector("[data-drop]");
const holdsFiles = (event) => event.dataTransfer.types.includes("Files");

document.addEventListener("dragover", (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  zone()?.classList.add("over");
});

document.addEventListener("dragleave", () => zone()?.classList.remove("over"));

document.addEventListener("drop", async (event) => {
  if (!holdsFiles(event)) return;
  event.preventDefault();
  const input = zone()?.querySelector("input");
  if (!input) return;
  zone().classList.remove("over");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  const dropped = items.map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const files = (await Promise.all(dropped.map(([entry, file]) => (entry ? filesBelow(entry) : [file])))).flat();
  if (!files.length) return toast("There is no file in that folder.");
  if (files.length > 1 && !input.multiple) return toast("Drop one zip file, as you received it.");
  const chosen = new DataTransfer();
  files.forEach((file) => chosen.items.add(file));
  input.files = chosen.files;
  input.dispatchEvent(new Event("change", { bubbles: true }));
});

document.addEventListener("change", ({ target: input }) => {
  if (input.type !== "file" || !input.files.length) return;
  const what = input.files.length === 1 ? input.files[0].name : `${input.files.length} files`;
  const sendsItself = "sendsItself" in input.form.dataset;
  const own = input.closest("[data-drop]");
  own?.querySelectorAll("input").forEach((other) => other !== input && (other.value = ""));
  own?.querySelector("[data-chosen]").replaceChildren(sendsItself ? `Copying ${what}…` : `✓ ${what}`);
  // An answer must not stay on show beside a file that it is not about.
  document.getElementById(input.form.dataset.region)?.replaceChildren();
  if (sendsItself) input.form.requestSubmit();
});
