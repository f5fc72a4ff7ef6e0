// Tables for spreadsheets.
//
//   guardCell(text)  puts an apostrophe before what a spreadsheet would run, as barkid.text.guard_cell does.
//   csvText(rows)    is a whole file, every cell guarded and quoted. Null and undefined are empty cells.

// Python's \s and \d, which differ from JavaScript's: barkid must take off just the guards put on here.
const FORMULA = /^('*[\p{White_Space}\x1c-\x1f]*[=+\-@]|'*[\t\r])/u;
const NUMBER = /^[+-]?\p{Nd}+([.,]\p{Nd}+)?([eE][+-]?\p{Nd}+)?$/u;
// Without it, Excel garbles all but ASCII.
const BYTE_ORDER_MARK = "\ufeff";

/** @param {string} text */
export const guardCell = (text) => (FORMULA.test(text) && !NUMBER.test(text) ? `'${text}` : text);

/** @param {unknown} cell */
const quoted = (cell) => `"${guardCell(String(cell ?? "")).replaceAll('"', '""')}"`;

/** @param {unknown[][]} rows The header first. */
export const csvText = (rows) => BYTE_ORDER_MARK + rows.map((row) => `${row.map(quoted).join(",")}\r\n`).join("");
