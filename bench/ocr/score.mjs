// Compares recognised lines with the true ones.

/** Full-width punctuation counts as its ASCII twin, and a run of spaces as one. */
export const normalize = (text) => text.normalize('NFKC').replaceAll(/\s+/g, ' ').trim();

function editDistance(first, second) {
  let previous = Array.from({ length: second.length + 1 }, (_, index) => index);
  for (let row = 1; row <= first.length; row += 1) {
    const current = [row];
    for (let column = 1; column <= second.length; column += 1) {
      const change = first[row - 1] === second[column - 1] ? 0 : 1;
      current.push(
        Math.min(previous[column - 1] + change, previous[column] + 1, current[column - 1] + 1),
      );
    }
    previous = current;
  }
  return previous.at(-1);
}

function shareLine({ box: [left, top, width, height] }, { box: [x, y, otherWidth, otherHeight] }) {
  const across = Math.min(left + width, x + otherWidth) - Math.max(left, x);
  const down = Math.min(top + height, y + otherHeight) - Math.max(top, y);
  return across > 0 && down > 0.6 * Math.min(height, otherHeight);
}

/** Groups the lines that cover each other, so that it does not matter where a reader splits or joins a row. */
function matchByPlace(truth, found) {
  let groups = truth.map((line) => ({ truth: [line], found: [] }));
  for (const line of found) {
    const touched = groups.filter((group) => group.truth.some((other) => shareLine(line, other)));
    groups = groups.filter((group) => !touched.includes(group));
    groups.push({
      truth: touched.flatMap((group) => group.truth),
      found: [...touched.flatMap((group) => group.found), line],
    });
  }
  return groups;
}

function fromLeft(lines) {
  const sorted = lines.toSorted((first, second) => first.box[0] - second.box[0]);
  return normalize(sorted.map((line) => line.text).join(' '));
}

/** Returns the true and the recognised text of each place. Missed and invented lines have an empty partner. */
export function pairs(truth, found) {
  return matchByPlace(truth, found).map((group) => [fromLeft(group.truth), fromLeft(group.found)]);
}

/** Returns the wrong, missing and extra characters, as a share of the true ones. Spaces count. */
export function characterErrorRate(truth, found) {
  let errors = 0;
  let characters = 0;
  for (const [expected, actual] of pairs(truth, found)) {
    errors += editDistance(expected, actual);
    characters += expected.length;
  }
  return errors / characters;
}

/** Returns, for each line of code, whether it is indented as it should be against the least indented one. */
export function indentationKept(truth, found) {
  const indent = (line) => line.text.search(/\S/);
  const code = truth.filter((line) => line.isCode);
  const partners = code.map((line) => found.find((other) => shareLine(line, other)));
  const trueBase = Math.min(...code.map(indent));
  const foundBase = Math.min(...partners.filter(Boolean).map(indent));
  return code.map((line, index) => {
    const partner = partners[index];
    return partner !== undefined && indent(partner) - foundBase === indent(line) - trueBase;
  });
}
