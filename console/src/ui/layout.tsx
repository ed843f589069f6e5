import type { UseQueryResult } from "@tanstack/react-query";
import { useEffect, useId, type ReactNode } from "react";
import { Link } from "wouter";
import { Refusal } from "../api/client";
import { MISSING, moment } from "../format";
import { Failure } from "./Status";

interface PageProps {
  title: string;
  parent?: [name: string, link: string];
  beside?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Page({ title, parent, beside, actions, children }: PageProps) {
  useEffect(() => {
    scrollTo(0, 0);
  }, [title]);
  return (
    <>
      <title>{`${title} · Freshet`}</title>
      <header className="page-head">
        <div className="row">
          {parent && (
            <Link className="crumb" href={parent[1]}>
              {parent[0]}
            </Link>
          )}
          <h1>{title}</h1>
          {beside}
        </div>
        <div className="row">{actions}</div>
      </header>
      <div className="page stack">{children}</div>
    </>
  );
}

interface CardProps {
  title: string;
  note?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

export function Card({ title, note, actions, children }: CardProps) {
  const id = useId();
  return (
    <section className="card" aria-labelledby={id}>
      <header>
        <h2 id={id}>{title}</h2>
        <span className="note">{note}</span>
        {actions && <div className="row">{actions}</div>}
      </header>
      {children}
    </section>
  );
}

export const Empty = ({ children }: { children: ReactNode }) => <div className="empty">{children}</div>;

/** What was last loaded stays while the server is out of reach. */
export function Loaded<T>({ query, children }: { query: UseQueryResult<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined && !(query.error instanceof Refusal)) return children(query.data);
  return query.error ? <Failure error={query.error} /> : <div className="loading" role="status" aria-label="Loading" />;
}

type Pairs = Record<string, ReactNode>;

const pairs = (items: Pairs) =>
  Object.entries(items).map(
    ([name, value]) =>
      value !== false && (
        <div key={name}>
          <dt>{name}</dt>
          <dd>{value ?? MISSING}</dd>
        </div>
      ),
  );

/** A value of `false` leaves its line out, here and in Facts. */
export const Stats = ({ items }: { items: Pairs }) => <dl className="stats">{pairs(items)}</dl>;
export const Facts = ({ items }: { items: Pairs }) => <dl className="facts">{pairs(items)}</dl>;

export const When = ({ time }: { time: string | null }) =>
  time === null ? (
    MISSING
  ) : (
    <time dateTime={time} title={time}>
      {moment(time)}
    </time>
  );

export const Links = ({ names, link }: { names: string[]; link: (name: string) => string }) =>
  names.length === 0 ? (
    <span className="note">None</span>
  ) : (
    <span className="links">
      {names.map((name) => (
        <Link key={name} href={link(name)}>
          {name}
        </Link>
      ))}
    </span>
  );
