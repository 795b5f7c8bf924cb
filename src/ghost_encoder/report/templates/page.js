const audit = document.getElementById("audit");
const headings = [...audit.tHead.rows[0].cells];
const collator = new Intl.Collator(undefined, { numeric: true });

for (const heading of headings) {
  heading.addEventListener("click", () => {
    const isWords = heading.classList.contains("words");
    const order = heading.getAttribute("aria-sort");
    const ascending = order ? order === "descending" : isWords;
    headings.forEach((other) => other.removeAttribute("aria-sort"));
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

    const text = (row) => row.cells[heading.cellIndex].textContent;
    const value = (row) => Number(text(row).match(/[\d.]+/)?.[0] ?? (ascending ? 1e9 : -1));
    const compare = (a, b) => (isWords ? collator.compare(text(a), text(b)) : value(a) - value(b));
    const body = audit.tBodies[0];
    body.append(...[...body.rows].sort((a, b) => (ascending ? compare(a, b) : compare(b, a))));
  });
}

const players = [...document.querySelectorAll("audio")];
for (const player of players) {
  player.addEventListener("play", () => players.forEach((p) => p !== player && p.pause()));
  player.addEventListener("error", () => {
    const note = document.createElement("p");
    note.className = "warn";
    note.textContent = "This audio is not here. Fetch it with dvc pull, or make it with dvc repro.";
    player.replaceWith(note);
  });
}
