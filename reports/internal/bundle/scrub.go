package bundle

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// secrets are what is private to the machine that publishes.
type secrets struct {
	keys []string
	// plainKeys are values, by variable, that could as well be ordinary text, such as the stand-in for a server that wants no key.
	plainKeys  map[string]string
	home, host string
}

var keyVariable = regexp.MustCompile(`^(\w*(?:API_KEY|_TOKEN|_SECRET|_PASSWORD))=(.{8,})$`)

// looksMadeUp is true of what nobody would write by chance: a long run of letters and digits together.
func looksMadeUp(key string) bool {
	return len(key) >= 16 && strings.ContainsFunc(key, unicode.IsLetter) && strings.ContainsFunc(key, unicode.IsDigit) && !strings.Contains(key, " ") || knownKeys.pattern.MatchString(key)
}

func localSecrets() (s secrets) {
	s.home, _ = os.UserHomeDir() // what is unknown cannot be looked for
	s.host, _ = os.Hostname()
	s.plainKeys = map[string]string{}
	for _, variable := range os.Environ() {
		switch match := keyVariable.FindStringSubmatch(variable); {
		case match == nil:
		case looksMadeUp(match[2]):
			s.keys = append(s.keys, match[2])
		default:
			s.plainKeys[match[1]] = match[2]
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
	plainKeys        map[string]string
	reviewers        map[string]string // each one's grader, to the numbered one
	mentions         []rule            // of reviewers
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
	return &scrubber{
		stimuli: slices.Concat(local, places), records: slices.Concat(local, generalRules, places, hosts),
		names: map[string]string{}, plainKeys: s.plainKeys, reviewers: map[string]string{},
	}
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
	for _, r := range slices.Concat(s.rules(column), s.mentions) {
		cores = append(cores, r.core)
	}
	for _, key := range s.plainKeys {
		cores = append(cores, regexp.QuoteMeta(key))
	}
	return strings.Join(cores, "|")
}

// checkPlainKeys stops at a text that can neither be published nor be changed without asking.
func (s *scrubber) checkPlainKeys(place, value string) error {
	for _, variable := range slices.Sorted(maps.Keys(s.plainKeys)) {
		if strings.Contains(value, s.plainKeys[variable]) {
			return fmt.Errorf("%s holds the value of %s, which may be a secret or ordinary text: if it is no secret, publish with %[2]s unset", place, variable)
		}
	}
	return nil
}

// hideReviewers numbers the graders who are people, and counts those whose names change.
func (s *scrubber) hideReviewers(graders []string) (changed int) {
	for i, grader := range graders {
		number := fmt.Sprint("reviewer-", i+1)
		s.reviewers[grader] = "human:" + number
		if s.reviewers[grader] != grader {
			changed++
			s.mentions = append(s.mentions, newRule(`^|[^\pL\pN]`, "(?i:"+regexp.QuoteMeta(strings.TrimPrefix(grader, "human:"))+")", `$|[^\pL\pN]`, number))
		}
	}
	return changed
}

func (s *scrubber) withoutReviewers(column, value string) string {
	switch {
	case column == "note" || column == "reason":
		return apply(s.mentions, value)
	case slices.Contains(nameColumns, column):
		return cmp.Or(s.reviewers[value], value)
	}
	return value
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
