import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

export type Schemas = components["schemas"];
export type Flow = Schemas["Flow"];

const TOKEN = "freshet.token";

export function keepToken(token: string | null) {
  if (token === null) localStorage.removeItem(TOKEN);
  else localStorage.setItem(TOKEN, token);
}

export const hasToken = () => localStorage.getItem(TOKEN) !== null;

/** One that changes something has the parameter `by`, which names the console in the log of operations. */
class NamedRequest extends Request {
  constructor(path: RequestInfo | URL, options?: RequestInit) {
    const url = new URL(path instanceof Request ? path.url : path, location.href);
    const triesDraft = /\/flows\/[^/]+\/definition\//.test(url.pathname);
    if (options?.method !== "GET" && !triesDraft) url.searchParams.set("by", "the console");
    super(url, options);
  }
}

export const api = createClient<paths>({ Request: NamedRequest });
api.use({
  onRequest({ request }) {
    const token = localStorage.getItem(TOKEN);
    if (token) request.headers.set("Authorization", `Bearer ${toLatin1(token)}`);
  },
});

/** A header takes bytes, not characters. */
const toLatin1 = (text: string) => String.fromCharCode(...new TextEncoder().encode(text));

/** The server answered, and said no. */
export class Refusal extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

interface Reply<T> {
  data?: T;
  error?: { error: string | null };
  response: Response;
}

export async function answer<T>(request: Promise<Reply<T>>): Promise<T> {
  const { data, error, response } = await request.catch(() => {
    throw new Error("The server cannot be reached.");
  });
  if (data === undefined) throw new Refusal(error?.error ?? `The server answered ${response.status}.`, response.status);
  return data;
}

/** A number kept as its text in the JSON, which JSON.stringify writes out unchanged. */
interface ExactNumber {
  rawJSON: string;
}

const exactJson = JSON as JSON & { rawJSON?: (text: string) => ExactNumber };

/** For users' rows. A number that JavaScript would change, such as a long above 2^53, is kept as it was written. */
export async function exactAnswer<T>(request: Promise<Reply<string>>): Promise<T> {
  const exact = (_key: string, value: unknown, context?: { source?: string }) =>
    typeof value === "number" && context?.source && context.source !== String(value)
      ? (exactJson.rawJSON?.(context.source) ?? context.source)
      : value;
  return JSON.parse(await answer(request), exact) as T;
}

/** The parameters of a route under /flows/{flow}. */
export const ofFlow = (flow: string) => ({ params: { path: { flow } } });

/** The route of a flow's YAML. The routes that try a draft of it are below it. */
export const DEFINITION = "/api/v1/flows/{flow}/definition";
