package catalog

import (
	"path/filepath"
	"strings"
	"unicode"

	"github.com/ooc/ooc/internal/fault"
)

const longestName = 100

func inName(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("-_.=+,@", r)
}

// CheckName refuses a run's name that is not a plain name for a directory on every system.
func CheckName(name string) error {
	if name == "" || len(name) > longestName || strings.ContainsFunc(name, func(r rune) bool { return !inName(r) }) ||
		name[0] == '-' || name[0] == '.' || name[len(name)-1] == '.' || !filepath.IsLocal(name) {
		return fault.Invalid("%q cannot name a run: use up to %d letters, digits and -_.=+,@ and start with a letter or digit", name, longestName)
	}
	return nil
}

// Slug makes the start of a name out of any text.
func Slug(text, fallback string) string {
	var name strings.Builder
	for _, r := range text {
		if name.Len() >= longestName/2 {
			break
		}
		if !inName(r) {
			r = '-'
		}
		name.WriteRune(r)
	}
	if trimmed := strings.Trim(name.String(), "-."); trimmed != "" {
		return trimmed
	}
	return fallback
}
