// The Ask tab's fields, kept in this tab's own storage. memory.py puts them back.

window.satqueryMemory = (() => {
  const KEY = `satquery ${location.pathname}`;
  let fields = null;
  let started = false; // until then, a blank page would overwrite what has yet to be put back

  function write() {
    try {
      if (started && fields) sessionStorage.setItem(KEY, JSON.stringify({ version: 1, fields }));
    } catch {} // storage may be full, or denied to a framed page
  }

  function read() {
    try {
      return sessionStorage.getItem(KEY) ?? "";
    } catch {
      return "";
    }
  }

  const box = () => document.querySelector("#question textarea");
  const questionIn = (held) => Object.keys(held ?? {}).find((name) => name.endsWith(" question"));

  // What was typed meanwhile stands. The old question is selected, so that typing replaces it and is not joined to it.
  function putQuestionBack(saved) {
    try {
      const held = JSON.parse(saved).fields;
      if (box().value || !held[questionIn(held)]) return;
      box().value = held[questionIn(held)];
      box().dispatchEvent(new Event("input", { bubbles: true }));
      box().select();
    } catch {} // nothing was saved, or not by this page
  }

  // The other fields take no click until they are back, since it would be overwritten.
  const lock = (on) => document.documentElement.toggleAttribute("data-restoring", on);
  lock(Boolean(read()));

  // Gradio runs no listener once the connection is lost, and the visitor may still be typing.
  addEventListener("pagehide", () => {
    if (questionIn(fields) && box()) fields[questionIn(fields)] = box().value;
    write();
  });

  return {
    keep(names, values) {
      fields = Object.fromEntries(names.map((name, place) => [name, values[place]]));
      write();
    },
    saved() {
      const saved = read();
      started = !saved;
      lock(!started);
      putQuestionBack(saved);
      return saved;
    },
    forget() {
      started = false;
      try {
        for (const key of Object.keys(sessionStorage)) if (key.startsWith("satquery")) sessionStorage.removeItem(key);
      } catch {}
    },
    start() {
      started = true;
      lock(false);
      write();
    },
    unlock: () => lock(false),
  };
})();
