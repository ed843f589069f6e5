import type { Flow } from "./api/client";

/** A flow has no id until it has made its table. */
export const flowLink = (flow: Pick<Flow, "id" | "name"> | string, tab = "") =>
  `/flows/${encodeURIComponent(typeof flow === "string" ? flow : (flow.id ?? flow.name))}${tab && `/${tab}`}`;

/** The flow's page, with the dialog that asks whether to run that command. */
export const commandLink = (flow: string, command: string) => `${flowLink(flow)}?do=${command}`;

export const tableLink = (name: string) => `/tables/${encodeURIComponent(name)}`;
export const clusterLink = (name: string) => `/clusters/${encodeURIComponent(name)}`;
export const connectionLink = (name: string) => `/connections/${encodeURIComponent(name)}`;
export const sqlLink = (sql: string) => `/sql?${new URLSearchParams({ q: sql }).toString()}`;

/** The name in one part of a path. The router has applied decodeURI, which leaves these escapes in place. */
export const fromLink = (part: string) => part.replace(/%(2[346BCF]|3[ABDF]|40)/gi, decodeURIComponent);
