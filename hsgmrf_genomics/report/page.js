// Every row is searched, but only so many are shown, or printed, until the reader asks for all.
const MOST_SHOWN = 100;
const number = count => count.toLocaleString("en");

for (const box of document.querySelectorAll("input[type=search]")) {
  const section = box.closest("section");
  const [choice, count, showAll] = ["select", "output", "button"].map(tag => section.querySelector(tag));
  const rows = [...section.querySelectorAll("tbody tr")];
  const cells = rows.map(row => [...row.cells].map(cell => cell.textContent));
  const texts = cells.map(row => row.join(" ").toLowerCase());
  let wantsAll = false;

  const show = () => {
    const words = box.value.toLowerCase().split(/\s+/);
    const limit = wantsAll ? Infinity : MOST_SHOWN;
    let found = 0;
    rows.forEach((row, i) => {
      const chosen = !choice?.value || cells[i][choice.dataset.column] === choice.value;
      const matches = chosen && words.every(word => texts[i].includes(word));
      row.hidden = !matches || ++found > limit;
    });
    const wanted = [choice?.value && choice.selectedOptions[0].text, box.value && `“${box.value}”`].filter(Boolean);
    count.value = (wanted.length ? `${wanted.join(", ")}: ${number(found)} of ` : "")
      + `${number(rows.length)} ${rows.length === 1 ? "row" : "rows"}`
      + (found > limit ? `; the first ${limit} are shown` : "");
    showAll.hidden = found <= limit;
  };

  section.addEventListener("input", show);
  showAll.addEventListener("click", () => { wantsAll = true; show(); });
  show();
}
