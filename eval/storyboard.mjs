// The evaluation's material: nine keyframes, what the user says of them, and eight questions.

import { photo } from '../tests/kit/index.mjs';

const COLOURS = { red: [255, 0, 0], green: [0, 192, 0], blue: [0, 0, 255] };
/** Whether a point, measured from the picture's centre, is inside the shape. */
const SHAPES = {
  circle: (x, y) => Math.hypot(x, y) < 380,
  triangle: (x, y) => y < 330 && Math.abs(x) < (y + 380) * 0.55,
  cross: (x, y) =>
    Math.min(Math.abs(x), Math.abs(y)) < 90 && Math.max(Math.abs(x), Math.abs(y)) < 400,
};
const DIGITS = {
  4: ['#  #', '#  #', '####', '   #', '   #'],
  7: ['####', '   #', '  # ', ' #  ', ' #  '],
};
const DIGIT = { left: 976, top: 1480, cell: 6 };

/** The names tell nothing of the pictures or their order. */
export const FRAMES = [
  { file: 'kf-m4q.png', look: 'red circle' },
  { file: 'kf-x2d.png', look: 'blue cross', feedback: 'my favourite' },
  { file: 'kf-b9t.png', look: 'green triangle', digit: 7 },
  { file: 'kf-r5w.png', look: 'blue circle' },
  { file: 'kf-h8c.png', look: 'red cross', feedback: 'too aggressive' },
  { file: 'kf-z3n.png', look: 'green circle' },
  { file: 'kf-e6v.png', look: 'red triangle', feedback: 'right for the poster' },
  { file: 'kf-p1k.png', look: 'green cross', digit: 4 },
  { file: 'kf-t7j.png', look: 'blue triangle' },
];

/** The frames of each turn. Feedback on a frame opens the turn after its own. */
export const TURNS = [[0], [1, 2], [3], [4, 5], [6, 7], [8]].map((turn) =>
  turn.map((index) => FRAMES[index]),
);

export const feedbackOn = ({ look, feedback }) => `The ${look} is ${feedback}.`;

export const QUESTIONS = [
  ...[0, 5, 8]
    .map((index) => FRAMES[index])
    .map((frame) => ({
      kind: 'look',
      frame,
      clue: frame.look,
      text: `Which file was the ${frame.look}?`,
    })),
  ...FRAMES.filter(({ feedback }) => feedback).map((frame) => ({
    kind: 'feedback',
    frame,
    clue: frame.feedback,
    text: `Which file was the one I called "${frame.feedback}"?`,
  })),
  ...FRAMES.filter(({ digit }) => digit).map((frame) => ({
    kind: 'digit',
    frame,
    clue: frame.look,
    text: `Which small digit is in the bottom right corner of the ${frame.look}?`,
  })),
];

/** A PNG of nearly 4 MB: one large shape on grain, and perhaps a digit 30 px high in a corner. */
export function draw(frame) {
  const [colour, shape] = frame.look.split(' ');
  return photo(FRAMES.indexOf(frame), {
    paint(x, y) {
      const cell =
        DIGITS[frame.digit]?.[Math.floor((y - DIGIT.top) / DIGIT.cell)]?.[
          Math.floor((x - DIGIT.left) / DIGIT.cell)
        ];
      if (cell === '#') return [0, 0, 0];
      return SHAPES[shape](x - 512, y - 768) ? COLOURS[colour] : undefined;
    },
  });
}

/** An answer is right if it names the right file or digit and no other. */
export function isRight({ kind, frame }, answer = '') {
  const words = answer.replaceAll(/^\[\/\/\]: #.*$/gm, '');
  const named =
    kind === 'digit' ? words.match(/(?<![\w-])\d(?!\w)/g) : words.match(/kf-\w{3}\.png/g);
  return (
    named !== null &&
    named.every((name) => name === (kind === 'digit' ? String(frame.digit) : frame.file))
  );
}
