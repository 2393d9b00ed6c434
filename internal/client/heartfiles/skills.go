package heartfiles

import (
	"errors"
	"io/fs"
	"os"
	"regexp"
	"strings"

	"github.com/synapsee/synapsee/internal/apitypes/transcript"
)

var (
	invocation  = regexp.MustCompile(`^\s*/([\w-]+)(\s|$)`)
	frontMatter = regexp.MustCompile(`(?s)^---\n(.*?)\n---\n`)
	described   = regexp.MustCompile(`(?m)^description:(.*)$`)
)

// Invoked gives the name of the skill that a question invokes, if any.
func Invoked(question string) string {
	if match := invocation.FindStringSubmatch(question); match != nil {
		return strings.ToLower(match[1])
	}
	return ""
}

// SkillsIn reads a folder's skills by name. A folder that does not exist has none.
func SkillsIn(dir string) (map[string]transcript.Skill, error) {
	if dir == "" {
		return nil, nil
	}
	return ReadSkills(os.DirFS(dir))
}

func ReadSkills(folder fs.FS) (map[string]transcript.Skill, error) {
	skills := map[string]transcript.Skill{}
	files, err := fs.ReadDir(folder, ".")
	if errors.Is(err, fs.ErrNotExist) {
		return skills, nil
	}
	for _, file := range files {
		name, isMarkdown := strings.CutSuffix(strings.ToLower(file.Name()), ".md")
		if !isMarkdown || file.IsDir() || Invoked("/"+name) != name {
			continue
		}
		content, err := fs.ReadFile(folder, file.Name())
		if err != nil {
			return nil, err
		}
		text, err := TextOf(file.Name(), content)
		if err != nil {
			return nil, err
		}
		text = strings.ReplaceAll(text, "\r\n", "\n")
		front := frontMatter.FindString(text)
		text = strings.TrimSpace(text[len(front):])
		description, _, _ := strings.Cut(text, "\n")
		if match := described.FindStringSubmatch(front); match != nil {
			description = match[1]
		}
		skills[name] = transcript.Skill{Name: name, Description: strings.Trim(description, `# "`), Instructions: text}
	}
	return skills, err
}
