// Anthropic's signed thinking: a block is valid only after the very content, and the very block, that it followed when made.

import { createHash } from 'node:crypto';
import { blocksOf } from './messages-rules.mjs';
import { demand } from './provider.mjs';

const BINDING_BETA = 'thinking-binding-controls-2026-08-01';
const BOUND_ELSEWHERE =
  'Invalid `signature` in `thinking` block. The block is bound to a different conversation. ' +
  'Remove the block, or set `thinking.block_binding.prefix_mismatch_behavior` to "drop_block".';

export class Signer {
  #issued = new Map();

  /**
   * Sorts a request's thinking into `{ kept, dropped, stale }` (signatures, paths, signatures), or refuses it.
   * An account that is not `bound` reads stale blocks, unless the request opts into the check.
   */
  verify({ body, headers }, bound) {
    const behaviour = body.thinking?.block_binding?.prefix_mismatch_behavior;
    if (behaviour) {
      demand(
        headers['anthropic-beta']?.includes(BINDING_BETA),
        'thinking.block_binding: Extra inputs are not permitted',
      );
      demand(body.thinking.type !== 'disabled', 'thinking.block_binding needs thinking to be on');
    }
    const verdict = { kept: [], dropped: [], stale: [] };
    const prefix = createHash('sha1');
    // The billing line varies by itself, and a deferred tool is not part of the prompt.
    prefix.update(
      canonical(
        blocksOf(body.system).filter(({ text }) => !text.startsWith('x-anthropic-billing-header')),
      ),
    );
    prefix.update(canonical(body.tools?.filter((tool) => !tool.defer_loading) ?? []));
    for (const [index, { role, content }] of body.messages.entries()) {
      for (const [position, block] of blocksOf(content).entries()) {
        if (block.type !== 'thinking') {
          prefix.update(role + canonical(block));
          continue;
        }
        const path = `messages.${index}.content.${position}`;
        const made = this.#issued.get(block.signature);
        demand(made?.text === block.thinking, `${path}: \`thinking\` blocks cannot be modified`);
        const follows = verdict.kept.at(-1);
        if (made.prefix === prefix.copy().digest('hex') && (!follows || follows === made.follows))
          verdict.kept.push(block.signature);
        else if (behaviour === 'drop_block') verdict.dropped.push(path);
        else {
          demand(!bound && !behaviour, `${path}: ${BOUND_ELSEWHERE}`, { limit: 'thinking' });
          verdict.stale.push(block.signature);
        }
      }
    }
    return { ...verdict, prefix: prefix.digest('hex') };
  }

  /** A new block, for the reply to the request that `verdict` is of. */
  sign(verdict, signature) {
    const text = `Thought ${this.#issued.size + 1}.`;
    this.#issued.set(signature, { text, prefix: verdict.prefix, follows: verdict.kept.at(-1) });
    return { type: 'thinking', thinking: text, signature };
  }
}

/** Cache marks, key order and the string form of a lone text are not content. */
function canonical(value) {
  return JSON.stringify(value, (key, inner) => {
    if (key === 'cache_control') return undefined;
    if (inner?.constructor !== Object) return inner;
    const whole =
      inner.type === 'tool_result' ? { ...inner, content: blocksOf(inner.content) } : inner;
    return Object.fromEntries(Object.entries(whole).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}
