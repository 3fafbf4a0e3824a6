const search = document.getElementById("search");
const verdict = document.getElementById("verdict");
const tidy = (name) => name.trim().replace(/\s+/g, " ");
const pairs = Array.from(document.getElementById("tests").tBodies[0].rows, (row) => ({
  row,
  names: [0, 1].map((at) => tidy(row.cells[at].textContent)),
}));

// A whole name finds that series alone, and anything else finds the names that hold it.
function pairsNamed(text) {
  const lower = text.toLowerCase();
  const tests = [
    (name) => name === text,
    (name) => name.toLowerCase() === lower,
    (name) => name.toLowerCase().includes(lower),
  ];
  const found = tests.map((test) => pairs.filter(({ names }) => names.some(test)));
  return found.find((some) => some.length) ?? [];
}

function filterPairs() {
  const named = pairsNamed(tidy(search.value));
  const having = (value) => named.filter(({ row }) => value === "" || row.className === value);
  for (const option of verdict.options) {
    option.text = `${option.dataset.label} (${having(option.value).length.toLocaleString("en")})`;
  }
  const shown = new Set(having(verdict.value));
  for (const pair of pairs) pair.row.hidden = !shown.has(pair);
  const [some, all] = [shown.size, pairs.length].map((count) => count.toLocaleString("en"));
  document.getElementById("shown").textContent = some === all ? "" : `Showing ${some} of ${all} rows.`;
}

document.querySelector("#pairs .filters").addEventListener("input", filterPairs);
// After Back, a browser fills the controls in again, and sends no input event.
addEventListener("pageshow", () => setTimeout(filterPairs));
