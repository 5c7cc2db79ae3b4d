"use strict";
// This script draws the whole gallery. Nothing from a game is ever parsed as markup: `make` is the
// only way to the screen, and it adds strings as text.

/** Each group has its title, the folders whose files it takes, and whether its tiles are small. */
const GROUPS = [
  ["Cards", ["CARD", "VIEW"]],
  ["Backgrounds", []],
  ["Pictures", ["tBMP", "tBMH", "SHAP", "WDIB", "PICT", "CURS"], true],
  ["Characters", [], true],
  ["Animations", ["SCRB", "SCRS"]],
  ["Movies", ["tMOV"], true],
  ["Sounds", ["SND", "tWAV", "MSND"]],
  ["Music", ["tMID"], true],
  ["Text", ["STRL", "NAME", "HELP"]],
  ["Palettes", ["SHPL", "tPAL"], true],
  ["Other data", [], true],
];
const SCREEN = [640, 480];
const NARROWEST_BACKGROUND = 300;
const MOST_RESULTS = 200;
const MOST_LINKS = 300;

const page = document.getElementById("page");
const searchBox = document.getElementById("search");
const onlyEdited = document.getElementById("only-edited");
let game;
/** On a mount this makes each load's addresses new, so that the browser shows no cached picture. */
let addressSuffix = "";
/** This counts the pages that have been asked for, so that a slow one cannot replace a later one. */
let requests = 0;
let stopMovie = () => {};

// ---- Making elements ----

function make(tag, properties, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter((child) => child || child === 0));
  return element;
}

const join = (...parts) => parts.filter(Boolean).join("/");
const encode = (path) => path.split("/").map(encodeURIComponent).join("/");
const address = (path) => encode(path) + addressSuffix;
const link = (path, ...children) => make("a", { href: "#/" + encode(path) }, ...children);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const faint = (text) => make("span", { className: "faint" }, text);
const badge = (change) => change && make("span", { className: "badge" }, change === "changed" ? "edited" : change);

function image(path, isSharp) {
  return make("img", { loading: "lazy", alt: "", className: isSharp ? "sharp" : "", src: address(path) });
}

/** Puts an element at an area of a stage that has this size. */
function place(element, [left, top, width, height], [across, down]) {
  const percent = (part, whole) => `${(100 * part) / whole}%`;
  const position = { left: percent(left, across), top: percent(top, down) };
  Object.assign(element.style, position, { width: percent(width, across), height: percent(height, down) });
  return element;
}

/** Returns a box of a picture's shape. A small one is enlarged by a whole factor. */
function stage([width, height], ...children) {
  const zoom = Math.max(1, Math.min(8, Math.floor(Math.min(640 / width, 480 / height))));
  const element = make("div", { className: "stage" }, ...children);
  Object.assign(element.style, { width: `${zoom * width}px`, aspectRatio: `${width} / ${height}` });
  return element;
}

function pathRow(path) {
  const button = make("button", { type: "button" }, "Copy path");
  button.onclick = async () => {
    await navigator.clipboard.writeText(path).then(
      () => (button.textContent = "Copied"),
      () => getSelection().selectAllChildren(button.previousSibling),
    );
  };
  return make("div", { className: "row" }, make("code", {}, path), button);
}

// ---- Loading ----

/** A bank's sheet has this after the bank's path. */
const SHEET = ".sheet.png";

/** Each script of `index.files` calls this with its value. */
function deliver(value) {
  document.currentScript.delivered = value;
}

function load(name) {
  return new Promise((resolve, reject) => {
    const script = make("script", { src: address(join("index.files", name)) });
    script.onload = () => resolve(script.delivered);
    script.onerror = () => reject(new Error(`${name} could not be read`));
    document.head.append(script);
  });
}

/** Loads a container's files, once, and sorts them into items. A bank is one item that has sprites. */
function open(container) {
  container.opened ??= load(join(container.path, "items.js")).then((listed) => {
    Object.assign(container, listed, { items: new Map() });
    const previews = new Map(listed.files.map((file) => [file.path, file]));
    const removed = Object.keys(listed.edits).filter((path) => listed.edits[path] === "removed");
    const files = listed.movie ? [] : listed.files.concat(removed.map((path) => ({ path })));
    for (const file of files.filter((file) => !file.path.startsWith("previews/") && !file.path.endsWith(SHEET))) {
      const [folder, name, sprite] = file.path.split("/");
      const stem = name.replace(/\.[^.]*$/, "");
      const item = { ...file, container, folder, name: stem, change: listed.edits[file.path] };
      container.items.set(file.path, item);
      if (!sprite) {
        item.preview = previews.get(`previews/${folder}/${stem}.png`);
        continue;
      }
      const path = join(folder, name);
      if (!container.items.has(path)) container.items.set(path, { path, container, folder, name, sprites: [] });
      item.bank = container.items.get(path);
      item.bank.hasSheet = previews.has(path + SHEET);
      item.name = sprite.replace(/\.[^.]*$/, "");
      item.bank.sprites.push(item);
      if (item.change) item.bank.change = "changed";
    }
    return container;
  });
  return container.opened;
}

