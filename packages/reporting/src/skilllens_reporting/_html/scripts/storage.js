// What the reader writes or chooses, kept in the browser. Each thing has a key of its own and is read afresh,
// so two tabs never overwrite each other's.

// A CI system may serve the page without storage, or storage may be full. Values then last until the page is closed.
const unsaved = new Map();

let openedStorage = null;

function storage() {
  // Asked too early, Chromium gives a local file a storage that is empty and silently saves nothing.
  // Reading the cookies waits until the browser knows of the page.
  if (!openedStorage) void document.cookie;
  return (openedStorage ??= localStorage);
}

function recall(key) {
  if (unsaved.has(key)) return unsaved.get(key);
  try {
    return storage().getItem(`skill-lens ${key}`) ?? "";
  } catch {
    return "";
  }
}

function remember(key, value) {
  try {
    if (value) storage().setItem(`skill-lens ${key}`, value);
    else storage().removeItem(`skill-lens ${key}`);
    unsaved.delete(key);
  } catch {
    unsaved.set(key, value);
  }
}

function hasUnsaved(kind) {
  return [...unsaved].some(([key, value]) => value && key.startsWith(`${kind} `));
}
