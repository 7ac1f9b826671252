import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { scratchFolder, writeFiles } from "./scratch.ts";

interface PullRequest {
  id: string;
  number: number;
  url: string;
  state: string;
  isDraft: boolean;
  isCrossRepository: boolean;
  headRefName: string;
  baseRefName: string;
  title: string;
  body: string;
}

interface Call extends Partial<PullRequest> {
  query?: string;
  variables?: { input?: Partial<PullRequest> & { draft?: boolean; pullRequestId?: string } };
  base?: string;
}

const host = "github.test";
const token = "made-up";

/** As much of GitHub's API as `gh pr` needs, on a local socket, for the repository acme/sum. */
export async function githubMock({ retiredProjects = false } = {}) {
  const pullRequests: PullRequest[] = [];
  const repository = {
    id: "R1",
    name: "sum",
    owner: { login: "acme" },
    viewerPermission: "WRITE",
    defaultBranchRef: { name: "main" },
  };

  function graphql({ query = "", variables: { input = {} } = {} }: Call): object {
    const { draft = false, pullRequestId, ...fields } = input;
    const named = pullRequests.find(({ id }) => id === pullRequestId) ?? {};
    if (query.includes("createPullRequest")) {
      const number = pullRequests.length + 1;
      const made = { id: `PR${number}`, url: `https://${host}/acme/sum/pull/${number}` };
      pullRequests.push({ ...(fields as PullRequest), ...made, number, state: "OPEN", isDraft: draft });
      return { data: { createPullRequest: { pullRequest: made } } };
    }
    if (query.includes("updatePullRequest")) Object.assign(named, fields);
    else if (query.includes("markPullRequestReadyForReview")) Object.assign(named, { isDraft: false });
    else if (query.includes("convertPullRequestToDraft")) Object.assign(named, { isDraft: true });
    else if (retiredProjects && query.includes("projectCards"))
      return { errors: [{ message: "Projects (classic) is being deprecated" }] };
    else if (query.includes("PullRequestProjectItems")) return { data: {} };
    else if (query.includes("pullRequests("))
      return { data: { repository: { pullRequests: { nodes: pullRequests } } } };
    else if (query.includes("pullRequest("))
      return { data: { repository: { pullRequest: pullRequests[0] } } };
    else if (query.includes("repository(")) return { data: { repository } };
    else if (!query.includes("__type")) return { errors: [{ message: `Unexpected: ${query}` }] };
    return { data: {} };
  }

  const server = createServer(async (request, response) => {
    const call = (await json(request).catch(() => ({}))) as Call;
    const reply = (status: number, body: object) =>
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    if (request.headers.authorization !== `token ${token}`) return reply(401, { message: "Bad credentials" });
    if (request.url?.endsWith("/graphql")) return reply(200, graphql(call));
    if (!retiredProjects || request.method !== "PATCH" || !request.url?.endsWith("/repos/acme/sum/pulls/1"))
      return reply(404, {});
    return reply(
      200,
      Object.assign(pullRequests[0] ?? {}, { body: call.body }, call.title && { title: call.title }),
    );
  });
  const config = scratchFolder("gh");
  const socket = join(config, "s");
  writeFiles(config, { "config.yml": `http_unix_socket: ${JSON.stringify(socket)}\n` });
  await new Promise<void>((resolve) => server.listen(socket, resolve));
  onTestFinished(() => void server.close());
  return {
    pullRequests,
    url: `https://${host}/acme/sum`,
    /** Sends every request of gh to the mock, with none of this machine's logins. */
    env: {
      GH_CONFIG_DIR: config,
      GH_HOST: host,
      GH_ENTERPRISE_TOKEN: token,
      GH_NO_UPDATE_NOTIFIER: "1",
    },
  };
}