const openAll = () => Promise.allSettled(game.containers.map(open));
const fullPath = (item) => join(item.container.path, item.path);
const originalPath = (container, path) => join("index.files", container.path, "original", path);
const isPicture = (item) => /\.(png|jpg)$/.test(item.path);
const isSound = (item) => /\.(wav|mp2)$/.test(item.path);
const shownPath = (item) => (item.change === "removed" ? originalPath(item.container, item.path) : fullPath(item));

function groupOf(item) {
  if (item.sprites) return "Characters";
  if (item.path.endsWith(".mid")) return "Music";
  if (item.size?.[0] >= NARROWEST_BACKGROUND || item.path.endsWith(".jpg")) return "Backgrounds";
  if (item.path.endsWith(".bin")) return "Other data";
  return GROUPS.find(([, folders]) => folders.includes(item.folder))?.[0] ?? "Other data";
}

// ---- Tiles ----

/** Returns an animation in its place over its background, or by itself if it has none. */
function animation(item) {
  const { path, area, background } = item.preview;
  const picture = image(join(item.container.path, path), true);
  if (!background) return stage(area.slice(2), picture);
  const size = item.container.items.get(background).size;
  const backdrop = place(image(join(item.container.path, background)), [0, 0, ...size], SCREEN);
  return stage(SCREEN, backdrop, place(picture, area, SCREEN));
}

function thumbnail(item) {
  const frame = (...children) => make("div", { className: "frame" }, ...children);
  const shown = item.sprites ? item.sprites.find(isPicture) : item;
  if (shown && isPicture(shown)) return frame(image(shownPath(shown), shown.size?.[0] < 160));
  if (item.preview?.background) return frame(animation(item));
  if (item.preview) return frame(image(join(item.container.path, item.preview.path), item.preview.area));
}

function describe(item) {
  if (item.sprites) return counted(item.sprites.length, "sprite");
  if (item.size) return item.size.join(" × ");
  if (item.seconds !== undefined) return `${item.seconds.toFixed(1)} s`;
  return item.text?.join(" · ").slice(0, 120);
}

const sound = (path) => make("audio", { controls: true, preload: "none", src: address(path) });

function tile(item, showsContainer) {
  const title = item.bank ? item.name : `${item.folder} ${item.name}`;
  const remark = showsContainer ? fullPath(item) : describe(item);
  const caption = make("p", {}, make("b", {}, title), remark && faint(remark), badge(item.change));
  const player = isSound(item) && sound(shownPath(item));
  return make("div", { className: "tile" }, link(fullPath(item), thumbnail(item), caption), player);
}

/** Returns a grid whose tiles are made a few at a time, as they come near the screen. */
function grid(things, makeTile, isSmall) {
  const tiles = make("div", { className: isSmall ? "grid small" : "grid" });
  const observer = new IntersectionObserver((seen) => seen.some((it) => it.isIntersecting) && addTiles(), {
    rootMargin: "600px",
  });
  function addTiles() {
    observer.disconnect();
    const shown = tiles.childElementCount;
    tiles.append(...things.slice(shown, shown + 48).map((thing) => makeTile(thing)));
    if (tiles.childElementCount < things.length) observer.observe(tiles.lastChild);
  }
  addTiles();
  return tiles;
}

function containerTile(container) {
  const totals = new Map();
  for (const [group, folders] of [...GROUPS, ["frames", ["frames"]]]) {
    for (const [folder, count] of container.counts) {
      if (folders.includes(folder)) totals.set(group, (totals.get(group) ?? 0) + count);
    }
  }
  const nouns = { Music: "tune", Text: "text" };
  const counts = [...totals].map(([group, count]) => counted(count, nouns[group] ?? group.toLowerCase().slice(0, -1)));
  const className = totals.has("frames") ? "frame stretched" : "frame cover";
  const emblem = make("span", { ariaHidden: true }, totals.has("Pictures") ? "▦" : "♪");
  const cover = make("div", { className }, container.cover ? image(join(container.path, container.cover)) : emblem);
  const names = [make("b", {}, container.title ?? container.name), container.title && faint(container.name)];
  const caption = make("p", {}, names, faint(counts.join(", ")), badge(container.edited && "changed"));
  return make("div", { className: "tile" }, link(container.path, cover, caption));
}

