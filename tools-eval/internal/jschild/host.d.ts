// What engine.go gives prelude.js, which then hides it from cells.

declare function hostPrint(text: string): void;
declare function hostCall(id: number, tool: string, input: string): void;
/** Returns the JSON of [result, data]. */
declare function hostHelp(topic: string): string;
/** Returns Unix milliseconds. */
declare function hostNow(): number;

// The engine has these, and TypeScript's library does not yet.

interface Uint8ArrayConstructor {
  fromBase64(text: string): Uint8Array;
}
interface Uint8Array {
  toBase64(): string;
}
