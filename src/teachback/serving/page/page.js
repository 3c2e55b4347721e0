// Text from people and from the service reaches the page only as text nodes, never as markup.

const FLAGS = {
  "number": "The numbers differ from the original's.",
  "unit": "A unit or a currency differs from the original's.",
  "length": "It is much shorter or longer than the original.",
  "loop": "It repeats itself.",
  "empty": "A sentence got no translation.",
  "put back": "A number, a link or the like may be in the wrong place.",
  "invented": "The machine made up a placeholder, which was removed.",
  "formatting": "Formatting such as bold may be on the wrong words.",
  "unknown character": "The machine could not read all of a word.",
  "untranslated": "Some words were left as they were.",
  "term": "A term of the glossary is missing.",
  "term ending": "A term of the glossary may need another ending.",
};
const PAUSE_IN_TYPING = 400; // milliseconds

const $ = (id) => document.getElementById(id);
const chosen = { document: null, corrections: null };
let settings;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const note = (className, ...children) => element("p", { className }, ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const explained = (flag) => FLAGS[flag] ?? `Flagged: ${flag}.`;
const direction = () => settings.directions[$("direction").selectedIndex];

function warnings(title, items) {
  const list = element("ul", {}, ...items.map((item) => element("li", {}, item)));
  return items.length ? [element("div", { className: "warning" }, title, list)] : [];
}

// The service

async function ask(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The service cannot be reached. Check your connection, and try again.");
  });
  if (response.ok) return response;
  const { error } = await response.json().catch(() => ({}));
  if (response.status === 403 && settings?.keyRequired && error?.includes("api_key")) {
    askForKey(sessionStorage.apiKey ? "That key is wrong, or has been replaced." : "");
    throw new Error("Give the key at the top of this page.");
  }
  throw new Error(error ?? `The service failed, with status ${response.status}.`);
}

function fields() {
  const { source, target } = direction();
  return { source: source.code, target: target.code, api_key: sessionStorage.apiKey ?? "" };
}

// Shows the notes that `work` returns, or its error. A later call cancels an earlier one.
function latestOnly(notes, work) {
  let running;
  return async () => {
    running?.abort();
    const { signal } = (running = new AbortController());
    const shown = await work(signal).catch((error) => [note("error", error.message)]);
    if (!signal.aborted) notes.replaceChildren(...shown);
  };
}

// The key

function askForKey(why) {
  $("key-message").textContent = `${why} Ask whoever runs this service for its key.`;
  $("key-form").hidden = false;
}

