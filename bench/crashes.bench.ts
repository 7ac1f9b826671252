// Kills real runs of the CLI at random moments, and resumes them. Usage: npm run bench -- crashes [count] [seed]
import { Dice } from "../test/objective/simulation/dice.ts";
import { crashSite, type Kill, phases, pursueAndKill } from "../test/support/crashes.ts";
import { isolateEnvironment, removeScratch } from "../test/support/scratch.ts";

const [count = 200, firstSeed = 1] = process.argv.slice(2).map(Number);
/** About how long each phase lasts. */
const spansMs: Record<string, number> = {
  "start-up": 900,
  setup: 500,
  turn: 900,
  checks: 700,
  worktree: 120,
};
const shortSpanMs = 60;

const tally = Object.fromEntries(phases.map((phase) => [phase, { alone: 0, group: 0 }]));
let kills = 0;

/** A seed fixes where each kill aims. Where it lands also depends on the machine's speed. */
function planKills(dice: Dice): Kill[] {
  return phases.flatMap((phase) =>
    Array.from({ length: dice.pick(phase === "turn" ? [1, 2, 3] : [0, 1, 1, 2]) }, () => ({
      phase,
      afterMs: dice.below(spansMs[phase] ?? shortSpanMs),
      group: dice.chance(50),
    })),
  );
}

async function faultsOf(seed: number): Promise<string[]> {
  const site = await crashSite();
  const killsBefore = kills;
  try {
    for (const kill of planKills(new Dice(seed)).slice(0, count - kills)) {
      const phase = await pursueAndKill(site, kill);
      if (phase === null) break;
      kills += 1;
      tally[phase][kill.group ? "group" : "alone"] += 1;
      const faults = site.faults();
      if (faults.length > 0) return faults.map((fault) => `after a kill in ${phase}: ${fault}`);
      if (site.read()?.status === "complete") break;
    }
    if (site.read()?.status !== "complete") await site.pursue();
    return site.faultsAtEnd(kills - killsBefore);
  } catch (error) {
    return [String(error)];
  } finally {
    site.model.close();
    for (const pid of site.processes()) process.kill(Number(pid), "SIGKILL");
  }
}

isolateEnvironment();
let runs = 0;
let failed = 0;
try {
  for (; kills < count && failed < 10; runs++) {
    const seed = firstSeed + runs;
    const faults = await faultsOf(seed);
    if (faults.length > 0) failed += 1;
    for (const fault of faults) console.log(`Seed ${seed}: ${fault}`);
    console.error(`${kills} of ${count} kills`);
  }
} finally {
  removeScratch();
}
console.table(tally);
console.log(`${kills} kills in ${runs} runs with a scripted model. ${failed} runs failed.`);
process.exitCode = failed > 0 ? 1 : 0;
