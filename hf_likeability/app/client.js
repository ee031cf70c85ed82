// Runs when the drop area loads; Gradio provides `element` and `trigger`.
// Uploads files one at a time, and refreshes the page whenever the session is ahead of it.
const POLL_INTERVAL_MS = 700;
const UPLOAD_BATCH_MS = 2000;
const maxBytes = Number(element.querySelector(".drop-area").dataset.maxBytes);
const uploads = [];
let problem = "";
let isOffline = false;
let wakeUp = () => {};

function showStatus() {
  const count = uploads.length ? `Files left to add: ${uploads.length}.` : "";
  const connection = isOffline ? "No connection to the server; retrying." : "";
  element.querySelector("[role=status]").textContent = `${connection} ${count} ${problem}`.trim();
}

function enqueueFile(name, file) {
  uploads.push({ name, file });
  showStatus();
  wakeUp();
}

async function enqueueEntry(entry) {
  try {
    if (entry.isFile) {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      return enqueueFile(entry.fullPath.slice(1), file);
    }
    const reader = entry.createReader();
    const readBatch = () => new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    for (let batch = await readBatch(); batch.length; batch = await readBatch()) {
      await Promise.all(batch.map(enqueueEntry));
    }
  } catch {
    problem += ` The browser cannot read ${entry.fullPath.slice(1)}.`;
  }
}

async function uploadFile({ name, file }) {
  let body;
  try {
    // For an oversized file, the size alone makes the server record the error.
    body = file.size > maxBytes ? null : await file.arrayBuffer();
  } catch {
    problem += ` The browser cannot read ${name}.`;
    return;
  }
  const query = new URLSearchParams({ name, size: file.size });
  const response = await fetch(`likeability/manuscripts?${query}`, { method: "PUT", body });
  if (!response.ok) problem += ` The server rejected ${name} (${response.status}).`;
}

async function synchronize() {
  const response = await fetch("likeability/session", { method: "POST" });
  const { version } = await response.json();
  const shownVersion = document.querySelector("#summary [data-version]")?.dataset.version;
  if (String(version) !== shownVersion) trigger("change");
  const deadline = Date.now() + UPLOAD_BATCH_MS;
  while (uploads.length && Date.now() < deadline) {
    await uploadFile(uploads[0]);
    uploads.shift(); // only after success, so that a lost connection loses no file
  }
}

async function runLoop() {
  for (;;) {
    isOffline = await synchronize().then(() => false, () => true);
    showStatus();
    if (isOffline || !uploads.length) {
      await new Promise((resolve) => {
        wakeUp = resolve;
        setTimeout(resolve, POLL_INTERVAL_MS);
      });
    }
  }
}

element.addEventListener("change", ({ target }) => {
  problem = "";
  for (const file of target.files) enqueueFile(file.webkitRelativePath || file.name, file);
  target.value = "";
});
// A drop anywhere counts, since the browser would otherwise navigate to the file.
window.addEventListener("dragover", (event) => event.preventDefault(), true);
window.addEventListener("drop", (event) => {
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  event.stopPropagation();
  problem = "";
  for (const item of items) {
    const entry = item.webkitGetAsEntry();
    if (entry) enqueueEntry(entry);
    else enqueueFile(item.getAsFile().name, item.getAsFile());
  }
}, true);
window.addEventListener("beforeunload", (event) => {
  if (uploads.length) event.preventDefault();
});
runLoop();
