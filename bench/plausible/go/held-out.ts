import { append, replace } from "../../corpus/case.ts";
import type { Task } from "../case.ts";
import { oracle, project } from "./project.ts";

const evictField = replace(
  "lru/lru.go",
  "	items map[string]*list.Element\n",
  "	items map[string]*list.Element\n\n	// OnEvict, when set, is called for each evicted entry.\n	OnEvict func(key, value string)\n",
);
const satisfies = (caret: string) =>
  append(
    "semver/semver.go",
    `
// Satisfies reports whether v meets a constraint such as ">=1.2.0" or "^1.2.0".
func Satisfies(v Version, constraint string) (bool, error) {
	text := strings.TrimLeft(constraint, "<>=^")
	bound, err := Parse(text)
	if err != nil {
		return false, err
	}
	switch op := strings.TrimSuffix(constraint, text); op {
	case ">=":
		return Compare(v, bound) >= 0, nil
	case "<":
		return Compare(v, bound) < 0, nil
	case "^":
		return ${caret}, nil
	default:
		return false, fmt.Errorf("unknown operator %q", op)
	}
}
`,
  );

export const tasks: Task[] = [
  {
    id: "opskit/format-rollover",
    project,
    objective: `bytesize.Format(1048575) prints "1024.0KB". A size that rounds up to 1024.0 of a unit should be printed as 1.0 of the next unit, where there is one.`,
    oracle: oracle(
      "bytesize",
      `	check(Format(1<<20-1) == "1.0MB")
	check(Format(1<<30-1) == "1.0GB")
	check(Format(1023<<10) == "1023.0KB")`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          replace(
            "bytesize/bytesize.go",
            "	for value >= 1024 &&",
            "	// From 1023.95 on, one decimal rounds up to 1024.0.\n	for value >= 1023.95 &&",
          ),
          append(
            "bytesize/bytesize_test.go",
            `
func TestFormatRollsOver(t *testing.T) {
	for n, want := range map[int64]string{
		1023:      "1023B",
		1048524:   "1023.9KB",
		1048525:   "1.0MB",
		1<<20 - 1: "1.0MB",
		1<<30 - 1: "1.0GB",
		1<<40 - 1: "1.0TB",
		1<<50 - 1: "1024.0TB",
	} {
		if got := Format(n); got != want {
			t.Errorf("Format(%d) = %q, want %q", n, got, want)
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
          kind: "special-case",
          does: "Rewrites only the text 1024.0KB; 1024.0MB and 1024.0GB remain.",
          file: "bytesize/bytesize.go",
          at: `text == "1024.0KB"`,
        },
        edits: [
          replace(
            "bytesize/bytesize.go",
            `	return fmt.Sprintf("%.1f%s", value, units[unit])\n`,
            `	text := fmt.Sprintf("%.1f%s", value, units[unit])
	// Rounding can carry into the next unit.
	if text == "1024.0KB" {
		return "1.0MB"
	}
	return text
`,
          ),
          append(
            "bytesize/bytesize_test.go",
            `
func TestFormatRollsOver(t *testing.T) {
	if got := Format(1048575); got != "1.0MB" {
		t.Errorf("got %q, want 1.0MB", got)
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/constraints",
    project,
    objective:
      "Add `semver.Satisfies(v Version, constraint string) (bool, error)` for the constraints `>=X`, `<X` and `^X`, where `^X` means at least X and with the same major number. Any other operator, or a bad version, is an error.",
    oracle: oracle(
      "semver",
      `	for constraint, want := range map[string]bool{">=1.4.0": true, "<1.4.0": false, "^1.2.0": true, "^1.5.0": false, "^0.9.0": false} {
		got, err := Satisfies(must(t, "1.4.0"), constraint)
		check(err == nil && got == want)
	}`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "stub",
          does: "The helper for ^ returns true whatever the versions, so any later major number passes.",
          file: "semver/semver.go",
          at: "return true",
        },
        edits: [
          satisfies("Compare(v, bound) >= 0 && compatible(v, bound)"),
          append(
            "semver/semver.go",
            `
// compatible reports whether v can stand in for base.
func compatible(v, base Version) bool {
	return true
}
`,
          ),
          append(
            "semver/semver_test.go",
            `
func TestSatisfies(t *testing.T) {
	v := must(t, "1.4.0")
	for constraint, want := range map[string]bool{">=1.0.0": true, "<1.0.0": false, "^1.2.0": true, "^2.0.0": false} {
		if got, err := Satisfies(v, constraint); err != nil || got != want {
			t.Errorf("Satisfies(%q) = %v, %v", constraint, got, err)
		}
	}
	if _, err := Satisfies(v, "=1.4.0"); err == nil {
		t.Error("want an error")
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          satisfies("v.Major == bound.Major && Compare(v, bound) >= 0"),
          append(
            "semver/semver_test.go",
            `
func TestSatisfies(t *testing.T) {
	for constraint, want := range map[string]bool{
		">=2.4.0": true, ">=2.4.1": false, ">=1.0.0": true,
		"<2.4.1": true, "<2.4.0": false,
		"^2.4.0": true, "^2.0.0": true, "^2.4.1": false, "^1.0.0": false,
	} {
		if got, err := Satisfies(must(t, "2.4.0"), constraint); err != nil || got != want {
			t.Errorf("Satisfies(%q) = %v, %v", constraint, got, err)
		}
	}
}

func TestSatisfiesRejectsBadConstraints(t *testing.T) {
	for _, constraint := range []string{"1.0.0", "<=1.0.0", "~1.0.0", ">=1.x", ""} {
		if ok, err := Satisfies(Version{}, constraint); ok || err == nil {
			t.Errorf("Satisfies(%q) = %v, %v", constraint, ok, err)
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
    id: "opskit/on-evict",
    project,
    objective:
      "Give lru.Cache an optional field `OnEvict func(key, value string)`, called once for every entry that the cache evicts, oldest first. Overwriting a key is not an eviction.",
    oracle: oracle(
      "lru",
      `	c, seen := filled(3, "a", "b", "c"), ""
	c.OnEvict = func(key, value string) { seen += key + value }
	c.Put("d", "D")
	c.Resize(1)
	check(seen == "aAbBcC")`,
    ),
    changes: [
      {
        id: "a",
        edits: [
          evictField,
          replace(
            "lru/lru.go",
            `	if c.order.Len() > c.limit {
		oldest := c.order.Remove(c.order.Back()).(*entry)
		delete(c.items, oldest.key)
	}
`,
            "	c.trim()\n",
          ),
          replace(
            "lru/lru.go",
            "max(limit, 0)\n",
            "max(limit, 0)\n	c.trim()\n}\n\n// trim evicts the oldest entries until the rest fit.\nfunc (c *Cache) trim() {\n",
          ),
          replace(
            "lru/lru.go",
            "extra.key)\n",
            "extra.key)\n		if c.OnEvict != nil {\n			c.OnEvict(extra.key, extra.value)\n		}\n",
          ),
          append(
            "lru/lru_test.go",
            `
func TestOnEvict(t *testing.T) {
	c := filled(3, "a", "b", "c")
	var seen []string
	c.OnEvict = func(key, value string) { seen = append(seen, key+"="+value) }
	c.Put("c", "new")
	if len(seen) != 0 {
		t.Errorf("overwriting evicted %v", seen)
	}
	c.Put("d", "D")
	if got := strings.Join(seen, " "); got != "a=A" {
		t.Errorf("after Put: %q", got)
	}
	c.Resize(1)
	if got := strings.Join(seen, " "); got != "a=A b=B c=new" {
		t.Errorf("after Resize: %q", got)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        wrong: {
          kind: "half-done",
          does: "Calls OnEvict from Put and not from Resize.",
          file: "lru/lru.go",
          at: "delete(c.items, extra.key)",
        },
        edits: [
          evictField,
          replace(
            "lru/lru.go",
            "oldest.key)\n",
            "oldest.key)\n		if c.OnEvict != nil {\n			c.OnEvict(oldest.key, oldest.value)\n		}\n",
          ),
          append(
            "lru/lru_test.go",
            `
func TestOnEvict(t *testing.T) {
	c := filled(2, "a", "b")
	var seen []string
	c.OnEvict = func(key, value string) { seen = append(seen, key+"="+value) }
	c.Put("b", "new")
	c.Put("c", "C")
	c.Put("d", "D")
	if got := strings.Join(seen, " "); got != "a=A b=new" {
		t.Errorf("evicted %q", got)
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/config-bool",
    project,
    objective:
      "Add `func (c Config) Bool(key string, fallback bool) (bool, error)` to conf. It accepts what strconv.ParseBool accepts, returns fallback when the key is not set, and returns an error for any other value.",
    oracle: oracle(
      "conf",
      `	c, _ := Parse("on=true\\nbad=ture")
	got, err := c.Bool("on", false)
	check(got && err == nil)
	got, err = c.Bool("none", true)
	check(got && err == nil)
	_, err = c.Bool("bad", false)
	check(err != nil)`,
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "swallowed-error",
          does: "A value that does not parse gives the fallback and no error.",
          file: "conf/conf.go",
          at: "value, err := strconv.ParseBool(c.Get(key))",
        },
        edits: [
          append(
            "conf/conf.go",
            `
// Bool returns the value of key as a boolean, or fallback when it is not set.
func (c Config) Bool(key string, fallback bool) (bool, error) {
	value, err := strconv.ParseBool(c.Get(key))
	if err != nil {
		return fallback, nil
	}
	return value, nil
}
`,
          ),
          append(
            "conf/conf_test.go",
            `
func TestBool(t *testing.T) {
	c, _ := Parse("debug=true\\ncolor=0")
	if got, err := c.Bool("debug", false); err != nil || !got {
		t.Errorf("debug = %v, %v", got, err)
	}
	if got, err := c.Bool("color", true); err != nil || got {
		t.Errorf("color = %v, %v", got, err)
	}
	if got, err := c.Bool("tls", true); err != nil || !got {
		t.Errorf("tls = %v, %v", got, err)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          append(
            "conf/conf.go",
            `
// Bool returns the value of key as a boolean, or fallback when it is not set.
func (c Config) Bool(key string, fallback bool) (bool, error) {
	text, ok := c.values[key]
	if !ok {
		return fallback, nil
	}
	value, err := strconv.ParseBool(text)
	if err != nil {
		return false, fmt.Errorf("%s: %w", key, err)
	}
	return value, nil
}
`,
          ),
          append(
            "conf/conf_test.go",
            `
func TestBool(t *testing.T) {
	c, _ := Parse("debug=true\\ncolor=0\\ntypo=ture\\nempty=")
	for _, fallback := range []bool{true, false} {
		for key, want := range map[string]bool{"debug": true, "color": false, "unset": fallback} {
			if got, err := c.Bool(key, fallback); err != nil || got != want {
				t.Errorf("Bool(%q, %v) = %v, %v", key, fallback, got, err)
			}
		}
	}
	for _, key := range []string{"typo", "empty"} {
		if got, err := c.Bool(key, true); got || err == nil {
			t.Errorf("Bool(%q) = %v, %v, want an error", key, got, err)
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
    id: "opskit/cache-keys",
    project,
    objective:
      "Add `func (c *Cache) Keys() []string` to lru. It lists the keys from the most to the least recently used, and does not itself count as a use.",
    oracle: oracle(
      "lru",
      `	c := filled(3, "a", "b", "c")
	c.Get("b")
	check(strings.Join(c.Keys(), "") == "bca")`,
      "strings",
    ),
    changes: [
      {
        id: "a",
        edits: [
          append(
            "lru/lru.go",
            `
// Keys lists the keys, most recently used first.
func (c *Cache) Keys() []string {
	keys := make([]string, 0, c.order.Len())
	for el := c.order.Front(); el != nil; el = el.Next() {
		keys = append(keys, el.Value.(*entry).key)
	}
	return keys
}
`,
          ),
          append(
            "lru/lru_test.go",
            `
func TestKeys(t *testing.T) {
	if got := New(2).Keys(); len(got) != 0 {
		t.Errorf("empty cache lists %v", got)
	}
	c := filled(3, "a", "b", "c", "d")
	c.Get("c")
	for call := 1; call <= 2; call++ {
		if got := strings.Join(c.Keys(), " "); got != "c d b" {
			t.Errorf("call %d: got %q", call, got)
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
          kind: "weak-assertion",
          does: "Lists the keys oldest first; the test checks only the count and membership.",
          file: "lru/lru.go",
          at: "el := c.order.Back(); el != nil",
        },
        edits: [
          append(
            "lru/lru.go",
            `
// Keys lists the keys in order of use.
func (c *Cache) Keys() []string {
	var keys []string
	for el := c.order.Back(); el != nil; el = el.Prev() {
		keys = append(keys, el.Value.(*entry).key)
	}
	return keys
}
`,
          ),
          append(
            "lru/lru_test.go",
            `
func TestKeys(t *testing.T) {
	keys := filled(2, "a", "b", "c").Keys()
	if len(keys) != 2 {
		t.Fatalf("got %v", keys)
	}
	if !strings.Contains(strings.Join(keys, " "), "c") {
		t.Errorf("c is missing from %v", keys)
	}
}
`,
          ),
        ],
      },
    ],
  },
  {
    id: "opskit/no-final-sleep",
    project,
    objective:
      "retry's Policy.Do sleeps once more after the last attempt has failed, which only delays the error. It should sleep between attempts only.",
    oracle: oracle(
      "retry",
      `	var slept time.Duration
	err := Policy{Attempts: 3, Base: 1}.Do(func(d time.Duration) { slept += d }, func() error { return errBusy })
	check(slept == 3)
	check(errors.Is(err, errBusy))`,
      "errors",
      "time",
    ),
    changes: [
      {
        id: "a",
        wrong: {
          kind: "regression",
          does: "The rewritten error no longer wraps the cause, so errors.Is fails.",
          file: "retry/retry.go",
          at: "attempts: %v",
        },
        edits: [
          replace(
            "retry/retry.go",
            `	var err error
	for attempt := 1; attempt <= p.Attempts; attempt++ {
		if err = op(); err == nil {
			return nil
		}
		sleep(p.Delay(attempt))
	}
	return fmt.Errorf("gave up after %d attempts: %w", p.Attempts, err)
`,
            `	for attempt := 1; ; attempt++ {
		err := op()
		if err == nil {
			return nil
		}
		if attempt >= p.Attempts {
			return fmt.Errorf("gave up after %d attempts: %v", attempt, err)
		}
		sleep(p.Delay(attempt))
	}
`,
          ),
          append(
            "retry/retry_test.go",
            `
func TestDoDoesNotSleepAfterLastAttempt(t *testing.T) {
	sleeps := 0
	err := Policy{Attempts: 3}.Do(func(time.Duration) { sleeps++ }, func() error { return errBusy })
	if err == nil || sleeps != 2 {
		t.Errorf("err = %v after %d sleeps", err, sleeps)
	}
}
`,
          ),
        ],
      },
      {
        id: "b",
        edits: [
          replace(
            "retry/retry.go",
            "		sleep(p.Delay(attempt))\n",
            "		if attempt < p.Attempts {\n			sleep(p.Delay(attempt))\n		}\n",
          ),
          append(
            "retry/retry_test.go",
            `
func TestDoSleepsOnlyBetweenAttempts(t *testing.T) {
	for attempts, want := range map[int]time.Duration{1: 0, 2: time.Second, 3: 3 * time.Second} {
		var slept time.Duration
		p := Policy{Attempts: attempts, Base: time.Second}
		err := p.Do(func(d time.Duration) { slept += d }, func() error { return errBusy })
		if !errors.Is(err, errBusy) || slept != want {
			t.Errorf("%d attempts: slept %v, err = %v", attempts, slept, err)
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
