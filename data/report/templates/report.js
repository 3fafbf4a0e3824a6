"use strict";

const collator = new Intl.Collator(undefined, { numeric: true });

function sortBy(heading) {
  const table = heading.closest("table");
  const numeric = heading.classList.contains("number");
  const ascending = heading.getAttribute("aria-sort") !== "ascending";
  const keyed = Array.from(table.tBodies[0].rows, (row) => {
    const cell = row.cells[heading.cellIndex];
    return { row, key: numeric ? Number(cell.dataset.value) : cell.textContent };
  });
  keyed.sort((a, b) => {
    // A pair with no figure goes last, whichever the direction.
    if (Number.isNaN(a.key) || Number.isNaN(b.key)) return Number.isNaN(a.key) - Number.isNaN(b.key);
    const order = numeric ? a.key - b.key : collator.compare(a.key, b.key);
    return ascending ? order : -order;
  });
  table.tBodies[0].append(...keyed.map(({ row }) => row));
  for (const other of table.tHead.rows[0].cells) other.removeAttribute("aria-sort");
  heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
}

function filterPairs() {
  const text = document.getElementById("search").value.trim().toLowerCase();
  const verdict = document.getElementById("verdict").value;
  for (const row of document.getElementById("tests").tBodies[0].rows) {
    const named = [0, 1].some((at) => row.cells[at].textContent.toLowerCase().includes(text));
    row.hidden = !named || (verdict !== "" && row.className !== verdict);
  }
}

function pickOut(chosen) {
  const near = new Set([chosen]);
  for (const arrow of document.querySelectorAll(".graph .arrow")) {
    const ends = arrow.dataset.ends.split(" ");
    const touches = ends.includes(chosen);
    if (touches) ends.forEach((end) => near.add(end));
    arrow.classList.toggle("faded", chosen !== null && !touches);
  }
  for (const box of document.querySelectorAll(".graph .box")) {
    box.classList.toggle("faded", chosen !== null && !near.has(box.dataset.box));
  }
}

for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => sortBy(heading));
}
document.querySelector(".filters").addEventListener("input", filterPairs);
for (const box of document.querySelectorAll(".graph .box")) {
  box.addEventListener("pointerenter", () => pickOut(box.dataset.box));
  box.addEventListener("pointerleave", () => pickOut(null));
}
