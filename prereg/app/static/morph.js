// Makes the page look like a newer copy of it, without disturbing the focus, open sections or what is being typed.

// `isBeingEdited(control)` says whether a control of the plan holds something newer than the copy does.
export function morph(old, fresh, isBeingEdited) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  const isControl = old.matches("input[data-path], textarea[data-path], select[data-path]");
  const leaveAlone = isControl && isBeingEdited(old);
  const { value, checked } = fresh;
  if (leaveAlone && (old.type === "range" || old.tagName === "SELECT")) return;
  copyAttributes(old, fresh);
  const keepsItsContent = old.tagName === "TEXTAREA" && !old.readOnly;
  if (!fresh.hasAttribute("data-stale") && !keepsItsContent) morphChildren(old, fresh, isBeingEdited);
  if (isControl && !leaveAlone) {
    if (old.value !== value) old.value = value;
    old.checked = checked;
  }
}

function copyAttributes(old, fresh) {
  // The server may open a section that has a mistake in it. Only the user closes one.
  const opens = fresh.hasAttribute("open") && !old.wasOpened;
  old.wasOpened = fresh.hasAttribute("open");
  for (const { name } of [...old.attributes]) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (name === "open" ? opens : old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
}

function morphChildren(old, fresh, isBeingEdited) {
  const wanted = new Set([...fresh.children].map((child) => child.id));
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    const twin = findTwin(next, child, wanted);
    if (!twin) {
      old.insertBefore(child, next);
      continue;
    }
    while (next !== twin) next = drop(next);
    morph(twin, child, isBeingEdited);
    next = twin.nextSibling;
  }
  while (next) next = drop(next);
}

// The same element by its id or, if it has none, one of the same sort before the next id that is still wanted.
function findTwin(from, child, wanted) {
  if (child.nodeType !== Node.ELEMENT_NODE) return from?.nodeType === child.nodeType ? from : null;
  for (let node = from; node; node = node.nextSibling) {
    const alike = node.nodeName === child.nodeName && node.id === child.id;
    if (alike && (child.id || node.classList[0] === child.classList[0])) return node;
    if (!child.id && node.id && wanted.has(node.id)) break;
  }
  return null;
}

function drop(node) {
  const next = node.nextSibling;
  node.remove();
  return next;
}
