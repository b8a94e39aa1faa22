// The strings of locales/*/panel.ftl, and figures as each language writes them.

import { FluentBundle, FluentResource, type FluentVariable } from '@fluent/bundle';
import enFiles from '../../locales/en/files.ftl';
import enImport from '../../locales/en/import.ftl';
import enLog from '../../locales/en/log.ftl';
import en from '../../locales/en/panel.ftl';
import zhFiles from '../../locales/zh/files.ftl';
import zhImport from '../../locales/zh/import.ftl';
import zhLog from '../../locales/zh/log.ftl';
import zh from '../../locales/zh/panel.ftl';
import type { FitCause } from './api';

let language: 'en' | 'zh';
let bundle: FluentBundle;
let formats: Record<'plain' | 'short' | 'percent', Intl.NumberFormat> & {
  ago: Intl.RelativeTimeFormat;
  time: Intl.DateTimeFormat;
  dateAndTime: Intl.DateTimeFormat;
};

export function setLanguage(locale: string) {
  language = /^zh/i.test(locale) ? 'zh' : 'en';
  bundle = new FluentBundle(language, { useIsolating: false });
  const sources = { en: [en, enFiles, enImport, enLog], zh: [zh, zhFiles, zhImport, zhLog] }[
    language
  ];
  for (const source of sources) bundle.addResource(new FluentResource(source));
  formats = {
    plain: new Intl.NumberFormat(language, { maximumFractionDigits: 1 }),
    short: new Intl.NumberFormat(language, { notation: 'compact', maximumSignificantDigits: 3 }),
    percent: new Intl.NumberFormat(language, { style: 'percent' }),
    ago: new Intl.RelativeTimeFormat(language, { numeric: 'auto', style: 'short' }),
    time: new Intl.DateTimeFormat(language, { timeStyle: 'medium' }),
    dateAndTime: new Intl.DateTimeFormat(language, { dateStyle: 'short', timeStyle: 'medium' }),
  };
  document.documentElement.lang = { en: 'en', zh: 'zh-Hans' }[language];
  document.title = t('title');
}

/** `key` is without the `panel-` that sets these strings apart from the engine's. It may hold an API value. */
export function t(key: string, values?: Record<string, FluentVariable>): string {
  return shared(`panel-${key}`, values);
}

/** A string by its whole key, for those that the command line has too. */
export function shared(key: string, values?: Record<string, FluentVariable>): string {
  const pattern = bundle.getMessage(key.replaceAll('_', '-'))?.value;
  return pattern ? bundle.formatPattern(pattern, values) : key;
}

/** Says what is wrong with a file. `defect` is the engine's English, for a kind that has no translation. */
export function formatDefect(defect: string, kind: string | null): string {
  const pattern = bundle.getMessage('file-defect')?.value;
  return pattern ? bundle.formatPattern(pattern, { defect, kind: kind ?? '' }) : defect;
}

/** Says why a copy of an image was sent, in words that complete "since". */
export function formatFitCause({ reason, limit, is_learned }: FitCause): string {
  const why = shared(`log-fit-${reason}`, { pixels: String(limit), size: formatBytes(limit) });
  return is_learned ? shared('log-fit-learned', { why }) : why;
}

export function formatBytes(bytes: number): string {
  const units = ['B', 'KB', 'MB', 'GB', 'TB'];
  let [value, unit] = [bytes, 0];
  for (; Math.abs(value) >= 999.5 && unit < units.length - 1; unit++) value /= 1000;
  return `${formats.plain.format(Math.abs(value) < 100 ? value : Math.round(value))} ${units[unit]}`;
}

export const formatCount = (count: number) => formats.short.format(count);

export const formatPercent = (share: number) => formats.percent.format(share);

export function formatAgo(time: number): string {
  const minutes = Math.floor((Date.now() - time) / 60_000);
  if (minutes < 1) return t('just-now');
  if (minutes < 60) return formats.ago.format(-minutes, 'minute');
  if (minutes < 24 * 60) return formats.ago.format(-Math.floor(minutes / 60), 'hour');
  return formats.ago.format(-Math.floor(minutes / (24 * 60)), 'day');
}

/** The time of day, with the date unless that is today's. */
export function formatTime(time: number): string {
  const isToday = new Date(time).toDateString() === new Date().toDateString();
  return (isToday ? formats.time : formats.dateAndTime).format(time);
}

/** Writes a run of IDs as a range, as in `IMG-001 – IMG-040, PDF-041`. */
export function formatIds(ids: string[]): string {
  const runs: string[][] = [];
  for (const id of ids) {
    const [kind, number] = id.split('-');
    const [lastKind, lastNumber] = runs.at(-1)?.at(-1)?.split('-') ?? [];
    if (kind === lastKind && Number(number) === Number(lastNumber) + 1) runs.at(-1)!.push(id);
    else runs.push([id]);
  }
  return runs.flatMap((run) => (run.length > 2 ? `${run[0]} – ${run.at(-1)}` : run)).join(', ');
}

/** Joins the parts that are there. */
export const dotted = (...parts: (string | null | undefined | false)[]) =>
  parts.filter(Boolean).join(' · ');
