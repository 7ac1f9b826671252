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
  summary?: string;
  children: ComponentChildren;
}

export function Section({ title, summary, children }: SectionProps) {
  return (
    <details class="section" aria-label={title} open>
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
