import type { VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { Message, Notice } from '../states.js';

interface TokenFormProps {
  wasRefused: boolean;
  onToken(token: string): void;
}

export function TokenForm({ wasRefused, onToken }: TokenFormProps): VNode {
  const input = useRef<HTMLInputElement>(null);
  useEffect(() => input.current?.focus(), []);
  function submit(event: Event): void {
    event.preventDefault();
    onToken(input.current?.value.trim() ?? '');
  }
  return (
    <Message title="This volstate needs its token">
      <form class="page-stack" onSubmit={submit}>
        {wasRefused && (
          <Notice tone="critical" label="Refused" role="alert">
            The server did not accept that token.
          </Notice>
        )}
        <p>
          It is the server's <code>http.token</code>, or <code>VOLSTATE_HTTP_TOKEN</code>. The page
          keeps it until this tab closes.
        </p>
        <input
          ref={input}
          type="password"
          aria-label="Token"
          placeholder="Token"
          autocomplete="off"
          required
          pattern="[ -~]+"
          title="Letters, digits and ASCII punctuation"
        />
        <button type="submit" class="primary">
          Continue
        </button>
      </form>
    </Message>
  );
}
