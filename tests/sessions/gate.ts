/** A promise that the test settles, and a note of whether anything has come to wait on it. */
export function gate() {
  let open!: () => void;
  const opened = new Promise<void>((resolve) => (open = resolve));
  const it = {
    open,
    reached: false,
    wait() {
      it.reached = true;
      return opened;
    },
  };
  return it;
}
