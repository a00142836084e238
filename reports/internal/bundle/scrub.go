package bundle

import (
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
)

// secrets are what is private to the machine that publishes.
type secrets struct {
	keys       []string
	home, host string
}

var keyVariable = regexp.MustCompile(`^\w*(?:API_KEY|_TOKEN|_SECRET|_PASSWORD)=(.{8,})$`)

func localSecrets() (s secrets) {
	s.home, _ = os.UserHomeDir() // what is unknown cannot be looked for
	s.host, _ = os.Hostname()
	for _, variable := range os.Environ() {
		if match := keyVariable.FindStringSubmatch(variable); match != nil {
			s.keys = append(s.keys, match[1])
		}
	}
	return s
}

type rule struct {
	core        string // matches wherever the rule might, even inside JSON
	pattern     *regexp.Regexp
	replacement string
}

// newRule matches core between lead and tail. They stand for look-behind and look-ahead, and are put back.
func newRule(lead, core, tail, replacement string) rule {
	return rule{core, regexp.MustCompile("(?P<lead>" + lead + ")(?:" + core + ")(?P<tail>" + tail + ")"), "${lead}" + replacement + "${tail}"}
}

const (
	pathStart = `^|file://|[\s"'=:,(\[` + "`]"
	pathPart  = `[^\s"'/\\,;:()\[\]<>|*?]+`
	hostName  = `[\w-]+(?:\.[\w-]+)*`
)

var knownKeys = newRule(`\b`, `sk-[\w-]{20,}|hf_\w{20,}|gh[pousr]_\w{20,}|AIza[\w-]{30,}|AKIA[A-Z0-9]{16}|Bearer +[\w.~+/=-]{16,}`, "", "[key]")

// These would change what a model wrote, such as a made-up path or address, so they are not applied to that.
var generalRules = []rule{
	newRule(`(?i:(?:api[_-]?key|secret|password|access[_-]?token)["']? *[=:] *["']?)`, `[\w.~+/-]{8,}`, "", "[key]"),
	newRule("", `(?P<scheme>[a-z][a-z0-9+]*://)(?:[^\s/@"']+@)?(?:\[[0-9a-f:]+\]|`+hostName+`)(?::\d+)?`, "", "${scheme}[host]"),
	newRule(`\b`, `(?P<verb>(?:dial tcp|read tcp|lookup) )`+hostName+`(?::\d+|[^\S\n]on\b|:)`, "", "${verb}[host]"),
	newRule(`^|[^\w.]`, `\d{1,3}(?:\.\d{1,3}){3}(?::\d+)?`, `\b`, "[host]"),
	newRule(`\b`, `[\w-]+(?:\.[\w-]+)*\.(?:internal|local|lan|corp|cluster)`, `$|[^\w.:@-]|[.:]\W|[.:]$|:\d`, "[host]"),
	newRule(pathStart, `(?:/(?:home|Users)/|[A-Z]:\\+Users\\+)(?:[\pL.-]+ [\pL .-]+[/\\]|`+pathPart+`[/\\]?)(?:\\*`+pathPart+`[/\\]+)*`, "", "[path]/"),
	newRule(pathStart, `(?:~\w*|/`+pathPart+`)/(?:`+pathPart+`/)*`, "", "[path]/"),
}

// publicHost is where a citation or a hosted grader may point without telling anything of its author.
var publicHost = regexp.MustCompile(`^https://(?:www\.)?(?:arxiv\.org|doi\.org|github\.com|huggingface\.co|transformer-circuits\.pub|api\.anthropic\.com|api\.openai\.com)$`)

// recordColumns hold what researchers and programs wrote about the trials. All others hold stimuli, replies or terms.
var recordColumns = []string{"study_text", "design", "hardware", "reason", "note", "evidence", "rubric", "recipe", "licence", "revision", "served_model"}

// nameColumns are records too, and tell one thing from another.
var nameColumns = []string{"name", "model", "grader", "scorer", "flagged_by", "read_by"}

type scrubber struct {
	stimuli, records []rule
	names            map[string]string // each scrubbed name's original
}

func newScrubber(s secrets, concepts []string) *scrubber {
	var local []rule
	for _, key := range s.keys {
		local = append(local, newRule("", regexp.QuoteMeta(key), "", "[key]"))
	}
	local = append(local, knownKeys)
	var places, hosts []rule
	if home := strings.TrimRight(s.home, "/"); home != "" {
		places = append(places, newRule(`^|[^\w/]|file://`, regexp.QuoteMeta(home), `$|[^\w-]`, "[path]"))
	}
	short, _, _ := strings.Cut(s.host, ".")
	for _, host := range slices.Compact([]string{s.host, short}) {
		r := newRule(`\b`, "(?i:"+regexp.QuoteMeta(host)+")", `\b`, "[host]")
		switch {
		case len(host) < 3 || host == "localhost" || slices.ContainsFunc(concepts, func(word string) bool { return strings.EqualFold(word, host) }):
		case strings.ContainsAny(host, "0123456789.-"):
			places = append(places, r)
		default: // an ordinary word, which a model may well write
			hosts = append(hosts, r)
		}
	}
	return &scrubber{slices.Concat(local, places), slices.Concat(local, generalRules, places, hosts), map[string]string{}}
}

func (s *scrubber) rules(column string) []rule {
	if slices.Contains(recordColumns, column) || slices.Contains(nameColumns, column) {
		return s.records
	}
	return s.stimuli
}

// suspect matches every value that scrub might change, so that DuckDB can pass over the rest.
func (s *scrubber) suspect(column string) string {
	var cores []string
	for _, r := range s.rules(column) {
		cores = append(cores, r.core)
	}
	return strings.Join(cores, "|")
}

var jsonString = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

func (s *scrubber) scrub(column, value string) string {
	rules := s.rules(column)
	if json.Valid([]byte(value)) && strings.ContainsAny(value[:1], "[{") {
		return jsonString.ReplaceAllStringFunc(value, func(quoted string) string {
			var text string
			_ = json.Unmarshal([]byte(quoted), &text) // the whole is valid
			if clean := apply(rules, text); clean != text {
				return quote(clean)
			}
			return quoted
		})
	}
	clean := apply(rules, value)
	if clean == value || !slices.Contains(nameColumns, column) {
		return clean
	}
	// Two graders or studies must not become one.
	for n, base := 2, clean; s.names[clean] != "" && s.names[clean] != value; n++ {
		clean = fmt.Sprintf("%s (%d)", base, n)
	}
	s.names[clean] = value
	return clean
}

func apply(rules []rule, text string) string {
	for _, r := range rules {
		var out []byte
		done := 0
		for _, match := range r.pattern.FindAllStringSubmatchIndex(text, -1) {
			if !publicHost.MatchString(text[match[0]:match[1]]) {
				out = r.pattern.ExpandString(append(out, text[done:match[0]]...), r.replacement, text, match)
				done = match[1]
			}
		}
		text = string(out) + text[done:]
	}
	return text
}

// quote gives a string of JSON, which is one of YAML too.
func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always encodes
	return string(quoted)
}
