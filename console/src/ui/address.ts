import { useSearchParams } from "wouter";

/**
 * State in the address's query string. `keep` replaces the values of one key, leaves out empty ones, and adds no entry
 * to the browser's history.
 */
export function useAddressState() {
  const [search, setSearch] = useSearchParams();
  function keep(key: string, values: (string | null)[]) {
    const next = new URLSearchParams(search);
    next.delete(key);
    for (const value of values) if (value) next.append(key, value);
    setSearch(next, { replace: true });
  }
  return [search, keep] as const;
}
