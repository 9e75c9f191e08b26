// Brings an element up to date in place, so that focus, scrolling and half-filled forms survive.

/** Makes `old` like `fresh`, whose nodes it may take. */
export function morph(old, fresh) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
  } else if (!(old instanceof HTMLCanvasElement) || old.dataset.map !== fresh.dataset.map) {
    morphAttributes(old, fresh);
    morphChildren(old, fresh);
  }
}

function morphAttributes(old, fresh) {
  // What the server has changed wins over what was clicked here; otherwise that stays.
  for (const state of ["checked", "selected"]) {
    if (old.hasAttribute(state) !== fresh.hasAttribute(state)) old[state] = fresh.hasAttribute(state);
  }
  if (old instanceof HTMLDetailsElement) fresh.open = old.open;
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
}

function morphChildren(old, fresh) {
  let next = old.firstChild;
  for (const child of [...fresh.childNodes]) {
    let twin = next;
    while (twin && child.id && twin.id !== child.id) twin = twin.nextSibling;
    if (twin?.nodeName === child.nodeName && twin.id === child.id) {
      while (next !== twin) next = removed(next);
      morph(twin, child);
      next = twin.nextSibling;
    } else {
      old.insertBefore(child, next);
    }
  }
  while (next) next = removed(next);
}

function removed(node) {
  const following = node.nextSibling;
  node.remove();
  return following;
}
