import type { Diagnosis } from "../../protocol/doctor.ts";
import { AssayError } from "../../protocol/errors.ts";

export const ok = (name: string, message: string): Diagnosis => ({ name, state: "ok", message, fix: null });

export function note(name: string, message: string, fix: string | null = null): Diagnosis {
  return { name, state: "note", message, fix };
}

export function broken(name: string, message: string, fix: string | null = null): Diagnosis {
  return { name, state: "broken", message, fix };
}

/** What the Owner can put right becomes a value, so that the other tests go on. */
export async function attempt<T>(work: () => T | Promise<T>): Promise<T | AssayError> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof AssayError) return error;
    throw error;
  }
}

export function failed(name: string, { message, nextStep }: AssayError): Diagnosis {
  return broken(name, message, nextStep);
}
