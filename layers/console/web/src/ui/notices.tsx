import { store } from "./store";

const shownFor = { good: 4000, bad: 15000 };
const notices = store<{ id: number; text: string; tone: keyof typeof shownFor }[]>([]);
let count = 0;

const dismiss = (id: number) => notices.set(notices.get().filter((notice) => notice.id !== id));

/** Tells, for a while, how something went. */
export function notify(text: string, tone: keyof typeof shownFor = "good") {
  const id = ++count;
  notices.set([...notices.get().slice(-2), { id, text, tone }]);
  setTimeout(() => dismiss(id), shownFor[tone]);
}

export function Notices() {
  return (
    <div className="notices" role="status">
      {notices.useValue().map(({ id, text, tone }) => (
        <div key={id} className={`notice ${tone}`}>
          <span>{text}</span>
          <button className="quiet" aria-label="Dismiss" onClick={() => dismiss(id)}>
            ×
          </button>
        </div>
      ))}
    </div>
  );
}
