import { cancelled, type Failure, type Model, type ModelRequest, type Reply } from "../model.ts";
import type { Endpoint } from "../providers.ts";
import { Exchange } from "./exchange.ts";
import { toFailure } from "./failure.ts";
import { toSdkCall } from "./prompt.ts";
import { readReply } from "./reply.ts";
import { rootCause, Trouble, troubleInStream } from "./trouble.ts";
import { loadWire } from "./wires.ts";

export function httpModel(endpoint: Endpoint, contextWindow: number): Model {
  return {
    provider: endpoint.provider.id,
    name: endpoint.name,
    contextWindow,
    send: (request) => send(endpoint, request),
  };
}

async function send(endpoint: Endpoint, request: ModelRequest): Promise<Reply | Failure> {
  const wire = await loadWire(endpoint);
  if (request.signal.aborted) return cancelled;
  const author = `${endpoint.provider.id}/${endpoint.name}`;
  const call = toSdkCall(request, wire, author);
  const exchange = new Exchange(request.signal, endpoint.idleTimeoutMs);
  try {
    const { stream } = await wire.connect(exchange.fetch).doStream(call);
    return await readReply(stream, request.messages, author);
  } catch (error) {
    if (request.signal.aborted) return { ...cancelled, httpStatus: exchange.status };
    return toFailure(diagnose(error, exchange), endpoint, exchange.status);
  } finally {
    exchange.close();
  }
}

function diagnose(error: unknown, exchange: Exchange): Trouble {
  if (exchange.silence) return exchange.silence;
  if (error instanceof Trouble) return error;
  // With no response yet, it is the SDK that would not write the request.
  return exchange.status === null ? new Trouble("bad_request", rootCause(error)) : troubleInStream(error);
}