function takeKeyFromAddress() {
  const key = location.hash.match(/^#key=(.+)/)?.[1];
  if (!key) return;
  history.replaceState(null, "", location.pathname); // so that it is not on screen
  useKey(decodeURIComponent(key));
}

function useKey(key) {
  sessionStorage.apiKey = key.trim();
  $("key-form").hidden = true;
  translateAll();
}

// Text

function showTranslation(text) {
  Object.assign($("translation"), { value: text, ariaBusy: false });
  Object.assign($("copy"), { disabled: !text, textContent: "Copy" });
}

const translateText = latestOnly($("text-notes"), async (signal) => {
  const lines = $("source").value.split("\n");
  let answer = { translatedText: [], flags: [], approved: [] };
  try {
    if (lines.some((line) => line.trim())) {
      $("translation").ariaBusy = true;
      const body = JSON.stringify({ q: lines, ...fields() });
      const headers = { "Content-Type": "application/json" };
      answer = await (await ask("translate", { method: "POST", body, headers, signal })).json();
    }
  } finally {
    if (!signal.aborted) showTranslation(answer.translatedText.join("\n")); // never an old one
  }
  const place = (index) => (lines.length > 1 ? `Line ${index + 1}: ` : "");
  const flags = answer.flags.flatMap((own, index) => own.map((x) => place(index) + explained(x)));
  const approved = answer.approved.flatMap((is, index) => (is ? [index + 1] : []));
  const approval =
    lines.length > 1
      ? `Lines with an approved translation: ${approved.join(", ")}.`
      : "This is the approved translation.";
  return [
    ...warnings("Check the translation:", flags),
    ...(approved.length ? [note("approved", approval)] : []),
  ];
});

function copyTranslation() {
  $("translation").select();
  // navigator.clipboard needs HTTPS, which an office's own server often lacks.
  if (document.execCommand("copy")) $("copy").textContent = "Copied";
  $("copy").focus();
}

// Documents

async function choose(kind, file) {
  if (!file) return;
  const isTooLarge = file.size > settings.fileLimit;
  // A copy, because a browser will not send a file again once it has been edited.
  const bytes = isTooLarge ? file : await file.arrayBuffer().catch(() => file);
  chosen[kind] = new File([bytes], file.name);
  $(kind).value = ""; // so that the same file can be chosen again
  if (kind === "document") $("options-form").reset(); // the last one's encoding would garble it
  await showChosen();
  $("document-notes").scrollIntoView({ block: "nearest" }); // on a phone they are further down
}

function showChosen() {
  for (const [kind, file] of Object.entries(chosen)) $(`${kind}-name`).textContent = file?.name ?? "";
  $("remove-corrections").hidden = !chosen.corrections;
  return translateDocument();
}

// The file is fetched at once, so that its link still works when the service has dropped it.
async function downloadLink(url, label, className, signal) {
  const path = url.slice(url.lastIndexOf("download_file/")); // a proxy may have another address
  const href = URL.createObjectURL(await (await ask(path, { signal })).blob());
  signal.addEventListener("abort", () => URL.revokeObjectURL(href));
  const download = decodeURIComponent(path.split("/").pop());
  return element("a", { href, download, className }, label);
}

const translateDocument = latestOnly($("document-notes"), async (signal) => {
  const { document: file, corrections } = chosen;
  if (!file) {
    const remedy = "Now choose the original document, from before it was translated.";
    return corrections ? [note("warning", remedy)] : introduction;
  }
  if (file.size + (corrections?.size ?? 0) > settings.fileLimit) {
    throw new Error(`The limit is ${settings.fileLimit >> 20} MB. Split the document.`);
  }
  $("document-notes").replaceChildren(note("", "Translating… ", element("progress", {})));
  const body = new FormData($("options-form"));
  for (const [name, value] of Object.entries({ ...fields(), file, memory: corrections })) {
    if (value) body.append(name, value);
  }
  const response = await ask("translate_file", { method: "POST", body, signal }).catch((error) => {
    $("options").open ||= /“(column|sheet|encoding)”/.test(error.message);
    throw error;
  });
  const answer = await response.json();
  const links = await Promise.all([
    downloadLink(answer.translatedFileUrl, "Download the translation", "primary", signal),
    downloadLink(answer.reviewSheetUrl, "Download the review sheet", "", signal),
  ]);
  return [
    element("h2", {}, element("bdi", {}, links[0].download)),
    element("p", { className: "row" }, ...links),
    ...documentNotes(answer, Boolean(corrections)),
  ];
});

function documentNotes({ translated, alreadyTranslated, approved, flags, left }, hasCorrections) {
  const earlier = alreadyTranslated ? ` ${alreadyTranslated} had a translation already.` : "";
  const notes = [note("hint", `${counted(translated, "passage")} translated.${earlier}`)];
  if (approved) {
    notes.push(note("approved", `${counted(approved, "line")} as corrected or approved.`));
  } else if (hasCorrections) {
    const cause = "No correction was applied. Is this the original document, and is this its sheet?";
    notes.push(note("warning", `${cause} Only rows that were edited or ticked count.`));
  }
  const flagged = Object.entries(flags).map(([x, n]) => `${counted(n, "line")}: ${explained(x)}`);
  return [
    ...notes,
    ...warnings("Check these, which come first in the review sheet:", flagged),
    ...warnings("Left untranslated:", left.map(({ place, reason }) => `${place}: ${reason}`)),
  ];
}

// The page

const introduction = [...$("document-notes").children];

function translateAll() {
  for (const [id, side] of [["source", "source"], ["translation", "target"]]) {
    const { code, dir } = direction()[side];
    Object.assign($(id), { lang: code.replaceAll("_", "-"), dir });
  }
  translateText();
  translateDocument();
}

function onSubmit(id, act) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    act();
  };
}

function listen() {
  let pause;
  $("source").oninput = () => {
    clearTimeout(pause);
    pause = setTimeout(translateText, PAUSE_IN_TYPING);
  };
  $("direction").onchange = translateAll;
  $("copy").onclick = copyTranslation;
  for (const kind in chosen) $(kind).onchange = () => choose(kind, $(kind).files[0]);
  $("remove-corrections").onclick = () => {
    chosen.corrections = null;
    $("corrections").focus();
    showChosen();
  };
  onSubmit("options-form", translateDocument);
  onSubmit("key-form", () => {
    useKey($("key").value);
    $("source").focus();
  });
  window.onhashchange = takeKeyFromAddress;
  window.ondragover = window.ondrop = (event) => {
    if (!event.dataTransfer.types.includes("Files")) return; // text may be dragged into its box
    event.preventDefault();
    const { files } = event.dataTransfer; // which is empty until they are dropped
    if (files.length > 1) {
      $("document-notes").replaceChildren(note("error", "Drop one file at a time."));
    } else {
      choose($("corrections-drop").contains(event.target) ? "corrections" : "document", files[0]);
    }
  };
}

try {
  settings = await (await ask("frontend/settings")).json();
  $("direction").append(
    ...settings.directions.map(({ source, target }) => new Option(`${source.name} → ${target.name}`)),
  );
  $("formats").textContent = `Documents may be ${settings.supportedFilesFormat.join(" ")}`;
  listen();
  if (settings.keyRequired && !sessionStorage.apiKey) askForKey("");
  translateAll();
  takeKeyFromAddress();
} catch (error) {
  $("text-notes").replaceChildren(note("error", error.message));
}
