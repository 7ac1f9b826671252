import { costText } from "../../src/protocol/numbers.ts";
import type { RunView } from "../../src/protocol/run.ts";
import type { ContextView } from "../../src/protocol/usage.ts";
import { plural, Section } from "../parts.tsx";

const compactFormat = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
export const compact = (count: number) => compactFormat.format(count);

/** From this share of a limit, a meter or a bar asks for attention. */
const nearLimit = 0.85;
const leastSlots = 20;

export function Usage({ run: { usage, budget, context, activeMs, model, sandbox } }: { run: RunView }) {
  const facts = [
    model,
    usage.estimated && "partly estimated",
    usage.selfReported && "self-reported",
    !sandbox && "no sandbox",
  ];
  const shares = Object.entries({
    agent: usage.executorTokens,
    evaluator: usage.evaluatorTokens,
    Challenger: usage.challengerTokens,
  }).flatMap(([role, tokens]) => (tokens > 0 ? `${role} ${compact(tokens)}` : []));
  const summary = [costText(usage), plural(usage.requests, "request")];
  return (
    <Section title="Usage" summary={summary.filter(Boolean).join(" · ")}>
      <div class="stack small">
        <dl class="meters">
          <Meter name="Tokens" used={usage.tokens} limit={budget.tokens} />
          {budget.requests !== null && (
            <Meter name="Requests" used={usage.requests} limit={budget.requests} />
          )}
          <Meter name="Peak context" used={usage.peakContext} limit={context.limit?.tokens ?? null} />
          <Figure name="Cost" value={costText(usage, budget.costUsd) ?? "no known price"} />
          <Figure name="Working time" value={duration(activeMs)} />
        </dl>
        {shares.length > 1 && <p class="quiet">Tokens by role: {shares.join(", ")}</p>}
        {context.requests.length > 1 && <ContextChart {...context} />}
        <p class="quiet">{facts.filter(Boolean).join(" · ")}</p>
      </div>
    </Section>
  );
}

function Figure({ name, value }: { name: string; value: string }) {
  return (
    <div>
      <dt class="quiet">{name}</dt>
      <dd>{value}</dd>
    </div>
  );
}

function Meter({ name, used, limit }: { name: string; used: number; limit: number | null }) {
  if (limit === null) return <Figure name={name} value={compact(used)} />;
  return (
    <div title={`${used.toLocaleString()} of ${limit.toLocaleString()}`}>
      <dt class="quiet">{name}</dt>
      <dd>
        {compact(used)} <span class="quiet">of {compact(limit)}</span>
        <meter
          class={used >= limit * nearLimit ? "attention" : "busy"}
          aria-label={name}
          value={used}
          max={limit}
        />
      </dd>
    </div>
  );
}

/** One bar a request, newest on the right, under a line at the limit. */
function ContextChart({ requests, limit }: ContextView) {
  const largest = Math.max(...requests);
  const top = Math.max(largest, limit?.tokens ?? 0);
  const bound = limit && `${limit.kind} ${compact(limit.tokens)}`;
  const description = `The last ${requests.length} requests, at most ${compact(largest)} tokens. ${bound ?? "No limit is known"}`;
  const line = limit && `${100 * (1 - limit.tokens / top)}%`;
  const slot = 100 / Math.max(requests.length, leastSlots);
  return (
    <figure class="chart">
      <figcaption class="spread quiet">
        <span>Context per request</span>
        <span>{bound ?? `at most ${compact(largest)}`}</span>
      </figcaption>
      <svg role="img" aria-label={description}>
        {requests.map((tokens, index) => (
          <rect
            key={index}
            class={limit && tokens >= limit.tokens * nearLimit ? "attention" : "busy"}
            x={`${index * slot}%`}
            width={`${slot * 0.75}%`}
            y={`${100 * (1 - tokens / top)}%`}
            height={`${(100 * tokens) / top}%`}
          >
            <title>{plural(tokens, "token")}</title>
          </rect>
        ))}
        {line && <line x1="0" x2="100%" y1={line} y2={line} />}
      </svg>
    </figure>
  );
}

function duration(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) return `${seconds} s`;
  return minutes < 60
    ? `${minutes} min ${seconds % 60} s`
    : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
