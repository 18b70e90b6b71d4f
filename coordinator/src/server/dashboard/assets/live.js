// Fetches the page again and again, and changes only what differs, so that focus, scroll and selection stay.
"use strict";

const INTERVAL = 1000;
const PATIENCE = 10_000;
// About as long as a person takes to notice that a button has moved.
const SETTLING = 600;

const [pulse, stale, refusal] = ["pulse", "stale", "refusal"].map((id) => document.getElementById(id));
let heardAt = new Date();
let isPressed = false;
let latestRequest = 0;
let timer;

// Nodes with ids are matched by them, and the others by their order.
const matches = (a, b) => a.nodeName === b.nodeName && a.id === b.id;

function morph(old, fresh) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) {
    // Only the person opens and closes a dialog.
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  // An image that failed while the coordinator was away gets another try.
  if (old.nodeName === "IMG" && old.complete && old.naturalWidth === 0) old.src = old.getAttribute("src");
  const unused = [...old.childNodes];
  const pairs = [...fresh.childNodes].map((child) => {
    const index = unused.findIndex((candidate) => matches(candidate, child));
    return [index < 0 ? null : unused.splice(index, 1)[0], child];
  });
  unused.forEach((child) => child.remove());
  pairs.forEach(([kept, child], index) => {
    if (kept) morph(kept, child);
    const node = kept ?? child;
    if (old.childNodes[index] !== node) old.insertBefore(node, old.childNodes[index] ?? null);
  });
}

// Makes a change to the page. A button that this moves or renames ignores the pointer for a moment.
function steadily(change) {
  const describe = (button) => {
    const { x, y } = button.getBoundingClientRect();
    return `${Math.round(x)} ${Math.round(y)} ${button.textContent}`;
  };
  const buttons = () => [...document.querySelectorAll("main button")];
  const before = new Map(buttons().map((button) => [button, describe(button)]));
  change();
  for (const button of buttons().filter((button) => before.get(button) !== describe(button))) {
    button.animate({ pointerEvents: ["none", "none"], opacity: [0.5, 1] }, SETTLING);
  }
}

function say(notice, text) {
  if (notice.textContent !== text) notice.textContent = text;
  notice.hidden = !text;
}

function showTrouble(trouble) {
  const hasContent = !document.getElementById("problem");
  const since = hasContent ? ` This is how things stood at ${heardAt.toLocaleTimeString()}.` : "";
  say(stale, trouble ? `${trouble}${since} Trying again…` : "");
  say(pulse, trouble ? "Offline" : hasContent ? "Live" : "");
  document.body.classList.toggle("offline", Boolean(trouble));
  for (const control of document.querySelectorAll("a, button")) control.inert = Boolean(trouble);
  if (trouble) document.querySelector("dialog[open]")?.close();
}

async function fetchPage() {
  try {
    const response = await fetch(location.href, { signal: AbortSignal.timeout(PATIENCE) });
    return { status: response.status, page: new DOMParser().parseFromString(await response.text(), "text/html") };
  } catch {
    return {};
  }
}

function show({ status, page }) {
  if (status === 401) return location.reload();
  // A proxy's error page has no notices.
  if (!page?.getElementById("stale")) return showTrouble(stale.dataset.unreachable);
  if (status === 503 && !document.getElementById("problem")) {
    return showTrouble(page.getElementById("problem").textContent);
  }
  // Nothing may move between the press of a button and its release.
  if (!isPressed) {
    morph(document.querySelector("main"), page.querySelector("main"));
    document.title = page.title;
    heardAt = new Date();
  }
  showTrouble("");
}

async function refresh() {
  clearTimeout(timer);
  const request = ++latestRequest;
  // A hidden tab asks for nothing, and so costs the coordinator nothing.
  if (document.hidden) return;
  const started = performance.now();
  const answer = await fetchPage();
  if (request !== latestRequest) return;
  // A long page or a slow link is asked less often.
  timer = setTimeout(refresh, Math.min(Math.max(INTERVAL, 4 * (performance.now() - started)), PATIENCE));
  steadily(() => show(answer));
}

async function submit(event) {
  const form = event.target;
  if (!form.hasAttribute("data-live")) return;
  event.preventDefault();
  form.closest("dialog")?.close();
  let complaint = "";
  try {
    const options = { method: "POST", redirect: "manual", signal: AbortSignal.timeout(PATIENCE) };
    const response = await fetch(form.action, options);
    if (response.type !== "opaqueredirect") complaint = `That did not work: ${await response.text()}`;
  } catch {
    complaint = "The coordinator did not answer, so that may not have taken effect.";
  }
  steadily(() => say(refusal, complaint));
  refresh();
}

function click(event) {
  const button = event.target.closest("button");
  // The second half of a double click would undo the first, or land on what the first uncovered.
  if (event.detail > 1) return button && event.preventDefault();
  steadily(() => say(refusal, ""));
  if (button?.dataset.opens) document.getElementById(button.dataset.opens).showModal();
  // A dialog's card fills it, so a click on the dialog itself is on its backdrop.
  if (event.target.nodeName === "DIALOG") event.target.close();
}

document.addEventListener("submit", submit);
document.addEventListener("visibilitychange", refresh);
document.addEventListener("click", click);
document.addEventListener("keydown", (event) => event.repeat && event.key === "Enter" && event.preventDefault());
document.addEventListener("pointerdown", (event) => (isPressed = event.button === 0));
for (const release of ["pointerup", "pointercancel", "contextmenu", "blur"]) {
  window.addEventListener(release, () => (isPressed = false));
}
showTrouble("");
timer = setTimeout(refresh, INTERVAL);
