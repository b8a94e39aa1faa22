// Line icons on a 16-unit grid. They are decoration: whatever holds one names itself.

const PATHS = {
  alert: 'M8 2.2 14.3 13.3H1.7ZM8 6.5v3M8 11.4v.1',
  check: 'm3.5 8.5 3 3 6-6.5',
  close: 'm4 4 8 8m0-8-8 8',
  compare: 'M2 3h12v10H2ZM8 3v10',
  copy: 'M5.5 5.5h8v8h-8ZM10.5 3.2v-.7h-8v8h.7',
  dash: 'M4 8h8',
  document: 'M3.5 1.8h6l3 3v9.4h-9ZM9.2 2v3.2h3.2M5.8 8.5h4.4M5.8 11h4.4',
  down: 'm4 6 4 4 4-4',
  edit: 'm2.5 13.5.7-3.2 7.8-7.8 2.5 2.5-7.8 7.8Z',
  fetched:
    'M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8ZM6.3 8a1.7 1.7 0 1 0 3.4 0 1.7 1.7 0 1 0-3.4 0',
  fitted: 'M13.5 2.5l-4 4m0-3.3v3.3h3.3M2.5 13.5l4-4m0 3.3V9.5H3.2',
  history: 'M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 4.8V8l2.2 1.4',
  image: 'M2 3h12v10H2Zm0 8.5 3.5-3.5 3.5 3.5 2-2 3 3M10.7 6v.1',
  info: 'M2 8a6 6 0 1 0 12 0A6 6 0 1 0 2 8M8 7.5V11M8 5.2v.1',
  left: 'm10 3.5-4.5 4.5 4.5 4.5',
  link: 'm6.5 9.5 3-3M7 4.5l1-1a3.2 3.2 0 0 1 4.5 4.5l-1 1M9 11.5l-1 1A3.2 3.2 0 0 1 3.5 8l1-1',
  lock: 'M3.5 7.5h9v6h-9ZM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5',
  menu: 'M2.5 4h11M2.5 8h11M2.5 12h11',
  pause: 'M5.5 3v10M10.5 3v10',
  pin: 'M5.5 2h5l-.5 4.2 2.3 2.6v.9H3.7v-.9L6 6.2ZM8 9.7v4.5',
  plus: 'M4 8h8M8 4v8',
  project: 'M1.8 3.2h4.4l1.5 1.8h6.5v7.8H1.8Z',
  right: 'm6 3.5 4.5 4.5L6 12.5',
  save: 'M8 2.5v8m-3.2-3L8 10.7l3.2-3.2M3 13.5h10',
  search: 'M2.5 7a4.5 4.5 0 1 0 9 0 4.5 4.5 0 1 0-9 0m7.8 3.3 3.4 3.4',
  send: 'M2.5 8h10M8.8 4l4 4-4 4',
  setup:
    'M2 5h6m3.5 0H14M2 11h2.5M8 11h6M8 5a1.75 1.75 0 1 0 3.5 0A1.75 1.75 0 1 0 8 5M4.5 11A1.75 1.75 0 1 0 8 11a1.75 1.75 0 1 0-3.5 0',
  stack: 'M2.5 6h11v7.5h-11ZM4.2 3.2h7.6',
  star: 'm8 1.8 1.9 4 4.4.6-3.2 3 .8 4.4L8 11.7l-3.9 2.1.8-4.4-3.2-3 4.4-.6Z',
  trash: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  up: 'm4 10 4-4 4 4',
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" data-icon={name} viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
