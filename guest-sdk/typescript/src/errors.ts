import type { Denial, Error as HostError } from "chattree:plugin/types@1.1.0";

export type ErrorCode = HostError["tag"];

/**
 * What the host throws. A tool may throw one too, and its user then sees only the message.
 *
 * Let one with the code `permission-denied` through, and the user is offered the grant.
 */
export class PluginError extends Error {
  override name = "PluginError";
  readonly code: ErrorCode;
  /** What was missing, for `permission-denied`. */
  readonly denial: Denial | undefined;

  constructor(message: string, code: ErrorCode = "failed", denial?: Denial) {
    super(message);
    // The web's name for it, which libraries look for.
    if (code === "timeout") this.name = "TimeoutError";
    this.code = code;
    this.denial = denial;
  }

  static fromHost(error: HostError): PluginError {
    if (error.tag !== "permission-denied") return new PluginError(error.val, error.tag);
    const { action, missingCapabilities } = error.val;
    return new PluginError(
      `${action} needs ${missingCapabilities.join(", ")}`,
      error.tag,
      error.val,
    );
  }
}
