const picker = document.getElementById("series");
const boxes = document.querySelectorAll("#graph .box");

function pickOut(chosen) {
  const near = new Set([chosen]);
  for (const arrow of document.querySelectorAll("#graph .arrow")) {
    const ends = arrow.dataset.ends.split(" ");
    const touches = ends.includes(chosen);
    if (touches) ends.forEach((end) => near.add(end));
    arrow.classList.toggle("faded", chosen !== "" && !touches);
  }
  for (const box of boxes) box.classList.toggle("faded", chosen !== "" && !near.has(box.dataset.box));
}

function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

function neighbours(title, links, chosen, otherwise) {
  const items = links.map(([cause, effect, , delay, strength]) => {
    const [name, hidden] = GRAPH.nodes[cause === chosen ? effect : cause];
    const facts = [hidden && "not in the table", delay, `strength ${strength}`].filter(Boolean);
    return element("li", element("bdi", name), " ", element("small", facts.join(", ")));
  });
  if (!items.length && !otherwise) return "";
  return element("div", element("h3", title), items.length ? element("ul", ...items) : element("p", otherwise));
}

function showPicked() {
  pickOut(picker.value);
  for (const box of boxes) box.setAttribute("aria-pressed", box.dataset.box === picker.value);
  const panel = document.getElementById("picked");
  panel.hidden = picker.value === "";
  if (panel.hidden) return;
  const chosen = Number(picker.value);
  const [name, hidden, sought] = GRAPH.nodes[chosen];
  const arrows = (end) => GRAPH.links.filter((link) => link[2] && link[end] === chosen);
  const lines = GRAPH.links.filter((link) => !link[2] && link.slice(0, 2).includes(chosen));
  panel.querySelector(".name").textContent = name;
  panel.querySelector("a").hidden = hidden;
  panel.querySelector(".tiles").replaceChildren(
    neighbours("Causes", arrows(1), chosen, sought && !hidden ? "Nothing found." : "Not sought."),
    neighbours("Effects", arrows(0), chosen, GRAPH.noEffects),
    neighbours("Linked, direction undecided", lines, chosen),
  );
}

for (const box of boxes) {
  const toggle = () => {
    picker.value = picker.value === box.dataset.box ? "" : box.dataset.box;
    showPicked();
  };
  box.addEventListener("click", toggle);
  box.addEventListener("keydown", (event) => {
    if (!["Enter", " "].includes(event.key)) return;
    event.preventDefault();
    toggle();
  });
  for (const type of ["pointerenter", "focus"]) box.addEventListener(type, () => pickOut(box.dataset.box));
  for (const type of ["pointerleave", "blur"]) box.addEventListener(type, () => pickOut(picker.value));
}
document.querySelector("#picked a").addEventListener("click", () => {
  search.value = tidy(GRAPH.nodes[picker.value][0]);
  verdict.value = "";
  filterPairs();
});
picker.addEventListener("input", showPicked);
addEventListener("pageshow", () => setTimeout(showPicked));
