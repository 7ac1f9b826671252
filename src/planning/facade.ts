import type { Surroundings } from "../objective/host.ts";
import type { Lane } from "../protocol/engine.ts";
import type { Plans } from "../protocol/planning.ts";

const loadPlans = () => import("./plans.ts");

export function openPlans(surroundings: Surroundings): Plans {
  return {
    read: async (path, text) => (await loadPlans()).read(surroundings, path, text),
    review: async (path, request = {}) => (await loadPlans()).review(surroundings, path, request),
    draft: async (idea, request = {}) => (await loadPlans()).draft(surroundings, idea, request),
    rework: async (path, feedback, request = {}) =>
      (await loadPlans()).rework(surroundings, path, feedback, request),
    async questions(path) {
      const { questionsOf, savedPlan } = await import("./reviews.ts");
      return questionsOf(savedPlan(path));
    },
    hasPlannotator: async () => (await import("./plannotator.ts")).findPlannotator() !== undefined,
    annotate: async (id, request = {}) =>
      (await import("./plannotator.ts")).annotate(surroundings.repository, id, request),
    decisionOn: async (id) => (await import("./reviews.ts")).decisionOnReview(surroundings.repository, id),
    decide: async (id, decision) => (await loadPlans()).decide(surroundings, id, decision),
  };
}

/** The same lane, where starting a plan decides its review and editing one saves a new file. */
export function withPlans(surroundings: Surroundings, lane: Lane): Lane {
  return {
    ...lane,
    async start(request, driving = {}) {
      if (!("plan" in request)) return lane.start(request, driving);
      return (await loadPlans()).startPlanRun(surroundings, lane.name, request, driving);
    },
    async steer(command) {
      if (command.type !== "edit" || !lane.status()?.isPlan) return lane.steer(command);
      await (await loadPlans()).editPlanRun(surroundings, lane.name, command.objective);
      return lane.status();
    },
  };
}
