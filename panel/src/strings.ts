// The strings of locales/*/panel.ftl, and figures as each language writes them.

import { FluentBundle, FluentResource, type FluentVariable } from '@fluent/bundle';
import enFiles from '../../locales/en/files.ftl';
import en from '../../locales/en/panel.ftl';
import zhFiles from '../../locales/zh/files.ftl';
import zh from '../../locales/zh/panel.ftl';

let language: 'en' | 'zh';
let bundle: FluentBundle;
let formats: Record<'plain' | 'short' | 'percent', Intl.NumberFormat> & {
  ago: Intl.RelativeTimeFormat;
};

export function setLanguage(locale: string) {
  language = /^zh/i.test(locale) ? 'zh' : 'en';
  bundle = new FluentBundle(language, { useIsolating: false });
  bundle.addResource(new FluentResource({ en, zh }[language]));
  bundle.addResource(new FluentResource({ en: enFiles, zh: zhFiles }[language]));
  formats = {
    plain: new Intl.NumberFormat(language, { maximumFractionDigits: 1 }),
    short: new Intl.NumberFormat(language, { notation: 'compact', maximumSignificantDigits: 3 }),
    percent: new Intl.NumberFormat(language, { style: 'percent' }),
    ago: new Intl.RelativeTimeFormat(language, { numeric: 'auto', style: 'short' }),
  };
  document.documentElement.lang = { en: 'en', zh: 'zh-Hans' }[language];
  document.title = t('title');
}

/** `key` is without the `panel-` that sets these strings apart from the engine's. It may hold an API value. */
export function t(key: string, values?: Record<string, FluentVariable>): string {
  const pattern = bundle.getMessage(`panel-${key.replaceAll('_', '-')}`)?.value;
  return pattern ? bundle.formatPattern(pattern, values) : key;
}

/** Says what is wrong with a file. `defect` is the engine's English, for a kind that has no translation. */
export function formatDefect(defect: string, kind: string | null): string {
  const pattern = bundle.getMessage('file-defect')?.value;
  return pattern ? bundle.formatPattern(pattern, { defect, kind: kind ?? '' }) : defect;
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

/** Joins the parts that are there. */
export const dotted = (...parts: (string | null | undefined | false)[]) =>
  parts.filter(Boolean).join(' · ');
