// A heading sorts its table up, then down, then back to the report's own order. Empty cells stay last.
const alphabet = new Intl.Collator(undefined, { numeric: true });
for (const table of document.querySelectorAll("table")) {
  const body = table.tBodies[0], original = [...body.rows], headings = [...table.tHead.rows[0].cells];
  headings.forEach((heading, column) => heading.addEventListener("click", () => {
    const order = { null: "ascending", ascending: "descending" }[heading.getAttribute("aria-sort")];
    headings.forEach(other => other.removeAttribute("aria-sort"));
    table.parentElement.scrollTop = 0;
    if (!order) return body.append(...original);
    heading.setAttribute("aria-sort", order);
    const rank = cell => "number" in cell.dataset ? 0 : cell.textContent ? 1 : 2;
    const compare = (a, b) => rank(a) ? alphabet.compare(a.textContent, b.textContent) : a.dataset.number - b.dataset.number;
    body.append(...[...original].sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) =>
      rank(a) - rank(b) || (order === "ascending" ? compare(a, b) : compare(b, a))));
  }));
}
