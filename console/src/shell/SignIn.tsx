import { hasToken, keepToken } from "../api/client";
import { queries } from "../api/queries";
import { field } from "../ui/Dialog";
import { Notice } from "../ui/Status";
import logo from "./logo.svg";

/** Forgets all that was loaded with the token before. */
export function changeToken(token: string | null) {
  keepToken(token);
  void queries.resetQueries();
}

export const SignIn = ({ isForLookups }: { isForLookups: boolean }) => (
  <main className="sign-in">
    <title>Sign in · Freshet</title>
    <form
      className="card stack"
      onSubmit={(event) => {
        event.preventDefault();
        changeToken(field(new FormData(event.currentTarget), "token"));
      }}
    >
      <img src={logo} alt="" width={36} height={36} />
      <h1>Sign in to Freshet</h1>
      <label className="field">
        Token
        <input name="token" type="password" autoComplete="current-password" required autoFocus />
      </label>
      {hasToken() && (
        <Notice tone="bad">
          {isForLookups ? "That token can only read lookups." : "The server does not know that token."}
        </Notice>
      )}
      <button className="primary">Sign in</button>
      <p className="note">With a read token you can look. With an admin token you can also make changes.</p>
    </form>
  </main>
);