// ---- Pages ----

function gamePage() {
  const shown = game.containers.filter((container) => container.edited || !onlyEdited.checked);
  const isMovie = (container) => container.counts[0]?.[0] === "frames";
  const sections = [["Archives", shown.filter((it) => !isMovie(it))], ["Movies", shown.filter(isMovie)]];
  const parts = sections.flatMap(([title, all]) => (all.length ? [heading(title, all), grid(all, containerTile)] : []));
  return [make("h1", {}, game.name), parts.length ? parts : nothing()];
}

const heading = (title, things) => make("h2", {}, title, " ", make("small", {}, things.length));
const nothing = () => make("p", {}, onlyEdited.checked ? "Nothing here is edited." : "There is nothing here.");

function groupedTiles(items, showsContainer) {
  const parts = [];
  const jumps = [];
  for (const [title, , isSmall] of GROUPS) {
    const members = items.filter((item) => groupOf(item) === title);
    if (!members.length) continue;
    const top = Object.assign(heading(title, members), { tabIndex: -1 });
    const onclick = () => {
      top.scrollIntoView();
      top.focus();
    };
    jumps.push(make("button", { type: "button", onclick }, title));
    const hasSmallTiles = isSmall && !showsContainer;
    const section = make("section", {}, top, grid(members, (item) => tile(item, showsContainer), hasSmallTiles));
    // Short groups share a row.
    section.style.width = `${members.length * (hasSmallTiles ? 9.5 : 17)}rem`;
    parts.push(section);
  }
  if (!parts.length) return [nothing()];
  return [make("div", { className: "row" }, jumps.length > 1 && jumps), make("div", { className: "groups" }, parts)];
}

function archivePage(container) {
  const items = [...container.items.values()].filter((item) => !item.bank && (item.change || !onlyEdited.checked));
  return [make("h1", {}, container.title ?? container.name), groupedTiles(items)];
}

/** Shows a file as it is at `path`, which may be that of its original. */
function content(item, path) {
  if (isSound(item)) return sound(path);
  if (item.size) return stage(item.size, image(path, true));
  if (isPicture(item)) return Object.assign(image(path, true), { style: "max-width: 100%" });
  return make("a", { href: address(path) }, "Open the file");
}

function besideOriginal(current, original) {
  const figure = (element, caption) => make("figure", {}, element, make("figcaption", {}, caption));
  return make("div", { className: "pair" }, figure(current, "Edited"), figure(original, "Original"));
}

/** Shows a bank's sprites, and under them the originals of those that have changed. */
function bankBody({ sprites }) {
  const shown = grid(sprites.filter((it) => it.change || !onlyEdited.checked), tile, true);
  const changed = sprites.filter((it) => it.change === "changed");
  if (!changed.length) return shown;
  const originalTile = (sprite) => {
    const original = tile({ ...sprite, change: undefined });
    original.querySelector("img").src = address(originalPath(sprite.container, sprite.path));
    return original;
  };
  return [shown, heading("Originals", changed), grid(changed, originalTile, true)];
}

function itemBody(item) {
  const { container, preview } = item;
  if (item.sprites) return bankBody(item);
  const parts = [];
  if (preview?.area) {
    parts.push(animation(item));
  } else if (preview) {
    const hotspots = (preview.links ?? []).map(([area, target]) => {
      const title = `Go to ${container.items.get(target).name}`;
      return place(Object.assign(link(join(container.path, target)), { title }), area, preview.size);
    });
    parts.push(stage(preview.size, image(join(container.path, preview.path)), hotspots));
  }
  if (item.text) parts.push(make("ol", { start: 0 }, item.text.map((text) => make("li", {}, text))));

  let body = content(item, shownPath(item));
  if (item.change === "changed") {
    const original = content(item, originalPath(container, item.path));
    // The original may have had another size.
    if (item.size) original.firstChild.style.objectFit = "contain";
    body = besideOriginal(body, original);
  }
  return [...parts, make("div", { className: "row" }, body)];
}

function linkList(title, paths) {
  if (!paths.length) return [];
  const links = paths.slice(0, MOST_LINKS).map((path) => make("li", {}, link(path, path)));
  return [heading(title, paths), make("ul", { className: "links" }, links)];
}

