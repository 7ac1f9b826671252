import type { ComponentChildren } from "preact";

export type Tone = "good" | "bad" | "attention" | "busy" | "quiet";

/** How a state is drawn. Colour never stands alone: each has an icon and a word too. */
export interface Look {
  icon: string;
  tone: Tone;
  label: string;
}

export function Icon({ icon, tone, label }: { icon: string; tone?: Tone; label?: string }) {
  const classes = `codicon codicon-${icon} ${tone ?? ""}`;
  return label ? (
    <span class={classes} role="img" aria-label={label} title={label} />
  ) : (
    <span class={classes} aria-hidden="true" />
  );
}

interface SectionProps {
  title: string;
  summary?: ComponentChildren;
  folded?: boolean;
  children: ComponentChildren;
}

export function Section({ title, summary, folded, children }: SectionProps) {
  return (
    <details class="section" aria-label={title} open={!folded}>
      <summary>
        <Icon icon="chevron-right" />
        <h2>{title}</h2>
        <span class="quiet">{summary}</span>
      </summary>
      {children}
    </details>
  );
}

/** A list entry with its icon in the margin. */
export function Row({ icon, children }: { icon: ComponentChildren; children: ComponentChildren }) {
  return (
    <li class="row">
      {icon}
      <div>{children}</div>
    </li>
  );
}

/** A row that opens. What it holds is set in under its text. */
export function FoldedRow({
  icon,
  head,
  children,
}: {
  icon: ComponentChildren;
  head: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <li>
      <details class="folded-row">
        <summary class="row">
          {icon}
          <div>{head}</div>
          <Icon icon="chevron-right" tone="quiet" />
        </summary>
        <div>{children}</div>
      </details>
    </li>
  );
}

/** A line that opens on more. */
export function Fold({ title, children }: { title: string; children: ComponentChildren }) {
  return (
    <details class="fold">
      <summary>
        <span>{title}</span>
        <Icon icon="chevron-right" />
      </summary>
      {children}
    </details>
  );
}

/** It can scroll, so the keyboard must be able to reach it. */
export function Block({ text }: { text: string }) {
  // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrolling region needs the focus
  return <pre tabIndex={0}>{text}</pre>;
}

interface ActionProps {
  /** Each click of a quick series counts, as in turning pages. */
  repeats?: boolean;
  onClick(): void;
  children: ComponentChildren;
}

/** Looks like a link. A page has no real ones, so that no text can become one. */
export function Action({ repeats, onClick, children }: ActionProps) {
  return (
    <button type="button" class="action" data-repeats={repeats} onClick={onClick}>
      {children}
    </button>
  );
}

export function IconButton({ icon, label, onClick }: { icon: string; label: string; onClick(): void }) {
  return (
    <button type="button" class="icon-button" aria-label={label} title={label} onClick={onClick}>
      <Icon icon={icon} />
    </button>
  );
}

/** Sets `quoted` spans in the code font. Nothing else in the text means anything. */
export function Words({ text }: { text: string }) {
  return (
    <>
      {text
        .split(/(?<!`)`([^`\n]+)`(?!`)/)
        .map((part, index) => (index % 2 ? <code key={index}>{part}</code> : part))}
    </>
  );
}

export function plural(count: number, noun: string): string {
  return `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;
}
