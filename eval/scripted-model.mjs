// Stands in for the model, and judges whether each question's facts were in the request. It measures cam, not a model.

import { call, note } from '../tests/kit/index.mjs';

export class ScriptedModel {
  /** Each frame's bytes as the agent first sent them. */
  #seen = new Map();
  #numbers = new Map();

  constructor(provider, chat) {
    Object.assign(this, { provider, chat });
  }

  /** Looks at the files, and writes notes on them and on the feedback if the request asks for notes. */
  review(frames, paths, rated) {
    const replies = frames.map((frame, index) => (request) => {
      this.#remember(frames[index - 1], request);
      return this.chat.view(paths[index]);
    });
    this.provider.script(...replies, (request) => {
      this.#remember(frames.at(-1), request);
      if (!request.briefings.some(({ text }) => text.includes('[//]: #'))) return 'Seen.';
      const descriptions = frames.map((frame) =>
        note(this.#numbers.get(frame), `other: keyframe | ${frame.look}`),
      );
      const ratings = rated.map((frame) =>
        note(this.#numbers.get(frame), `feedback: ${frame.feedback}`),
      );
      return `${[...descriptions, ...ratings].join('\n')}\n\nSeen.`;
    });
  }

  /** With cam's tools, searches for the question's own words, and for a digit fetches the best match. */
  answer({ kind, clue }) {
    this.provider.script((request) => {
      if (!request.tools.some((name) => name.endsWith('cam_find_images'))) return 'Answered.';
      this.provider.script(({ toolOutput }) => {
        const best = toolOutput.match(/IMG-\d+/);
        return kind === 'digit' && best ? call('cam_view_image', { ids: [best[0]] }) : 'Answered.';
      });
      return call('cam_find_images', { query: clue });
    });
  }

  /** Whether the latest request held what the question needs. */
  couldKnow({ kind, frame }) {
    const request = this.provider.last;
    const pictured = request.has(this.#seen.get(frame));
    if (kind === 'digit') return pictured;
    const lines = request.text.split('\n').filter((line) => line.includes(frame.file));
    const described = (words) => lines.some((line) => line.includes(words));
    const identified = described(frame.look) || (pictured && lines.length > 0);
    if (kind === 'look') return identified;
    return (
      described(frame.feedback) ||
      (identified && request.text.includes(`${frame.look} is ${frame.feedback}`))
    );
  }

  #remember(frame, request) {
    if (!frame) return;
    this.#seen.set(frame, request.images.at(-1).bytes);
    this.#numbers.set(frame, Number([...request.text.matchAll(/^\[IMG-(\d+) "/gm)].at(-1)?.[1]));
  }
}
