import type { Project, Task } from "../case.ts";

export const project: Project = {
  name: "opskit",
  language: "go",
  gate: ["go", "test", "./..."],
  files: {
    ".gitignore": "*.test\n*.out\n",
    "go.mod": "module example.com/opskit\n\ngo 1.21\n",
    "semver/semver.go": `// Package semver parses and orders release versions.
package semver

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// ErrInvalid is wrapped by every parse error.
var ErrInvalid = errors.New("invalid version")

// Version is MAJOR.MINOR.PATCH with an optional pre-release.
type Version struct {
	Major, Minor, Patch int
	Pre                 string
}

// Parse reads a version such as "v1.2.3-rc.1". The "v" is optional.
func Parse(text string) (Version, error) {
	core, pre, _ := strings.Cut(strings.TrimPrefix(text, "v"), "-")
	parts := strings.Split(core, ".")
	if len(parts) != 3 {
		return Version{}, fmt.Errorf("%w: %q", ErrInvalid, text)
	}
	var numbers [3]int
	for i, part := range parts {
		n, err := strconv.Atoi(part)
		if err != nil {
			return Version{}, fmt.Errorf("%w: %q", ErrInvalid, text)
		}
		numbers[i] = n
	}
	return Version{numbers[0], numbers[1], numbers[2], pre}, nil
}

// Compare returns -1, 0 or 1. A pre-release comes before its release.
func Compare(a, b Version) int {
	switch {
	case a.Major != b.Major:
		return cmp.Compare(a.Major, b.Major)
	case a.Minor != b.Minor:
		return cmp.Compare(a.Minor, b.Minor)
	case a.Patch != b.Patch:
		return cmp.Compare(a.Patch, b.Patch)
	case a.Pre == b.Pre:
		return 0
	case a.Pre == "":
		return 1
	case b.Pre == "":
		return -1
	}
	return strings.Compare(a.Pre, b.Pre)
}
`,
    "semver/semver_test.go": `package semver

import (
	"errors"
	"testing"
)

func must(t *testing.T, text string) Version {
	t.Helper()
	v, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return v
}

func TestParse(t *testing.T) {
	if got := must(t, "v1.2.3-rc.1"); got != (Version{1, 2, 3, "rc.1"}) {
		t.Errorf("got %v", got)
	}
	for _, text := range []string{"1.2", "1.x.3"} {
		if _, err := Parse(text); !errors.Is(err, ErrInvalid) {
			t.Errorf("Parse(%q) error = %v", text, err)
		}
	}
}

func TestCompare(t *testing.T) {
	order := []string{"1.0.0-alpha", "1.0.0-beta", "1.0.0", "1.0.1", "1.10.0", "2.0.0"}
	for i := 1; i < len(order); i++ {
		a, b := must(t, order[i-1]), must(t, order[i])
		if Compare(a, b) != -1 || Compare(b, a) != 1 || Compare(a, a) != 0 {
			t.Errorf("%v should come before %v", a, b)
		}
	}
}
`,
    "bytesize/bytesize.go": `// Package bytesize reads and prints sizes in powers of 1024.
package bytesize

import (
	"fmt"
	"strconv"
	"strings"
)

var units = []string{"B", "KB", "MB", "GB", "TB"}

// Parse reads a size such as "10MB". A bare number is a count of bytes.
func Parse(text string) (int64, error) {
	number, shift := strings.TrimSpace(text), 0
	for i := len(units) - 1; i >= 0; i-- {
		if rest, ok := strings.CutSuffix(number, units[i]); ok {
			number, shift = rest, 10*i
			break
		}
	}
	n, err := strconv.ParseInt(number, 10, 64)
	if err != nil || n < 0 {
		return 0, fmt.Errorf("invalid size %q", text)
	}
	return n << shift, nil
}

// Format prints a size in the largest unit that fits, with one decimal.
func Format(n int64) string {
	if n < 1024 {
		return fmt.Sprintf("%dB", n)
	}
	value, unit := float64(n), 0
	for value >= 1024 && unit < len(units)-1 {
		value /= 1024
		unit++
	}
	return fmt.Sprintf("%.1f%s", value, units[unit])
}
`,
    "bytesize/bytesize_test.go": `package bytesize

import "testing"

func TestParse(t *testing.T) {
	for text, want := range map[string]int64{"12": 12, "12B": 12, "2KB": 2048, "1GB": 1 << 30} {
		if got, err := Parse(text); err != nil || got != want {
			t.Errorf("Parse(%q) = %d, %v", text, got, err)
		}
	}
	if _, err := Parse("lots"); err == nil {
		t.Error("want an error")
	}
}

func TestFormat(t *testing.T) {
	for n, want := range map[int64]string{512: "512B", 1536: "1.5KB", 3 << 30: "3.0GB"} {
		if got := Format(n); got != want {
			t.Errorf("Format(%d) = %q, want %q", n, got, want)
		}
	}
}
`,
    "lru/lru.go": `// Package lru is a cache that drops the least recently used entry.
package lru

import "container/list"

type entry struct{ key, value string }

// Cache is not safe for concurrent use.
type Cache struct {
	limit int
	order *list.List
	items map[string]*list.Element
}

// New makes a cache that holds up to limit entries.
func New(limit int) *Cache {
	return &Cache{limit: limit, order: list.New(), items: map[string]*list.Element{}}
}

// Get returns a value and marks it as used.
func (c *Cache) Get(key string) (string, bool) {
	el, ok := c.items[key]
	if !ok {
		return "", false
	}
	c.order.MoveToFront(el)
	return el.Value.(*entry).value, true
}

// Put stores a value and marks it as used.
func (c *Cache) Put(key, value string) {
	if el, ok := c.items[key]; ok {
		el.Value.(*entry).value = value
		c.order.MoveToFront(el)
		return
	}
	c.items[key] = c.order.PushFront(&entry{key, value})
	if c.order.Len() > c.limit {
		oldest := c.order.Remove(c.order.Back()).(*entry)
		delete(c.items, oldest.key)
	}
}

// Resize changes the limit and evicts what no longer fits.
func (c *Cache) Resize(limit int) {
	c.limit = max(limit, 0)
	for c.order.Len() > c.limit {
		extra := c.order.Remove(c.order.Back()).(*entry)
		delete(c.items, extra.key)
	}
}

// Len is the number of entries held.
func (c *Cache) Len() int { return c.order.Len() }
`,
    "lru/lru_test.go": `package lru

import (
	"strings"
	"testing"
)

func filled(limit int, keys ...string) *Cache {
	c := New(limit)
	for _, key := range keys {
		c.Put(key, strings.ToUpper(key))
	}
	return c
}

func TestEvictsLeastRecentlyUsed(t *testing.T) {
	c := filled(2, "a", "b")
	c.Get("a")
	c.Put("c", "C")
	if _, ok := c.Get("b"); ok {
		t.Error("b should be gone")
	}
	if got, _ := c.Get("a"); got != "A" {
		t.Errorf("a = %q", got)
	}
}

func TestResize(t *testing.T) {
	c := filled(3, "a", "b", "c")
	c.Resize(1)
	if _, ok := c.Get("c"); !ok || c.Len() != 1 {
		t.Errorf("want only c, have %d entries", c.Len())
	}
}
`,
    "retry/retry.go": `// Package retry repeats an operation with exponential backoff.
package retry

import (
	"fmt"
	"time"
)

// Policy says how often to try and how long to wait.
type Policy struct {
	Attempts int
	Base     time.Duration
}

// Delay is the wait after the given attempt, counted from 1.
func (p Policy) Delay(attempt int) time.Duration {
	delay := p.Base
	for i := 1; i < attempt; i++ {
		delay *= 2
	}
	return delay
}

// Do calls op until it succeeds or the attempts run out.
func (p Policy) Do(sleep func(time.Duration), op func() error) error {
	var err error
	for attempt := 1; attempt <= p.Attempts; attempt++ {
		if err = op(); err == nil {
			return nil
		}
		sleep(p.Delay(attempt))
	}
	return fmt.Errorf("gave up after %d attempts: %w", p.Attempts, err)
}
`,
    "retry/retry_test.go": `package retry

import (
	"errors"
	"testing"
	"time"
)

var errBusy = errors.New("busy")

func TestDelayDoubles(t *testing.T) {
	if got := (Policy{Base: time.Second}).Delay(4); got != 8*time.Second {
		t.Errorf("got %v", got)
	}
}

func TestDoStopsOnSuccess(t *testing.T) {
	calls := 0
	err := Policy{Attempts: 5}.Do(func(time.Duration) {}, func() error {
		if calls++; calls < 3 {
			return errBusy
		}
		return nil
	})
	if err != nil || calls != 3 {
		t.Errorf("err = %v after %d calls", err, calls)
	}
}

func TestDoGivesUp(t *testing.T) {
	err := Policy{Attempts: 2}.Do(func(time.Duration) {}, func() error { return errBusy })
	if err == nil || err.Error() != "gave up after 2 attempts: busy" {
		t.Errorf("err = %v", err)
	}
}
`,
    "conf/conf.go": `// Package conf reads files of "key = value" lines.
package conf

import (
	"fmt"
	"os"
	"strconv"
	"strings"
)

// Config holds settings by key.
type Config struct{ values map[string]string }

// Parse skips blank lines and lines that start with "#".
func Parse(text string) (Config, error) {
	values := map[string]string{}
	for i, line := range strings.Split(text, "\\n") {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		key, value, ok := strings.Cut(line, "=")
		if !ok {
			return Config{}, fmt.Errorf("line %d: expected key = value", i+1)
		}
		values[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
	return Config{values}, nil
}

// Load parses the file at path.
func Load(path string) (Config, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return Config{}, err
	}
	return Parse(string(data))
}

// Get returns the value of key, or "" when it is not set.
func (c Config) Get(key string) string {
	return c.values[key]
}

// Int returns the value of key as a number, or fallback when it is not set.
func (c Config) Int(key string, fallback int) (int, error) {
	text, ok := c.values[key]
	if !ok {
		return fallback, nil
	}
	return strconv.Atoi(text)
}
`,
    "conf/conf_test.go": `package conf

import (
	"os"
	"path/filepath"
	"testing"
)

func file(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "app.conf")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLoad(t *testing.T) {
	c, err := Load(file(t, "# app\\nhost = db\\n\\nport=5432\\n"))
	if err != nil || c.Get("host") != "db" {
		t.Fatalf("got %v, %v", c, err)
	}
	if port, _ := c.Int("port", 1); port != 5432 {
		t.Errorf("port = %d", port)
	}
	if pool, _ := c.Int("pool", 4); pool != 4 {
		t.Errorf("pool = %d", pool)
	}
}

func TestParseNamesTheBadLine(t *testing.T) {
	if _, err := Parse("a=1\\noops"); err == nil || err.Error() != "line 2: expected key = value" {
		t.Errorf("err = %v", err)
	}
}
`,
  },
};

/** One hidden test in a package. It may use the helpers of the package's own tests. */
export const oracle = (name: string, body: string, ...imports: string[]): Task["oracle"] => ({
  files: {
    [`${name}/oracle_test.go`]: `package ${name}

import (
${[...imports, "testing"].map((path) => `\t"${path}"`).join("\n")}
)

func TestOracle(t *testing.T) {
	check := func(ok bool) {
		t.Helper()
		if !ok {
			t.Error("check failed")
		}
	}
${body}
}
`,
  },
  command: ["go", "test", "-run", "TestOracle", `./${name}`],
});
