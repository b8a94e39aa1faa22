// Files as people really have them, through the engine and its child processes. The crate
// cam-media has the tests of each format by itself.

import assert from 'node:assert/strict';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { buffer } from 'node:stream/consumers';
import test from 'node:test';
import { deflateSync } from 'node:zlib';
import {
  CAM,
  call,
  converse,
  fetchImages,
  ids,
  png,
  sandbox,
  startEngine,
  until,
} from './kit/index.mjs';
import { progressiveJpeg } from './kit/progressive-jpeg.mjs';

const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="80" height="60"><circle r="50"/></svg>';

/** A PDF with one page for each content stream. They can draw the XObjects as `/X0`, `/X1` and so on. */
function pdfOf(contents, xObjects = []) {
  const stream = (entries, data) =>
    `<<${entries}/Length ${data.length}>>stream\n${data.toString('latin1')}\nendstream`;
  const firstPage = 3 + xObjects.length;
  const kids = contents.map((_, index) => `${firstPage + 2 * index} 0 R`).join(' ');
  const names = xObjects.map((_, index) => `/X${index} ${3 + index} 0 R`).join('');
  const resources = `/Resources<</XObject<<${names}>>/Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>`;
  const objects = [
    '<</Type/Catalog/Pages 2 0 R>>',
    `<</Type/Pages/Count ${contents.length}/Kids[${kids}]/MediaBox[0 0 200 100]${resources}>>`,
    ...xObjects.map(([entries, data]) => stream(entries, data)),
    ...contents.flatMap((content, index) => [
      `<</Type/Page/Parent 2 0 R/Contents ${firstPage + 2 * index + 1} 0 R>>`,
      stream('', content),
    ]),
  ];
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join('');
  return Buffer.from(`%PDF-1.7\n${body}trailer\n<</Root 1 0 R>>\n%%EOF\n`, 'latin1');
}

const words = (text) => `BT /F 12 Tf 20 50 Td (${text}) Tj ET`;

/** Uploads a PDF, and returns a function that has the model fetch from it. */
async function withPdf(t, bytes) {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('Read this.', box.file('document.pdf', bytes));
  assert.ok(provider.last.has(bytes), 'it is sent');
  return async (options) => {
    provider.script(call('cam_view_image', { ids: ['PDF-001'], ...options }));
    await chat.turn('Look again.');
    return provider.last;
  };
}

test('a page without end gets an error, and the other pages can still be fetched', async (t) => {
  const forms = Array.from({ length: 12 }, (_, level) => [
    '/Subtype/Form/BBox[0 0 9 9]',
    `/X${level + 1} Do `.repeat(10),
  ]);
  const fetch = await withPdf(t, pdfOf([words('First'), '/X0 Do', words('Third')], forms));
  const { toolOutput, images } = await fetch({});
  assert.match(toolOutput, /First/);
  assert.match(toolOutput, /Page 2 of PDF-001 cannot be shown: it was not done after \d+ seconds/);
  assert.match(toolOutput, /pages \\?"3\\?"/);
  assert.equal(images.length, 1);
  assert.match((await fetch({ pages: '3' })).toolOutput, /Third/);
});

test('a scan that inflates to over a gigabyte is sent, and a page that is too large costs only its picture', async (t) => {
  const image = (edge, entries, data) => [
    `/Subtype/Image/Width ${edge}/Height ${edge}/Filter/FlateDecode${entries}`,
    data,
  ];
  const paper = deflateSync(Buffer.alloc(3 * 3000 ** 2, 240));
  const scan = image(3000, '/ColorSpace/DeviceRGB/BitsPerComponent 8', paper);
  const bomb = image(60_000, '/ImageMask true', paper);
  const images = [bomb, ...Array(45).fill(scan)];
  const pages = images.map((_, index) => `${words('Caption')} 90 0 0 90 100 0 cm /X${index} Do`);
  const fetch = await withPdf(t, pdfOf(pages, images));
  const reply = await fetch({ pages: '1,46' });
  assert.match(reply.toolOutput, /Page 1 of PDF-001 comes as text only.*MB of memory/);
  assert.match(reply.toolOutput, /PDF-001 fetched page 46 of 46/);
  assert.equal(reply.images.length, 1);
});

test('a region of a page comes enlarged, and says which it is', async (t) => {
  const fetch = await withPdf(t, pdfOf([words('One'), words('Two')]));
  const { toolOutput, images } = await fetch({ pages: '2', region: [40, 70, 60, 40] });
  assert.match(toolOutput, /page 2 of 2, region 40, 70, 60, 40 of 400x200/);
  assert.partialDeepStrictEqual(images, [{ width: 480, height: 320 }]);
});

test('a large progressive JPEG and an SVG are sent as copies, and the engine stays small', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  const engine = await startEngine(box);
  const photo = progressiveJpeg(1, { width: 8200, height: 2400, detail: 1 });
  await chat.turn('Two files.', box.file('photo.jpg', photo), box.file('drawing.png', SVG));
  assert.partialDeepStrictEqual(provider.last.images, [
    { mediaType: 'image/jpeg' },
    { mediaType: 'image/png', width: 80, height: 60 },
  ]);
  assert.ok(provider.last.images[0].width <= 8000);
  assert.deepEqual(await box.exported(chat.id, ...ids(1, 2)), [photo, Buffer.from(SVG)]);
  assert.ok(engine.memory() < 120e6);
});

