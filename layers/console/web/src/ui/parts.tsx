import { useEffect, useId, useRef, type ReactNode } from "react";

export type Tone = "neutral" | "accent" | "good" | "warn" | "bad";

/** A card with a heading, and controls beside that. With `flush` its content reaches its edges. */
export function Panel(props: { title: string; actions?: ReactNode; flush?: boolean; className?: string; children: ReactNode }) {
  return (
    <section className={`panel ${props.className ?? ""}`} aria-label={props.title}>
      <header>
        <h2>{props.title}</h2>
        {props.actions && <div className="row">{props.actions}</div>}
      </header>
      <div className={props.flush ? "content flush" : "content"}>{props.children}</div>
    </section>
  );
}

export function Badge({ tone = "neutral", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

/** A message that stays in its place. A bad one is read out. */
export function Callout({ tone = "bad", children }: { tone?: Tone; children: ReactNode }) {
  return (
    <div className={`callout ${tone}`} role={tone === "bad" ? "alert" : undefined}>
      {children}
    </div>
  );
}

/** Says why there is nothing to show. */
export function Empty({ children }: { children: ReactNode }) {
  return <p className="empty">{children}</p>;
}

/** Labels the control inside it. */
export function Field({ label, hint, children }: { label: string; hint?: ReactNode; children: ReactNode }) {
  return (
    <label className="field">
      <span>{label}</span>
      {children}
      {hint && <small>{hint}</small>}
    </label>
  );
}

export function ReasonField({ reason, onChange }: { reason: string; onChange: (reason: string) => void }) {
  return (
    <Field label="Reason" hint="For the decision log; it may be left empty.">
      <input maxLength={2000} value={reason} onChange={(event) => onChange(event.target.value)} />
    </Field>
  );
}

export function Switch(props: { label: string; on: boolean; disabled?: boolean; onChange: (on: boolean) => void }) {
  return (
    <button
      type="button"
      role="switch"
      aria-label={props.label}
      aria-checked={props.on}
      disabled={props.disabled}
      onClick={() => props.onChange(!props.on)}
    />
  );
}

/** A modal form, open for as long as it is rendered. Enter submits it, and Escape closes it. */
export function Dialog(props: {
  title: string;
  action: string;
  busy?: boolean;
  onSubmit: () => void;
  onClose: () => void;
  children: ReactNode;
}) {
  const dialog = useRef<HTMLDialogElement>(null);
  const heading = useId();
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => opener?.focus();
  }, []);
  return (
    <dialog ref={dialog} aria-labelledby={heading} onClose={props.onClose}>
      <form
        className="stack"
        onSubmit={(event) => {
          event.preventDefault();
          if (!props.busy) props.onSubmit();
        }}
      >
        <h2 id={heading}>{props.title}</h2>
        {props.children}
        <div className="row end">
          <button type="button" onClick={props.onClose}>
            Cancel
          </button>
          <button className="primary" aria-disabled={props.busy}>
            {props.action}
          </button>
        </div>
      </form>
    </dialog>
  );
}
