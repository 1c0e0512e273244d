// Draws the screens that the ownproof process sends. All text enters the page
// as text nodes, and the answers are only ever checked by that process.

const main = document.getElementById("screen");
let current;

function el(tag, attributes = {}, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  node.append(...children.flat().filter(Boolean));
  return node;
}

// prose sets `code spans` in a code font.
const prose = (text) => text.split(/`([^`]+)`/).map((part, i) => (i % 2 ? el("code", {}, part) : part));
const button = (label, click) => el("button", { type: "button", click }, label);
const cancel = () => button("Not now", () => send({ cancel: true }));
const title = (text) => el("h1", { tabindex: -1 }, text);
const list = (items, attributes = {}) => el("ul", attributes, items.map((item) => el("li", {}, item)));

function notify(text) {
  main.querySelector(".notice")?.remove();
  const notice = el("p", { class: "notice", role: "alert", tabindex: -1 }, prose(text));
  (main.querySelector(".panel") ?? main.querySelector("form")).prepend(notice);
  notice.focus();
}

function intro(screen) {
  const { level, reasons, files, omitted } = screen.change;
  const why = reasons.map((r) => [...prose(r.message), " ", r.place && el("span", { class: "path", title: r.place }, r.place.split("/").pop())]);
  return el("section", { class: "intro" },
    el("div", { class: "stack" },
      el("span", { class: `badge ${level}` }, `${level[0].toUpperCase()}${level.slice(1)} risk`),
      title(screen.title),
      el("p", { class: "soft" }, prose(screen.lead))),
    el("div", { class: "card reasons stack" },
      el("h2", {}, "Why this change is risky"),
      list(why, { class: "why" }),
      el("details", {},
        el("summary", {}, `You vouch for ${files.length} ${files.length === 1 ? "file" : "files"}`),
        list(files.map((file) => el("span", { class: "path" }, file)))),
      omitted && el("p", { class: "soft" }, omitted)));
}

function hunk({ path, heading, note, lines }, classes = "hunk") {
  const signs = { added: "+", removed: "−" };
  const row = (line) => el("tr", { class: `${line.kind}${line.quoted ? " quoted" : ""}` },
    el("td", { class: "at old", "aria-hidden": true }, line.old && String(line.old)),
    el("td", { class: "at" }, line.new && String(line.new)),
    el("td", { class: "sign" }, signs[line.kind] && [
      el("span", { "aria-hidden": true }, signs[line.kind]), el("span", { class: "unseen" }, line.kind)]),
    el("td", { class: "text" }, line.spans.map((s) => (s.class ? el("span", { class: s.class }, s.text) : s.text))));
  return el("div", { class: classes },
    el("header", {}, el("span", { class: "path" }, path), heading && el("span", { class: "path soft" }, heading)),
    note && el("p", { class: "soft" }, note),
    lines.length && el("div", { class: "lines", tabindex: 0, role: "group", "aria-label": `Changes in ${path}` },
      el("table", { role: "presentation" }, el("tbody", {}, lines.map(row)))));
}

function question(q, i, all) {
  return el("section", { class: "card question", "aria-label": `Question ${i + 1}` },
    hunk(q.hunk),
    el("div", { class: "ask" },
      el("fieldset", { "aria-describedby": `hint-${i}` },
        el("legend", {}, el("span", { class: "eyebrow" }, `${i + 1} of ${all.length} · ${q.topic}`), prose(q.text)),
        q.options.map((option, j) => el("label", { class: "option" },
          el("input", { type: "radio", name: `q${i}`, value: j, required: "" }), el("span", {}, prose(option)))),
        el("p", { class: "hint", id: `hint-${i}` }, el("strong", {}, "Hint: "), prose(q.hint)))));
}

function quiz(screen) {
  const total = screen.questions.length;
  const answers = () => [...new FormData(form).values()].map(Number);
  const progress = el("progress", { max: total, value: 0, "aria-hidden": true });
  const count = el("span", { role: "status" }, `0 of ${total} answered`);
  const hints = el("input", { type: "checkbox", id: "hints", checked: "" });
  const submitButton = el("button", { class: "primary" }, "Submit answers");
  const change = () => {
    progress.value = answers().length;
    count.textContent = `${answers().length} of ${total} answered`;
    form.classList.toggle("no-hints", !hints.checked);
  };
  const clear = () => {
    for (const input of form.querySelectorAll("[type=radio]")) input.checked = false;
    change();
    form.querySelector("[type=radio]").focus();
  };
  const keydown = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key === "h") hints.click();
    const card = event.target.closest(".question") ?? (answers().length ? null : form.querySelector(".question"));
    const option = card?.querySelectorAll("input")[Number(event.key) - 1];
    if (!option) return;
    option.click();
    const next = card.nextElementSibling;
    (next.querySelector("[type=radio]:checked") ?? next.querySelector("[type=radio]") ?? submitButton).focus({ preventScroll: true });
    next.scrollIntoView({ block: "nearest" });
  };
  const submit = (event) => {
    event.preventDefault();
    send({ answers: answers() });
  };
  const form = el("form", { change, submit },
    screen.questions.map(question),
    el("div", { class: "card bar" },
      el("span", {}, progress, count),
      el("label", {}, hints, "Show hints"),
      el("span", { class: "soft keys" }, el("kbd", {}, "1"), "–", el("kbd", {}, "4"), " answer, ", el("kbd", {}, "h"), " hints"),
      el("span", { class: "actions" }, cancel(), button("Clear", clear), submitButton)));
  document.onkeydown = keydown;
  return [intro(screen), form];
}

function statement(screen) {
  const text = el("textarea", { id: "statement", required: "" });
  const submit = (event) => {
    event.preventDefault();
    send({ statement: text.value });
  };
  return [intro(screen), el("form", { submit },
    screen.hunks.map((h) => hunk(h, "card hunk")),
    el("div", { class: "card ask stack" }, el("label", { for: "statement" }, el("strong", {}, screen.prompt)), text),
    el("div", { class: "card bar" },
      el("span", { class: "actions" }, cancel(), el("button", { class: "primary" }, "Record statement"))))];
}

const bytes = (text) => Uint8Array.from(atob(text.replaceAll("-", "+").replaceAll("_", "/")), (c) => c.charCodeAt(0));
const base64 = (buffer) => btoa(String.fromCharCode(...new Uint8Array(buffer)));
const descriptors = (ids) => ids.map((id) => ({ type: "public-key", id: bytes(id) }));

async function assert({ party, challenge, credentials }) {
  const { id, response } = await navigator.credentials.get({ publicKey: {
    rpId: party, challenge: bytes(challenge), allowCredentials: descriptors(credentials), userVerification: "required",
  } });
  return { assertion: {
    credential_id: id, authenticator_data: base64(response.authenticatorData),
    client_data_json: base64(response.clientDataJSON), signature: base64(response.signature),
  } };
}

async function enrol({ party, challenge, credentials, user }) {
  const { response } = await navigator.credentials.create({ publicKey: {
    rp: { id: party, name: "Ownproof" }, challenge: bytes(challenge),
    // A new handle each time: a reused one would replace a passkey that another repository lists.
    user: { id: crypto.getRandomValues(new Uint8Array(16)), name: user, displayName: user },
    pubKeyCredParams: [-7, -8, -257].map((alg) => ({ type: "public-key", alg })), // ES256, EdDSA, RS256
    excludeCredentials: descriptors(credentials),
    authenticatorSelection: { userVerification: "required", residentKey: "preferred" },
  } });
  return { registration: {
    client_data_json: base64(response.clientDataJSON), attestation_object: base64(response.attestationObject),
  } };
}

function panel(screen, before, after) {
  return [el("section", { class: "card panel stack" }, before, title(screen.title), el("p", {}, prose(screen.lead)),
    screen.facts && list(screen.facts, { class: "facts soft" }), after)];
}

const ceremony = (label, perform) => (screen) => {
  const click = () => perform(screen.passkey).then(send, (error) => notify(`The passkey did not answer: ${error.message}`));
  return panel(screen, null, el("div", { class: "actions" }, el("button", { class: "primary", click }, label), cancel()));
};
const ending = (classes, mark) => (screen) => panel(screen, el("span", { class: classes, "aria-hidden": true }, mark));

const screens = {
  quiz, statement,
  assert: ceremony("Confirm with passkey", assert),
  enrol: ceremony("Create passkey", enrol),
  done: ending("seal good", "✓"),
  stopped: ending("seal", "!"),
};

function show(screen) {
  // The same screen again is a retry, and what was entered stays.
  if (screen.kind !== current?.kind) {
    document.onkeydown = null;
    main.replaceChildren(...screens[screen.kind](screen));
    main.dataset.kind = screen.kind;
    document.title = `${screen.title} · Ownproof`;
    if (screen.context) document.getElementById("context").textContent = screen.context;
    main.querySelector("h1").focus();
    for (const line of main.querySelectorAll(".quoted")) {
      const box = line.closest(".lines");
      box.scrollTop = line.offsetTop - box.clientHeight / 3;
    }
  }
  current = screen;
  if (screen.notice) notify(screen.notice);
}

async function exchange(options) {
  if (main.ariaBusy === "true") return;
  main.ariaBusy = "true";
  const screen = await fetch("screen", options).then((response) => response.json()).catch(() => ({
    kind: "stopped", title: "This page has expired",
    lead: "The command behind it has ended. Run it again to get a new page.",
  }));
  main.ariaBusy = "false";
  show(screen);
}

const send = (reply) => exchange({
  method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify({ step: current.step, ...reply }),
});

exchange();