test('a verdict of an older decoder is reviewed, but its placeholder keeps its words', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  const drawing = box.file('drawing.png', SVG);
  const storeBrokenVerdict = async (decoder) => {
    await box.closeTools();
    await box.cam('stop');
    {
      using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
      const verdict = { width: 0, height: 0, pixels: null, defect: 'an odd drawing', decoder };
      const update = db.prepare(
        `UPDATE contents SET facts = json_patch(facts, ?) WHERE facts ->> 'media_type' = 'image/svg+xml'`,
      );
      assert.equal(update.run(JSON.stringify(verdict)).changes, 1);
    }
    await box.route(provider.url);
  };
  await chat.another().turn('A drawing.', drawing);
  await storeBrokenVerdict(1000);
  await chat.turn('The same drawing.', drawing);
  const [placeholder] = provider.last.text.match(/\[IMG-001 left out.*an odd drawing[^\]]*\]/);

  await storeBrokenVerdict(null);
  provider.script(fetchImages(1));
  await chat.turn('Try again.');
  assert.equal(provider.last.images.length, 1, 'a fetch has it checked again');
  assert.ok(provider.last.text.includes(placeholder));

  await storeBrokenVerdict(null);
  await chat.another().turn('Once more.', drawing);
  assert.equal(provider.last.images.length, 1, 'and so does a new upload');

  await storeBrokenVerdict(null);
  const isSound = async () => (await box.detail(chat.id)).attachments[0].defect === null;
  await until(isSound, 'the engine to check it by itself');
});

test('a drawing that an older decoder drew in wrong colours is drawn again', async (t) => {
  const { box, provider, chat } = await converse(t, 'synthetic Claude');
  const drawing = (name, fill) => box.file(name, SVG.replace('<circle', `<circle fill="${fill}"`));
  await chat.turn('Two drawings.', drawing('a.png', 'black'), drawing('b.png', 'var(--a, red)'));
  const [black, red] = provider.last.images.map(({ bytes }) => bytes);
  assert.notDeepEqual(black, red);
  await box.cam('pin', chat.id, '--all');
  await box.closeTools();
  await box.cam('stop');
  {
    // The second decoder painted both black.
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'));
    db.exec(`
      UPDATE contents SET facts = (
        SELECT facts FROM contents JOIN attachments USING (digest) ORDER BY key LIMIT 1
      ) WHERE digest IN (SELECT digest FROM attachments);
      UPDATE contents SET facts = json_set(facts, '$.decoder', 2);
      UPDATE copies SET digest = (SELECT digest FROM copies ORDER BY attachment LIMIT 1);
      UPDATE occurrences SET decision = json_set(decision, '$.copy', json((
        SELECT decision -> 'copy' FROM occurrences JOIN attachments USING (digest)
        ORDER BY attachments.key LIMIT 1
      )));
      UPDATE occurrences SET decision = json_set(decision, '$.copy.file.decoder', 2);
    `);
  }
  await box.route(provider.url);
  const countUnreviewed = () => {
    using db = new DatabaseSync(join(box.dataDir, 'cam.db'), { readOnly: true });
    const sql = `SELECT 1 FROM contents JOIN attachments USING (digest) WHERE facts ->> 'decoder' = 2`;
    return db.prepare(sql).all().length;
  };
  await until(() => countUnreviewed() === 0, 'the engine to check both by itself');
  await chat.turn('Look again.');
  assert.equal(provider.last.images.length, 2);
  assert.ok(provider.last.has(black) && provider.last.has(red));
});

test('what is wrong with a file is said in the language of the user', async (t) => {
  const { box, chat } = await converse(t, 'synthetic Claude');
  await chat.turn('A download.', box.file('download.png', '<!doctype html><title>404</title>'));
  const list = async (language) =>
    (await box.run(CAM, ['list', chat.id], { env: { CAM_LANG: language } })).stdout;
  assert.match(await list('en'), /an HTML page/);
  assert.match(await list('zh'), /HTML 网页/);
});

/** Returns a function that posts images, each as the text of a JSON string, and gives what the upstream received. */
async function rawRoute(box) {
  let received;
  const server = createServer(async (request, response) => {
    received = String(await buffer(request));
    response.end('{}');
  });
  const url = `${await box.route(await box.listen(server))}/responses`;
  return async (...images) => {
    const parts = images.map(
      (base64) => `{"type":"input_image","image_url":"data:image\\/png;base64,${base64}"}`,
    );
    const body = `{"model":"m","input":[{"role":"user","content":[${parts}]}]}`;
    const headers = { 'x-cam-conversation': 'raw' };
    assert.equal((await fetch(url, { method: 'POST', headers, body })).status, 200);
    return received;
  };
}

test('escaped base64 goes out as it was written, and wrapped base64 without its line breaks', async (t) => {
  const box = await sandbox(t);
  const post = await rawRoute(box);
  const files = [1, 2].map((seed) => png(seed, { width: 400, height: 400, grain: 8 }));
  const [first, second] = files.map((file) => file.toString('base64'));
  const escaped = first.replaceAll('/', '\\/');
  const received = await post(escaped, second.replace(/.{76}/g, '$&\\r\\n'));
  assert.ok(received.includes(escaped) && received.includes(second));
  assert.deepEqual(await box.exported('raw', ...ids(1, 2)), files);
});

test('a forgotten picture stays out in over 32 MiB of untidy base64', async (t) => {
  const box = await sandbox(t);
  const post = await rawRoute(box);
  // The zeros after its end only make it large.
  const base64 = Buffer.concat([png(1), Buffer.alloc(25.5e6)]).toString('base64');
  await post(base64);
  await box.cam('forget', 'raw', 'IMG-001', '--yes');
  const regular = base64.replaceAll('/', '\\/');
  const irregular = `${base64.slice(0, 100)}\\n${base64.slice(100)}`;
  for (const untidy of [regular, irregular]) {
    const received = await post(untidy);
    assert.match(received, /IMG-001/);
    assert.doesNotMatch(received, /base64,/);
  }
});