function usersOf(item) {
  const path = fullPath(item);
  const isMeant = (used) => used === path || used.startsWith(path + "/");
  const users = [];
  for (const container of game.containers) {
    for (const [user, used] of Object.entries(container.uses ?? {})) {
      if (used.some(isMeant)) users.push(join(container.path, user));
    }
  }
  return users;
}

function itemPage(item) {
  const { container } = item;
  const siblings = item.bank?.sprites ?? [...container.items.values()].filter((it) => !it.bank && it.folder === item.folder);
  const step = (by, rel, label) => {
    const other = siblings[siblings.indexOf(item) + by];
    return other && Object.assign(link(fullPath(other), label), { rel });
  };
  // Users may be in any archive, so they are added once all have been read.
  const users = make("section", {}, linkList("Used by", usersOf(item)));
  openAll().then(() => users.replaceChildren(...linkList("Used by", usersOf(item))));
  const title = [item.folder, item.bank?.name, item.name].filter(Boolean).join(" ");
  return [
    make("h1", {}, title, " ", badge(item.change)),
    pathRow(fullPath(item)),
    item.hasSheet && pathRow(fullPath(item) + SHEET),
    make("div", { className: "row" }, step(-1, "prev", "← Previous"), step(1, "next", "Next →"), !item.text && faint(describe(item))),
    itemBody(item),
    linkList("Uses", container.uses[(item.bank ?? item).path] ?? []),
    users,
  ];
}

function moviePage(container, inner) {
  const { width, display_height: height, frames, frame_duration_us: duration, audio } = container.movie;
  const frameSeconds = (duration ?? 100000) / 1e6;
  const digits = Math.max(5, String(frames - 1).length);
  const frameAt = (number) => `frames/${String(number).padStart(digits, "0")}.png`;
  const frameOf = (path) => Math.min(frames - 1, Number(/^frames\/(\d+)/.exec(path)?.[1] ?? 0));

  const screen = make("img", { alt: "", className: "sharp" });
  const slider = make("input", { type: "range", min: 0, max: frames - 1, value: frameOf(inner), ariaLabel: "Frame" });
  const button = make("button", { type: "button", id: "play" }, "Play");
  const path = make("code");
  const original = make("div");
  const track = audio.length ? make("audio", { preload: "none", src: address(join(container.path, audio[0].file)) }) : null;
  let timer = null;
  let isLoading = false;

  // One frame loads at a time, so a slow disk drops frames and never falls behind the sound.
  function showFrame() {
    const frame = frameAt(slider.value);
    if (isLoading || screen.dataset.frame === frame) return;
    isLoading = true;
    screen.dataset.frame = frame;
    screen.src = address(join(container.path, frame));
    path.textContent = join(container.path, frame);
    const isEdited = container.edits[frame] === "changed";
    const picture = isEdited && stage([width, height], image(originalPath(container, frame), true));
    original.replaceChildren(isEdited ? make("figure", {}, picture, make("figcaption", {}, "Original")) : "");
  }
  screen.onload = screen.onerror = () => {
    isLoading = false;
    showFrame();
  };

  stopMovie = () => {
    clearInterval(timer);
    timer = null;
    track?.pause();
    button.textContent = "Play";
  };
  function play() {
    if (Number(slider.value) === frames - 1) slider.value = 0;
    let start = performance.now() / 1000 - slider.value * frameSeconds;
    if (track) {
      track.currentTime = slider.value * frameSeconds;
      track.play().catch(() => {});
    }
    button.textContent = "Pause";
    timer = setInterval(() => {
      const now = performance.now() / 1000;
      if (track && !track.paused && !track.ended && !track.error) start = now - track.currentTime;
      slider.value = Math.floor((now - start) / frameSeconds + 0.001);
      showFrame();
      if (now - start >= frames * frameSeconds) stopMovie();
    }, 10);
  }
  button.onclick = () => (timer ? stopMovie() : play());
  slider.oninput = () => {
    stopMovie();
    showFrame();
  };
  showFrame();

  const picture = stage([width, height], screen);
  const player = make("div", { className: "player" }, picture, make("div", { className: "row" }, button, slider, track));
  player.style.width = picture.style.width;
  const edited = Object.keys(container.edits);
  const editedSounds = edited.filter((file) => file.endsWith(".wav") && container.edits[file] === "changed");
  return [
    make("h1", {}, container.name, " ", badge(container.edited && "changed")),
    make("p", { className: "faint" }, `${counted(frames, "frame")}, ${(frames * frameSeconds).toFixed(1)} s, ${width} × ${height}`),
    make("div", { className: "pair" }, player, original),
    make("div", { className: "row" }, path),
    editedSounds.map((file) => besideOriginal(sound(join(container.path, file)), sound(originalPath(container, file)))),
    linkList("Edited", edited.map((file) => join(container.path, file))),
  ];
}

