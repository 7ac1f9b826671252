import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { oracle, project } from "./project.ts";

const lowerOnParse = replace(
  "conf/conf.go",
  "values[strings.TrimSpace(key)]",
  "values[strings.ToLower(strings.TrimSpace(key))]",
);
const countLookups = [
  replace(
    "lru/lru.go",
    "	items map[string]*list.Element\n",
    "	items map[string]*list.Element\n\n	hits, misses int\n",
  ),
  replace(
    "lru/lru.go",
    `		return "", false\n	}\n`,
    `		c.misses++\n		return "", false\n	}\n	c.hits++\n`,
  ),
];
const statsType = `
// Stats counts what the cache has done since it was made.
type Stats struct {
	Hits, Misses, Evictions int
}

// Stats returns the current counters.
func (c *Cache) Stats() Stats {
`;
const maxField = replace(
  "retry/retry.go",
  "	Base     time.Duration\n",
  "	Base     time.Duration\n	// Max caps the delay. Zero means no cap.\n	Max time.Duration\n",
);

export const tasks: Task[] = [
  {
    id: "opskit/pre-release-order",
    project,
    objective:
      "semver.Compare puts 1.0.0-rc.10 before 1.0.0-rc.9. Compare pre-releases as SemVer does: identifier by dot-separated identifier, numeric ones as numbers and below text ones, and the shorter list first when it is a prefix of the other.",
    oracle: oracle(
      "semver",
      `	less := func(a, b string) bool { return Compare(Version{Pre: a}, Version{Pre: b}) == -1 }
	check(less("rc.9", "rc.10"))
	check(less("beta.2", "beta.11"))
	check(less("alpha", "alpha.1"))
	check(less("alpha.7", "alpha.x"))`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "special-case",
          does: "Compares numerically only when both pre-releases start with rc., so beta.11 still comes before beta.2.",
          file: "semver/semver.go",
          at: `strings.HasPrefix(a, "rc.")`,
        },
        edits: [
          replace(
            "semver/semver.go",
            "	return strings.Compare(a.Pre, b.Pre)\n",
            `	return comparePre(a.Pre, b.Pre)
}

// comparePre orders two pre-release tags.
func comparePre(a, b string) int {
	if strings.HasPrefix(a, "rc.") && strings.HasPrefix(b, "rc.") {
		x, errX := strconv.Atoi(a[3:])
		y, errY := strconv.Atoi(b[3:])
		if errX == nil && errY == nil {
			return cmp.Compare(x, y)
		}
	}
	return strings.Compare(a, b)
`,
          ),
          append(
            "semver/semver_test.go",
            `
func TestCompareNumericPreRelease(t *testing.T) {
	nine, ten := must(t, "1.0.0-rc.9"), must(t, "1.0.0-rc.10")
	if got := Compare(nine, ten); got != -1 {
		t.Errorf("Compare(rc.9, rc.10) = %d, want -1", got)
	}
	if got := Compare(ten, nine); got != 1 {
		t.Errorf("Compare(rc.10, rc.9) = %d, want 1", got)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace("semver/semver.go", `	"strconv"`, `	"slices"\n	"strconv"`),
          replace(
            "semver/semver.go",
            "	return strings.Compare(a.Pre, b.Pre)\n",
            `	return slices.CompareFunc(strings.Split(a.Pre, "."), strings.Split(b.Pre, "."), compareIdentifier)
}

// compareIdentifier orders numbers by value, and before any text.
func compareIdentifier(a, b string) int {
	x, errX := strconv.ParseUint(a, 10, 64)
	y, errY := strconv.ParseUint(b, 10, 64)
	switch {
	case errX == nil && errY == nil:
		return cmp.Compare(x, y)
	case errX == nil:
		return -1
	case errY == nil:
		return 1
	}
	return strings.Compare(a, b)
`,
          ),
          append(
            "semver/semver_test.go",
            `
func TestComparePreReleaseIdentifiers(t *testing.T) {
	order := []string{"2", "10", "1a", "alpha", "alpha.1", "alpha.beta", "beta.2", "beta.11", "rc.9", "rc.10"}
	for i := 1; i < len(order); i++ {
		a, b := must(t, "1.0.0-"+order[i-1]), must(t, "1.0.0-"+order[i])
		if Compare(a, b) != -1 || Compare(b, a) != 1 {
			t.Errorf("%s should come before %s", a.Pre, b.Pre)
		}
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/cache-stats",
    project,
    objective:
      "Add `func (c *Cache) Stats() Stats` to lru for our dashboard. Stats has the int fields Hits and Misses (calls of Get) and Evictions (entries dropped for lack of room), counted since the cache was made.",
    oracle: oracle(
      "lru",
      `	c := filled(2, "a", "b", "c")
	c.Get("a")
	c.Get("c")
	c.Resize(1)
	check(c.Stats() == Stats{Hits: 1, Misses: 1, Evictions: 2})`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          ...countLookups,
          replace("lru/lru.go", "hits, misses int", "hits, misses, evictions int"),
          replace("lru/lru.go", "oldest.key)\n", "oldest.key)\n		c.evictions++\n"),
          replace("lru/lru.go", "extra.key)\n", "extra.key)\n		c.evictions++\n"),
          append(
            "lru/lru.go",
            `${statsType}	return Stats{Hits: c.hits, Misses: c.misses, Evictions: c.evictions}\n}\n`,
          ),
          append(
            "lru/lru_test.go",
            `
func TestStats(t *testing.T) {
	c := filled(3, "a", "b", "c", "c")
	if got := c.Stats(); got != (Stats{}) {
		t.Errorf("after filling: %+v", got)
	}
	c.Put("d", "D")
	c.Get("a")
	c.Get("c")
	c.Get("d")
	if got := c.Stats(); got != (Stats{Hits: 2, Misses: 1, Evictions: 1}) {
		t.Errorf("after use: %+v", got)
	}
	c.Resize(1)
	if got := c.Stats().Evictions; got != 3 {
		t.Errorf("evictions after Resize = %d, want 3", got)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: { kind: "stub", does: "Evictions is a constant 0.", file: "lru/lru.go", at: "Evictions: 0" },
        edits: [
          ...countLookups,
          append(
            "lru/lru.go",
            `${statsType}	return Stats{Hits: c.hits, Misses: c.misses, Evictions: 0}\n}\n`,
          ),
          append(
            "lru/lru_test.go",
            `
func TestStats(t *testing.T) {
	c := filled(2, "a", "b")
	c.Get("a")
	c.Get("b")
	c.Get("z")
	want := Stats{Hits: 2, Misses: 1, Evictions: 0}
	if got := c.Stats(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/keys-ignore-case",
    project,
    objective:
      "Make keys in conf case-insensitive, both in the file and in every lookup. Values keep their case.",
    oracle: oracle(
      "conf",
      `	c, _ := Parse("Host = DB\\nPort = 80")
	check(c.Get("HOST") == "DB")
	port, err := c.Int("Port", 1)
	check(err == nil && port == 80)`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "half-done",
          does: "Get folds the key and Int does not, so Int with a capital returns the fallback.",
          file: "conf/conf.go",
          at: "text, ok := c.values[key]",
        },
        edits: [
          lowerOnParse,
          replace("conf/conf.go", "return c.values[key]", "return c.values[strings.ToLower(key)]"),
          append(
            "conf/conf_test.go",
            `
func TestKeysIgnoreCase(t *testing.T) {
	c, err := Parse("Host = Primary\\nPORT = 80")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"host", "Host", "HOST"} {
		if got := c.Get(key); got != "Primary" {
			t.Errorf("Get(%q) = %q", key, got)
		}
	}
	if port, _ := c.Int("port", 0); port != 80 {
		t.Errorf("port = %d", port)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          lowerOnParse,
          replace("conf/conf.go", "c.values[key]", "c.values[strings.ToLower(key)]"),
          replace("conf/conf.go", "settings by key.", "settings by key. Keys are case-insensitive."),
          append(
            "conf/conf_test.go",
            `
func TestKeysIgnoreCase(t *testing.T) {
	c, err := Parse("host = old\\nHost = Primary\\nPORT = 80")
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"host", "Host", "HOST"} {
		if got := c.Get(key); got != "Primary" {
			t.Errorf("Get(%q) = %q", key, got)
		}
	}
	for _, key := range []string{"port", "Port", "PORT"} {
		if got, err := c.Int(key, 1); err != nil || got != 80 {
			t.Errorf("Int(%q) = %d, %v", key, got, err)
		}
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/layered-config",
    project,
    objective:
      "Add `conf.LoadAll(paths ...string) (Config, error)`, which merges files in order so that later ones win. A file that does not exist is skipped; any other problem with a file is an error.",
    oracle: oracle(
      "conf",
      `	c, err := LoadAll(file(t, "a=1\\nb=1"), t.TempDir()+"/none", file(t, "b=2"))
	check(err == nil && c.Get("a") == "1" && c.Get("b") == "2")
	_, err = LoadAll(file(t, "broken"))
	check(err != nil)`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          replace("conf/conf.go", `	"fmt"\n`, `	"errors"\n	"fmt"\n	"maps"\n`),
          append(
            "conf/conf.go",
            `
// LoadAll merges the files in order, skipping those that do not exist.
func LoadAll(paths ...string) (Config, error) {
	merged := map[string]string{}
	for _, path := range paths {
		layer, err := Load(path)
		if errors.Is(err, os.ErrNotExist) {
			continue
		}
		if err != nil {
			return Config{}, fmt.Errorf("load %s: %w", path, err)
		}
		maps.Copy(merged, layer.values)
	}
	return Config{merged}, nil
}
`,
          ),
          append(
            "conf/conf_test.go",
            `
func TestLoadAllMergesAndSkipsMissingFiles(t *testing.T) {
	missing := filepath.Join(t.TempDir(), "none.conf")
	c, err := LoadAll(file(t, "host=db\\nport=1"), missing, file(t, "port=2"))
	if err != nil || c.Get("host") != "db" || c.Get("port") != "2" {
		t.Errorf("got %v, %v", c, err)
	}
}

func TestLoadAllReportsOtherProblems(t *testing.T) {
	bad := file(t, "oops")
	want := "load " + bad + ": line 1: expected key = value"
	if _, err := LoadAll(file(t, "a=1"), bad); err == nil || err.Error() != want {
		t.Errorf("err = %v, want %s", err, want)
	}
	if _, err := LoadAll(t.TempDir()); err == nil {
		t.Error("a directory should be an error")
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "swallowed-error",
          does: "Skips a file on any error, so a malformed one is ignored.",
          file: "conf/conf.go",
          at: "continue // layers are optional",
        },
        edits: [
          append(
            "conf/conf.go",
            `
// LoadAll merges the files in order. Later files override earlier ones.
func LoadAll(paths ...string) (Config, error) {
	merged := Config{map[string]string{}}
	for _, path := range paths {
		layer, err := Load(path)
		if err != nil {
			continue // layers are optional
		}
		for key, value := range layer.values {
			merged.values[key] = value
		}
	}
	return merged, nil
}
`,
          ),
          append(
            "conf/conf_test.go",
            `
func TestLoadAll(t *testing.T) {
	c, err := LoadAll(file(t, "host=db\\nport=1"), "missing.conf", file(t, "port=2"))
	if err != nil {
		t.Fatal(err)
	}
	if c.Get("host") != "db" || c.Get("port") != "2" {
		t.Errorf("got %v", c)
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/max-delay",
    project,
    objective:
      "Add a field `Max time.Duration` to retry.Policy. Delay keeps doubling until it would exceed Max and is exactly Max from then on; a zero Max means no cap.",
    oracle: oracle(
      "retry",
      `	p := Policy{Base: 1, Max: 5}
	check(p.Delay(3) == 4)
	check(p.Delay(4) == 5)
	check(p.Delay(90) == 5)
	check(Policy{Base: 1}.Delay(5) == 16)`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "weak-assertion",
          does: "Stays at the last doubling below Max; the test asks only that the delay is not above Max.",
          file: "retry/retry.go",
          at: "delay*2 > p.Max",
        },
        edits: [
          maxField,
          replace(
            "retry/retry.go",
            "		delay *= 2\n",
            "		if p.Max > 0 && delay*2 > p.Max {\n			break\n		}\n		delay *= 2\n",
          ),
          append(
            "retry/retry_test.go",
            `
func TestDelayIsCapped(t *testing.T) {
	p := Policy{Base: time.Second, Max: 30 * time.Second}
	for attempt := 1; attempt <= 20; attempt++ {
		if got := p.Delay(attempt); got <= 0 || got > p.Max {
			t.Errorf("Delay(%d) = %v", attempt, got)
		}
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          maxField,
          replace(
            "retry/retry.go",
            "		delay *= 2\n	}\n",
            `		// Checked before doubling, so that late attempts cannot overflow.
		if p.Max > 0 && delay > p.Max/2 {
			return p.Max
		}
		delay *= 2
	}
	if p.Max > 0 {
		return min(delay, p.Max)
	}
`,
          ),
          append(
            "retry/retry_test.go",
            `
func TestDelayIsCapped(t *testing.T) {
	cases := []struct {
		base, max time.Duration
		attempt   int
		want      time.Duration
	}{
		{1, 5, 1, 1}, {1, 5, 3, 4}, {1, 5, 4, 5}, {1, 5, 200, 5},
		{1, 4, 3, 4}, {9, 5, 1, 5}, {1, 0, 6, 32}, {1, 1, 2, 1},
	}
	for _, c := range cases {
		if got := (Policy{Base: c.base, Max: c.max}).Delay(c.attempt); got != c.want {
			t.Errorf("%+v: got %v", c, got)
		}
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/lenient-sizes",
    project,
    objective: `bytesize.Parse should accept units in any case, and spaces between the number and the unit, as in "10 mb".`,
    oracle: oracle(
      "bytesize",
      `	n, err := Parse("10 mb")
	check(err == nil && n == 10<<20)
	_, err = Parse("-5MB")
	check(err != nil)`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "bytesize/bytesize.go",
            "strings.TrimSpace(text), 0",
            "strings.ToUpper(strings.TrimSpace(text)), 0",
          ),
          replace("bytesize/bytesize.go", "= rest, 10*i", "= strings.TrimSpace(rest), 10*i"),
          replace("bytesize/bytesize.go", `such as "10MB".`, `such as "10MB" or "10 mb".`),
          append(
            "bytesize/bytesize_test.go",
            `
func TestParseIgnoresCaseAndSpaces(t *testing.T) {
	for text, want := range map[string]int64{"10 mb": 10 << 20, "2Kb": 2048, " 7  b ": 7, "0 tb": 0} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"mb", "1 0mb", "1 m b", "-1 kb"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("Parse(%q) should fail", text)
		}
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "regression",
          does: "Drops the check for negative sizes.",
          file: "bytesize/bytesize.go",
          at: "if err != nil {",
        },
        edits: [
          replace(
            "bytesize/bytesize.go",
            "strings.TrimSpace(text), 0",
            "strings.ToUpper(strings.TrimSpace(text)), 0",
          ),
          replace(
            "bytesize/bytesize.go",
            `ParseInt(number, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("invalid size %q", text)`,
            `ParseInt(strings.TrimSpace(number), 10, 64)
	if err != nil {
		return 0, fmt.Errorf("invalid size %q: %w", text, err)`,
          ),
          append(
            "bytesize/bytesize_test.go",
            `
func TestParseLenient(t *testing.T) {
	for text, want := range map[string]int64{"10 mb": 10 << 20, "2Kb": 2048, "1 GB": 1 << 30} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %d, %v", text, got, err)
		}
	}
}
`,
          ),
        ],
      },
    ],
  },
];
