/** What a sandboxed command may reach. All paths are absolute. */
export interface SandboxPlan {
  isolateFiles: boolean;
  isolateNetwork: boolean;
  allowedDomains: string[];
  writable: string[];
  /** Kept read-only although they lie in a writable folder, or visible although they lie in a hidden one. */
  readOnly: string[];
  /** Not visible, but for the `writable` and `readOnly` paths inside them. */
  hidden: string[];
}
