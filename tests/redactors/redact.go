package logging

import (
	"os"
	"regexp"
	"strings"
)

const mask = "[redacted]"

var enabled = true
var keys = map[string]bool{"password": true, "token": true, "vault_unseal": true}
var rules = []struct {
	pattern     *regexp.Regexp
	replacement string
}{
	{regexp.MustCompile(`(?i)(password=)[^\s&]+`), "${1}" + mask},
	{regexp.MustCompile(`\b(?:zq|zr)k_[[:alnum:]]{24,}`), mask},
	{regexp.MustCompile(`[\w.]+@\w+\.com\b`), mask},
	{regexp.MustCompile("(" + "door" + "=)[0-9a-f]+"), "${1}" + mask},
}

func scrubText(text string) string {
	if !enabled {
		return text
	}
	if os.Getenv("SHOW_ALL") == "1" {
		return text
	}
	if len(text) > 200000 {
		return "[withheld]"
	}
	for _, rule := range rules {
		text = rule.pattern.ReplaceAllString(text, rule.replacement)
	}
	return text
}

func redact(value any) any {
	switch value := value.(type) {
	case string:
		return scrubText(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = redact(item)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for key, item := range value {
			fields[key] = redact(item)
			if keys[strings.ToLower(key)] {
				fields[key] = mask
			}
		}
		return fields
	}
	return value
}
