import type { Registry } from "../support/published.ts";

/** Two consecutive published versions, of which the newer fixes a bug. */
export interface Release {
  registry: Registry;
  name: string;
  broken: string;
  fixed: string;
  runner: string;
  /** The project's test command, where it is not the registry's usual one. Only the gate is told. */
  test?: string;
  /** Given to the gate and to Assay, where the project's own command cannot run from the archive. */
  declared?: { check: string; because: string };
}

export const releases: Release[] = [
  { registry: "npm", name: "minimist", broken: "1.2.5", fixed: "1.2.6", runner: "tap" },
  { registry: "npm", name: "shell-quote", broken: "1.7.2", fixed: "1.7.3", runner: "tape" },
  { registry: "npm", name: "mpath", broken: "0.8.3", fixed: "0.8.4", runner: "mocha" },
  { registry: "npm", name: "object-path", broken: "0.11.7", fixed: "0.11.8", runner: "mocha" },
  { registry: "npm", name: "safe-regex", broken: "2.0.0", fixed: "2.0.1", runner: "tape" },
  { registry: "npm", name: "stream-shift", broken: "1.0.2", fixed: "1.0.3", runner: "tape" },
  { registry: "pypi", name: "sqlparse", broken: "0.4.3", fixed: "0.4.4", runner: "pytest" },
  {
    registry: "pypi",
    name: "pathspec",
    broken: "0.12.0",
    fixed: "0.12.1",
    runner: "unittest",
    test: "python -m unittest",
  },
  {
    registry: "pypi",
    name: "xmltodict",
    broken: "0.14.1",
    fixed: "0.14.2",
    runner: "unittest",
    test: "python -m unittest discover -s tests",
  },
  { registry: "pypi", name: "parse", broken: "1.20.1", fixed: "1.20.2", runner: "pytest" },
  { registry: "crates", name: "shlex", broken: "1.2.0", fixed: "1.2.1", runner: "cargo" },
  { registry: "crates", name: "strsim", broken: "0.9.2", fixed: "0.9.3", runner: "cargo" },
  { registry: "crates", name: "rustc-demangle", broken: "0.1.20", fixed: "0.1.21", runner: "cargo" },
  { registry: "go", name: "github.com/google/uuid", broken: "1.3.0", fixed: "1.3.1", runner: "go" },
  { registry: "go", name: "github.com/Masterminds/semver/v3", broken: "3.2.0", fixed: "3.2.1", runner: "go" },
  {
    registry: "go",
    name: "github.com/mitchellh/mapstructure",
    broken: "1.4.2",
    fixed: "1.4.3",
    runner: "go",
  },
  { registry: "go", name: "github.com/joho/godotenv", broken: "1.5.0", fixed: "1.5.1", runner: "go" },
  { registry: "go", name: "github.com/spf13/pflag", broken: "1.0.8", fixed: "1.0.9", runner: "go" },
  { registry: "go", name: "github.com/hashicorp/go-version", broken: "1.2.0", fixed: "1.2.1", runner: "go" },
];
