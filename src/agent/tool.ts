import * as z from "zod";
import type { ToolDefinition } from "../model/model.ts";
import { parseJson } from "../platform/jsonl.ts";

/** A finished call of a tool that reads or changes the worktree. */
export interface ToolRecord {
  name: string;
  /** The call in one line, such as the command or the path. */
  summary: string;
  result: string;
  ok: boolean;
  /** Only what Assay ran itself can be evidence. */
  ranByAssay: boolean;
  /** When the command began that the result comes from, where that was before the call. */
  since?: number;
}

export interface ToolResult<End = never> {
  ok: boolean;
  /** Goes back to the model. */
  text: string;
  /** Set when the call ends the turn. */
  end?: End;
  /** Where the record of the call differs from the usual. */
  record?: Partial<Pick<ToolRecord, "name" | "since">>;
}

export interface Tool<Context, End = never> extends ToolDefinition {
  /** Takes the input as the model sent it. */
  run(input: unknown, context: Context): Promise<ToolResult<End>>;
}

export const succeeded = (text: string): ToolResult => ({ ok: true, text });
export const failed = (text: string): ToolResult => ({ ok: false, text });

/** One schema both describes a tool to the model and checks what the model sends. */
export function defineTool<Schema extends z.ZodObject, Context, End = never>(tool: {
  name: string;
  description: string;
  input: Schema;
  run(input: z.output<Schema>, context: Context): ToolResult<End> | Promise<ToolResult<End>>;
}): Tool<Context, End> {
  const { name, description, input } = tool;
  const { $schema: _, ...inputSchema } = z.toJSONSchema(input, {
    override: ({ jsonSchema }) => {
      delete jsonSchema.additionalProperties;
    },
  });
  return {
    name,
    description,
    inputSchema,
    async run(sent, context) {
      const parsed = input.safeParse(fieldsOf(sent));
      if (parsed.success) return tool.run(parsed.data, context);
      const faults = parsed.error.issues.slice(0, 5).map(({ path, message }) => {
        return path.length > 0 ? `${path.join(".")}: ${message}` : "The input is not a JSON object";
      });
      const fields = Object.keys(input.shape).join(", ");
      return failed(`${faults.join(". ")}. Call ${name} again with a JSON object of: ${fields}.`);
    },
  };
}

/** The same tool, for a caller whose context is another. */
export function adapted<From, To, End>(tool: Tool<To, End>, contextOf: (from: From) => To): Tool<From, End> {
  return { ...tool, run: (input, from) => tool.run(input, contextOf(from)) };
}

export function definitionOf({ name, description, inputSchema }: ToolDefinition): ToolDefinition {
  return { name, description, inputSchema };
}

/** Small models send JSON inside a string, and null for a field that they mean to leave out. */
export function fieldsOf(sent: unknown): Record<string, unknown> | null {
  const value = unquoted(sent === "" ? null : sent) ?? {};
  if (typeof value !== "object" || Array.isArray(value)) return null;
  return Object.fromEntries(Object.entries(value).filter(([, field]) => field !== null));
}

/** Also accepts the value as JSON in a string, such as `"20"` or `"[]"`. */
export function orQuoted<Schema extends z.ZodType>(schema: Schema) {
  return z.preprocess(unquoted, schema);
}

function unquoted(value: unknown): unknown {
  return typeof value === "string" ? (parseJson(value) ?? value) : value;
}
