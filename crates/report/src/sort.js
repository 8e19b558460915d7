// A click on a heading sorts its table; a second click reverses the order.
for (const heading of document.querySelectorAll("table.sortable thead th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const sign = heading.getAttribute("aria-sort") === "ascending" ? -1 : 1;
    const cell = (row) => row.cells[heading.cellIndex].textContent;
    const number = (row) => (Number.isNaN(parseFloat(cell(row))) ? -Number.MAX_VALUE : parseFloat(cell(row)));
    const compare = heading.classList.contains("number")
      ? (a, b) => number(a) - number(b)
      : (a, b) => cell(a).localeCompare(cell(b), undefined, { numeric: true });
    for (const other of heading.parentNode.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
    body.append(...Array.from(body.rows).sort((a, b) => sign * compare(a, b)));
  });
}