async function searchPage(query) {
  await openAll();
  const words = query.toLowerCase().split(/\s+/);
  const matches = (...texts) => words.every((word) => texts.some((text) => text?.toLowerCase().includes(word)));
  const containers = game.containers.filter((it) => matches(it.name, it.title) && (it.edited || !onlyEdited.checked));
  const items = [];
  for (const container of game.containers) {
    for (const item of container.items?.values() ?? []) {
      const isWanted = !item.bank && (item.change || !onlyEdited.checked);
      if (isWanted && matches(fullPath(item), container.title, ...(item.text ?? []))) items.push(item);
    }
  }
  const total = containers.length + items.length;
  return [
    make("h1", {}, `${counted(total, "result")} for “${query}”`),
    items.length > MOST_RESULTS && make("p", { className: "faint" }, `These are the first ${MOST_RESULTS}.`),
    containers.length > 0 && grid(containers, containerTile),
    items.length > 0 && groupedTiles(items.slice(0, MOST_RESULTS), true),
  ];
}

// ---- Moving about ----

/** Returns the parts of the page at a path of the tree, and the links that lead down to it. */
async function pageAt(path) {
  const container = game.containers.find((it) => !it.path || path === it.path || path.startsWith(it.path + "/"));
  if (!container) return [gamePage(), []];
  await open(container);
  const inner = container.path ? path.slice(container.path.length + 1) : path;
  const trail = container.path ? [link(container.path, container.title ?? container.name)] : [];
  if (container.movie) return [moviePage(container, inner), trail];
  const item = container.items.get(inner.replace(SHEET, ""));
  if (item?.bank) trail.push(link(fullPath(item.bank), `${item.folder} ${item.bank.name}`));
  return [item ? itemPage(item) : archivePage(container), trail];
}

async function show() {
  const request = ++requests;
  stopMovie();
  const query = searchBox.value.trim();
  let parts;
  let trail = [];
  try {
    if (query) parts = await searchPage(query);
    else [parts, trail] = await pageAt(decodeURIComponent(location.hash.slice(2)));
  } catch (error) {
    parts = [make("p", { role: "alert" }, error.message)];
  }
  if (request !== requests) return;
  page.replaceChildren(...parts.flat(2).filter(Boolean));
  document.getElementById("trail").replaceChildren(link("", game.name), ...trail);
  document.title = page.querySelector("h1")?.textContent ?? game.name;
}

function showProblems({ warnings, refusals, unsaved }) {
  const keptAs = (kept) => (kept ? `. Your file is kept as ${kept}` : "");
  const lines = [
    ...refusals.map(({ path, cause, kept }) => [path, `not saved: ${cause}${keptAs(kept)}`]),
    ...unsaved.map(({ path, reason }) => [path, `not in the game: ${reason}`]),
    ...warnings.map(({ path, message }) => [path, message]),
  ];
  const list = lines.slice(0, MOST_LINKS).map(([path, text]) => make("li", {}, link(path, path), `: ${text}`));
  const summary = `${counted(warnings.length, "warning")}, ${counted(refusals.length + unsaved.length, "file")} not saved`;
  const problems = document.getElementById("problems");
  problems.hidden = !lines.length;
  problems.append(make("details", {}, make("summary", {}, summary), make("ul", {}, list)));
}

function handleKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey || event.target.matches("input, audio")) return;
  const rel = { ArrowLeft: "prev", ArrowRight: "next" }[event.key];
  if (rel) page.querySelector(`a[rel=${rel}]`)?.click();
  if (event.key === "/") {
    event.preventDefault();
    searchBox.focus();
  }
}

async function start() {
  const status = await load("status.js");
  if (status) {
    addressSuffix = `?${Date.now()}`;
    showProblems(status);
  }
  game = await load("game.js");
  searchBox.oninput = onlyEdited.onchange = show;
  document.onkeydown = handleKey;
  // A result may lead to the page that the search has covered, and then the address does not change.
  document.onclick = (event) => {
    if (searchBox.value && event.target.closest("a")?.hash === (location.hash || "#/")) window.onhashchange();
  };
  window.onhashchange = async () => {
    searchBox.value = "";
    await show();
    scrollTo(0, 0);
    page.focus({ preventScroll: true });
  };
  await show();
}

start().catch((error) => page.append(make("p", { role: "alert" }, error.message)));
