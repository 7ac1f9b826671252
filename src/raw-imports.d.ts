/** The text of a file, embedded at build time. */
declare module "*?raw" {
  const text: string;
  export default text;
}
